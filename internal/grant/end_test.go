package grant_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

// crowd stores one grant for each of many people, under a key prefix that no other crowd may share.
// Coline answers every revocation with colineStatus.
func crowd(t testing.TB, url, prefix string, people, colineStatus int) *grant.Store {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(colineStatus) }))
	t.Cleanup(origin.Close)
	cfg := config.Config{
		PublicURL: "http://127.0.0.1:" + valkeytest.FreePort(t), SiteURL: origin.URL,
		ClientID: "id", ClientSecret: "secret", SecretKey: secret.New(), Valkey: url,
	}
	resolved, err := cfg.Resolve(func(written string) string { return written })
	check(err)
	coline, err := upstream.New(resolved)
	check(err)
	keys, err := secret.NewKeyring(cfg.SecretKey)
	check(err)
	valkey, err := store.New(store.Settings{URL: url, KeyPrefix: prefix})
	check(err)
	t.Cleanup(valkey.Close)
	grants := grant.New(grant.Options{Store: valkey, Keys: keys, Coline: coline})
	for i := range people {
		_, err := grants.Create(t.Context(), grant.SignIn{
			Terms: grant.Terms{ClientID: "client", Endpoint: grant.MCP}, PersonID: fmt.Sprint("usr_", i), Coline: upstream.Tokens{Refresh: "refresh"},
		})
		check(err)
	}
	return grants
}

func TestEndingAllCrossesScanPagesAndSparesOtherPrefixes(t *testing.T) {
	t.Parallel()
	url := valkeytest.URL(t)
	crowds := []*grant.Store{crowd(t, url, "c*", 1200, http.StatusOK), crowd(t, url, "coline", 3, http.StatusOK)}
	for i, people := range []int{1200, 3} {
		ended, err := crowds[i].EndSelected(t.Context(), grant.Filter{})
		if err != nil || ended.Connections != people || ended.Revoked+ended.Revoking != people {
			t.Errorf("of %d, ended %+v; error %v", people, ended, err)
		}
	}
}

func TestAnOperatorLearnsThatAFailingColineRevokedNoneOfMany(t *testing.T) {
	t.Parallel()
	const people = 500
	ended, err := crowd(t, valkeytest.URL(t), "coline", people, http.StatusBadGateway).EndSelected(t.Context(), grant.Filter{})
	if want := (grant.Ended{Connections: people, SignIns: people, NotRevoked: people}); err != nil || ended != want {
		t.Errorf("ended %+v; error %v", ended, err)
	}
}

func BenchmarkEndAll(b *testing.B) {
	for _, people := range []int{1000, 20_000} {
		b.Run(fmt.Sprint(people), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				grants := crowd(b, valkeytest.URL(b), "coline", people, http.StatusOK)
				b.StartTimer()
				if ended, err := grants.EndSelected(b.Context(), grant.Filter{}); err != nil || ended.Revoked != people {
					b.Fatal(ended, err)
				}
			}
		})
	}
}
