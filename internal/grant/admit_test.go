package grant_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/upstream"
)

// The tests of whole flows are in package oauth.

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func newStore(t testing.TB, valkeyURL string, now func() time.Time) *grant.Store {
	coline := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) // accepts revocations
	t.Cleanup(coline.Close)
	cfg := must(config.Config{
		PublicURL: coline.URL, SiteURL: coline.URL, ClientID: "id", ClientSecret: "secret", SecretKey: secret.New(), Valkey: valkeyURL,
	}.Resolve(func(text string) string { return text }))(t)
	return grant.New(grant.Options{
		Store: valkeytest.Open(t, valkeyURL), Keys: must(secret.NewKeyring(cfg.SecretKey))(t), Coline: must(upstream.New(cfg))(t), Now: now,
	})
}

func signIn(t testing.TB, grants *grant.Store, personID, clientID string) string {
	code := must(grants.Create(t.Context(), grant.SignIn{
		Terms:    grant.Terms{ClientID: clientID, Endpoint: grant.MCP, Scopes: scope.Workspace},
		PersonID: personID, Challenge: secret.Digest("verifier"),
		Coline: upstream.Tokens{Access: "col_at_0123456789", Refresh: "col_rt_0123456789", Expiry: time.Now().Add(time.Hour)},
	}))(t)
	return must(grants.Redeem(t.Context(), grant.Redemption{
		Code: code, ClientID: clientID, Verifier: "verifier", Check: func(grant.Terms, []byte) error { return nil },
	}))(t).Access
}

func reads(limit int) []ratelimit.Charge {
	return []ratelimit.Charge{{Budget: "reads", Count: 1, Limit: limit}}
}

func TestAdmitMakesOneRoundTripAndNoneForAMalformedToken(t *testing.T) {
	valkey := valkeytest.Start(t)
	grants := newStore(t, valkey.URL(), nil)
	token := signIn(t, grants, "ada", "notebook")
	call := func() {
		access, _, err := grants.Admit(t.Context(), token, grant.MCP, reads(10))
		colineToken := must(must(access, err)(t).Token(t.Context()))(t)
		if access.PersonID != "ada" || access.ClientID != "notebook" || access.Scopes != scope.Workspace || colineToken != "col_at_0123456789" {
			t.Errorf("admitted %+v with %q", access, colineToken)
		}
	}
	call()

	// The slow log then holds every command, newest first. A script follows the commands that it ran.
	must(valkey.Command("CONFIG", "SET", "slowlog-log-slower-than", "0"))(t)
	must(valkey.Command("SLOWLOG", "RESET"))(t)
	call()
	for _, malformed := range []string{"", "Bearer", token[1:], token + "x", token[:20] + "}" + token[21:]} {
		if _, _, err := grants.Admit(t.Context(), malformed, grant.MCP, reads(10)); !errors.Is(err, grant.ErrInvalidToken) {
			t.Errorf("%q: got %v", malformed, err)
		}
	}
	client := must(valkeytest.Open(t, valkey.URL()).Client(t.Context()))(t)
	var sent []string
	for _, entry := range must(client.Do(t.Context(), client.B().SlowlogGet().Count(128).Build()).ToArray())(t) {
		words := must(must(entry.ToArray())(t)[3].AsStrSlice())(t)
		if strings.Contains(strings.Join(words, " "), "coline:v1:") {
			sent = append(sent, words[0])
		}
	}
	if got, want := strings.Join(sent, " "), "EVALSHA HINCRBY HGET PTTL HMGET"; got != want {
		t.Errorf("Valkey ran %s, want %s", got, want)
	}
}

func TestAPrincipalsGrantsShareOneBudget(t *testing.T) {
	grants := newStore(t, valkeytest.URL(t), nil)
	first, second := signIn(t, grants, "ada", "notebook"), signIn(t, grants, "ada", "notebook")
	if _, _, err := grants.Admit(t.Context(), first, grant.Catalog, reads(1)); !errors.Is(err, grant.ErrInsufficientScope) {
		t.Errorf("at another endpoint: got %v", err)
	}
	for i, c := range []struct {
		token   string
		allowed bool
	}{
		{first, true}, {second, false}, {signIn(t, grants, "ada", "other"), true}, {signIn(t, grants, "ben", "notebook"), true},
	} {
		if _, verdict, err := grants.Admit(t.Context(), c.token, grant.MCP, reads(1)); err != nil || verdict.Allowed != c.allowed {
			t.Errorf("call %d: got %+v, %v", i, verdict, err)
		}
	}
}

func TestAPersonsGrantsAreBounded(t *testing.T) {
	now := time.Now()
	grants := newStore(t, valkeytest.Start(t).URL(), func() time.Time { return now })
	for i := range 501 {
		now = now.Add(time.Second)
		signIn(t, grants, "ada", strconv.Itoa(i))
	}
	connections := must(grants.Connections(t.Context(), "ada"))(t)
	if oldest := connections[len(connections)-1]; len(connections) != 500 || oldest.ClientID != "1" {
		t.Errorf("%d connections, the oldest with client %s", len(connections), oldest.ClientID)
	}
}

func BenchmarkAdmit(b *testing.B) {
	grants := newStore(b, valkeytest.Start(b).URL(), nil)
	token, charges := signIn(b, grants, "ada", "notebook"), reads(1<<30)
	b.ReportAllocs()
	for b.Loop() {
		access, _, err := grants.Admit(b.Context(), token, grant.MCP, charges)
		if err == nil {
			_, err = access.Token(b.Context())
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
