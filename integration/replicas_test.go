package integration

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// alternating sends each request for the public address to the next replica, as a balancer does.
type alternating struct {
	s    *stack
	turn atomic.Int64
}

func (a *alternating) RoundTrip(r *http.Request) (*http.Response, error) {
	if "http://"+r.URL.Host != a.s.URL {
		return plainClient.Transport.RoundTrip(r)
	}
	routed := r.Clone(r.Context())
	routed.URL.Host = strings.TrimPrefix(a.s.replicas[int(a.turn.Add(1))%len(a.s.replicas)].URL, "http://")
	response, err := plainClient.Transport.RoundTrip(routed)
	if err == nil {
		response.Request = r
	}
	return response, err
}

func TestTwoGatewaysShareASignInAndTheLimit(t *testing.T) {
	t.Parallel()
	for name, valkey := range map[string]func(testing.TB) string{
		"one node": func(t testing.TB) string { return valkeytest.Start(t).URL() },
		"cluster":  valkeytest.Cluster,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t, setup{Replicas: 2, Valkey: valkey(t), Limits: "# the defaults"})
			balanced := &http.Client{Transport: &alternating{s: s}}
			ctx := context.WithValue(t.Context(), oauth2.HTTPClient, balanced)
			person := newBrowser(t)
			person.client.Transport = balanced.Transport

			flow, verifier := s.oauthConfig(s.register(redirectURI)), oauth2.GenerateVerifier()
			code := person.approve(flow.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)), sandbox.Ada).Get("code")
			first, err := flow.Exchange(ctx, code, oauth2.VerifierOption(verifier))
			must(t, err)
			refreshed, err := flow.TokenSource(ctx, &oauth2.Token{RefreshToken: first.RefreshToken}).Token()
			must(t, err)
			// A second grant of the same client and person is the same principal.
			tokens := []string{refreshed.AccessToken, s.signInWith(flow.ClientID, sandbox.Ada).AccessToken}

			load := func(requests int, tool string, arguments args) map[int]int {
				return statusCounts(requests, func(i int) reply {
					return asRefusal(s.replicas[i%2].rpc(tokens[i/2%2], toolCall(i, tool, arguments)))
				})
			}
			seen := s.tap.during(func() {
				equal(t, "reads", load(200, "list_boards", inAcme), map[int]int{200: 150, 429: 50})
				equal(t, "writes", load(50, "create_note", inAcme.with("title", "Load")), map[int]int{200: 36, 429: 14})
			})
			equal(t, "writes at Coline", len(seen.withMethod(http.MethodPost)), 36)
			equal(t, "reads at Coline", len(seen.withMethod(http.MethodGet)), 150)

			s.rpc(tokens[0], ping).expect(t, http.StatusOK)
			s.rpc(s.signInWith(flow.ClientID, sandbox.Ben).AccessToken, toolCall(1, "get_profile", nil)).expect(t, http.StatusOK)
			runTaskLifecycle(t, s.replicas[0].connect(sandbox.Ada))
		})
	}
}

func TestARefusalSaysWhenToComeBack(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Limits: "reads 5\nwrites 1\nmessages 2"})
	token := s.signIn(sandbox.Ada)
	read := toolCall("r", "get_profile", nil)
	batch := func(members ...string) reply { return s.rpc(token, "["+strings.Join(members, ",")+"]") }

	equal(t, "remaining", batch(read, read, read).expect(t, 200).Header.Get("X-RateLimit-Remaining"), "2")
	write := toolCall("w", "create_note", inAcme.with("title", "x"))
	seen := s.tap.during(func() {
		refusals := decode[[]rpcResponse](t, asRefusal(batch(write, read, read, read).expect(t, 200)).expect(t, 429).Body)
		equal(t, "refusals", len(refusals), 4)
		contains(t, batch(write, write).expect(t, 200).Body, "smaller batches")
	})
	equal(t, "calls made by refused batches", len(seen), 0)
	batch(write, read, read).expect(t, 200)

	refused := s.rpc(token, read).expect(t, 200)
	wait, _ := strconv.Atoi(refused.Header.Get("Retry-After"))
	reset, _ := strconv.ParseInt(refused.Header.Get("X-RateLimit-Reset"), 10, 64)
	if wait < 1 || wait > 60 || reset <= time.Now().Unix() || reset > time.Now().Unix()+61 {
		t.Errorf("Retry-After is %d and X-RateLimit-Reset %d", wait, reset)
	}
	equal(t, "limit", refused.Header.Get("X-RateLimit-Limit"), "5")
	equal(t, "remaining", refused.Header.Get("X-RateLimit-Remaining"), "0")
	response := decode[rpcResponse](t, refused.Body)
	equal(t, "id", string(response.ID), `"r"`)
	contains(t, string(response.Result), `"isError":true`, "5 reads", fmt.Sprintf("Wait %d seconds", wait))

	equal(t, "messages", statusCounts(3, func(int) reply { return s.rpc(token, ping) }), map[int]int{200: 2, 429: 1})
}

func TestAddressLimitsLookThroughTrustedProxiesOnly(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		global string
		want   map[int]int
	}{
		"trusted":   {"servers {\ntrusted_proxies static 127.0.0.1/32\n}", map[int]int{200: 20, 429: 10}},
		"untrusted": {"", map[int]int{200: 10, 429: 20}},
	} {
		s := newStack(t, setup{Limits: "address 10", Global: c.global})
		equal(t, name, statusCounts(30, func(i int) reply {
			// Two callers: one IPv4 address, and one IPv6 network.
			caller := []string{"203.0.113.7", fmt.Sprintf("2001:db8::%x", i)}[i%2]
			return s.get("/.well-known/oauth-authorization-server", "X-Forwarded-For", caller)
		}), c.want)
	}
}

func TestValkeyDownIs503AndHealsByItself(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t, "--appendonly", "yes", "--appendfsync", "always")
	s := newStack(t, setup{Valkey: valkey.URL()})
	token := s.signIn(sandbox.Ada)
	valkey.Stop()
	equal(t, "Retry-After", s.rpc(token, ping).expect(t, http.StatusServiceUnavailable).Header.Get("Retry-After"), "5")

	s.stop(syscall.SIGTERM)
	s.start()
	s.rpc(token, ping).expect(t, http.StatusServiceUnavailable)
	valkey.Restart()
	eventually(t, "the gateway recovers", func() bool {
		status := s.rpc(token, toolCall(1, "get_profile", nil)).Status
		if status != http.StatusOK && status != http.StatusServiceUnavailable {
			t.Fatalf("status %d", status)
		}
		return status == http.StatusOK
	})
}

func TestAReloadDuringCallsFailsNone(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: "deadline 5m"}) // one call is held through all of the reloads
	token := s.signIn(sandbox.Ada)

	// Each held call still needs Valkey and Coline after the reload: to renew a token, and to read back.
	_, it := fullTask(s.connect(sandbox.Ada))
	held := s.hold(http.MethodPatch, "")
	answer := make(chan reply)
	go func() { answer <- s.rpc(token, toolCall(1, "update_task", it.with("add_labels", []string{"kept"}))) }()
	receive(t, "the write to reach Coline", held.arrived)

	load := s.steadyLoad(token)
	for range 20 {
		s.reload()
		load.awaitMore()
	}
	load.stop()

	s.coline.ExpireAccessTokens()
	close(held.release)
	contains(t, receive(t, "the held call", answer).expect(t, http.StatusOK).Body, `"kept"`)
}
