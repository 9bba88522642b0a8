package integration

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"syscall"
	"testing"

	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// documentedPersistence is the deployment page's settings, as arguments of valkey-server.
func documentedPersistence(t *testing.T) (arguments []string) {
	t.Helper()
	page, err := os.ReadFile("../docs/deployment.md")
	must(t, err)
	for _, setting := range regexp.MustCompile(`(?m)^(appendonly|appendfsync|maxmemory-policy) (\S+)$`).FindAllStringSubmatch(string(page), -1) {
		arguments = append(arguments, "--"+setting[1], setting[2])
	}
	return arguments
}

func TestKillingAGatewayUnderLoadLosesNothingAndRepeatsNoWrite(t *testing.T) {
	t.Parallel()
	s := newFaultStack(t, setup{Replicas: 2})
	victim, survivor := s.replicas[0], s.replicas[1]

	// Alone at first, the victim is sure to be the one with a write and a delivery in flight.
	survivor.stop(syscall.SIGTERM)
	s.startPosting(victim)
	s.awaitDeliveries(20)
	s.buildBacklog()
	finishDelivery, finishPost := s.holdNext(&s.deliveryGate), s.holdNext(&s.postGate)
	survivor.start()
	s.startPosting(survivor)
	victim.stop(syscall.SIGKILL)
	finishPost()
	finishDelivery()
	s.awaitFailures(1)
	s.refusing.Store(false)
	s.awaitDeliveries(60)

	tally := s.settle()
	equal(t, "the kill cut off a write", tally.unconfirmed > 0, true)
	for _, failure := range tally.failures {
		failure.expect(t, 0)
		contains(t, failure.Body, victim.URL)
	}
	s.expectGrantsStand(survivor)
}

func TestKillingValkeyUnderLoadLosesNothingAndRepeatsNoWrite(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t, documentedPersistence(t)...)
	s := newFaultStack(t, setup{Replicas: 2, Valkey: valkey.URL()})
	s.startPosting(s.replicas...)
	s.awaitDeliveries(20)
	s.buildBacklog()
	finishDelivery, finishPost := s.holdNext(&s.deliveryGate), s.holdNext(&s.postGate)
	newest := s.signIn(sandbox.Ada)

	valkey.Stop()
	s.refusing.Store(false)
	finishPost()
	finishDelivery()
	s.awaitFailures(20)
	send(t.Context(), plainClient, http.MethodPost, s.URL+"/token", "grant_type=refresh_token&client_id="+s.client+"&refresh_token="+s.ada.RefreshToken,
		"Content-Type", "application/x-www-form-urlencoded").expect(t, http.StatusServiceUnavailable)
	valkey.Restart()
	s.awaitMore("confirmed calls", 40, func() int { return len(s.confirmed) })

	tally := s.settle()
	equal(t, "writes whose caller was not told", tally.unconfirmed, 0)
	for _, failure := range tally.failures {
		failure.expect(t, http.StatusServiceUnavailable)
	}
	s.rpc(newest, ping).expect(t, http.StatusOK)
	s.expectGrantsStand(s.replica)
}

// Coline has spent the old refresh token, and the only copy of the new one dies with the gateway.
func TestAKillDuringColinesRefreshEndsInAClean401(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Replicas: 2})
	victim, survivor := s.replicas[0], s.replicas[1]
	client := s.register(redirectURI)
	ada, ben := s.signInWith(client, sandbox.Ada), s.signIn(sandbox.Ben)
	read := toolCall(1, "list_boards", inAcme)

	spent := make(chan struct{})
	s.tap.on(http.MethodPost, "/oauth/token", func(_ http.ResponseWriter, r *http.Request) {
		s.coline.ServeHTTP(httptest.NewRecorder(), r)
		close(spent)
		<-r.Context().Done()
	})
	s.coline.ExpireAccessTokens()
	go victim.rpc(ada.AccessToken, read)
	receive(t, "Coline to spend the refresh token", spent)
	victim.stop(syscall.SIGKILL)
	s.tap.off()
	equal(t, "leases left behind", lapseRefreshLeases(t, s.setup.Valkey), 1)

	contains(t, survivor.rpc(ada.AccessToken, read).expect(t, http.StatusUnauthorized).Header.Get("WWW-Authenticate"), `error="invalid_token"`, "resource_metadata")
	survivor.rpc(ada.AccessToken, ping).expect(t, http.StatusUnauthorized)
	_, err := survivor.oauthConfig(client).TokenSource(t.Context(), &oauth2.Token{RefreshToken: ada.RefreshToken}).Token()
	if err == nil {
		t.Fatal("the ended grant was refreshed")
	}
	contains(t, err.Error(), "invalid_grant")
	equal(t, "refreshes at Coline", s.coline.Refreshes(), 2)

	contains(t, survivor.rpc(ben, read).Body, "Engineering")
	victim.start()
	contains(t, survivor.rpc(s.signInWith(client, sandbox.Ada).AccessToken, read).Body, "Engineering")
}

// lapseRefreshLeases spares a test the 45 seconds that a lease lasts by Valkey's clock.
func lapseRefreshLeases(t *testing.T, url string) (lapsed int64) {
	t.Helper()
	client, err := valkeytest.Open(t, url).Client(t.Context())
	must(t, err)
	const lapse = `if redis.call('HEXISTS', KEYS[1], 'lease_until') == 0 then return 0 end
redis.call('HSET', KEYS[1], 'lease_until', 1)
return 1`
	for _, node := range client.Nodes() {
		grants, err := node.Do(t.Context(), node.B().Keys().Pattern("*:grant:????????????????").Build()).AsStrSlice()
		must(t, err)
		for _, key := range grants {
			count, err := client.Do(t.Context(), client.B().Eval().Script(lapse).Numkeys(1).Key(key).Build()).AsInt64()
			must(t, err)
			lapsed += count
		}
	}
	return lapsed
}
