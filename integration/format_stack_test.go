package integration

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap/zaptest"
	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/caddymodule/gateway"
	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// The fixture was made with these values, so they cannot change.
const (
	formatSecretKey  = "a-test-key-that-protects-nothing-at-all"
	formatAgentToken = "test-agent-token"
	formatVerifier   = "a-test-verifier-that-protects-nothing-at-all"
	// Stored records name these addresses. They lie below the ports that other tests take.
	formatGatewayAddress  = "127.0.0.1:10480"
	formatReceiverAddress = "127.0.0.1:10443"
)

var (
	formatEpoch = time.Date(2026, time.March, 3, 10, 0, 0, 0, time.UTC)
	formatMail  = args{
		"workspace": sandbox.Acme, "account_id": inAdasMail["account_id"], "client_request_id": "sent-once",
		"to": "customer@example.org", "subject": "Stored", "body": "Sent before the upgrade.",
	}
	formatPendingTask = onEngineering.with("title", "Waiting for approval")
	formatGivenTask   = onEngineering.with("title", "Already approved")
)

// formatStack is a gateway in this process, on a clock that starts at formatEpoch whatever the date.
type formatStack struct {
	*eventStack
	client valkey.Client
	// colinePair numbers the token pair that Coline accepts.
	colinePair atomic.Int64
	adasToken  string
}

// serverAt waits its turn, should another run of the tests have the address.
func serverAt(t *testing.T, address string, handler http.Handler) *httptest.Server {
	t.Helper()
	server := &httptest.Server{Config: &http.Server{Handler: handler, ReadHeaderTimeout: waitTimeout}}
	eventually(t, address+" is free", func() bool {
		var err error
		server.Listener, err = net.Listen("tcp", address)
		return err == nil
	})
	t.Cleanup(server.Close)
	return server
}

// newFormatStack leaves the background work to be started.
func newFormatStack(t *testing.T) *formatStack {
	s := &formatStack{eventStack: &eventStack{receiver: newEventReceiver(t)}}
	front := serverAt(t, formatGatewayAddress, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.gateway.Load().ServeMCP(w, r) }))
	front.Start()
	s.receiver.Server = serverAt(t, formatReceiverAddress, s.receiver)
	s.receiver.StartTLS()
	through := &tap{next: http.HandlerFunc(s.serveColine)}
	origin, site := httptest.NewServer(through), httptest.NewServer(http.HandlerFunc(s.serveSite))
	t.Cleanup(origin.Close)
	t.Cleanup(site.Close)
	s.stack = &stack{t: t, replica: &replica{t: t, URL: front.URL, SiteURL: site.URL}, setup: setup{Valkey: valkeytest.URL(t)}, tap: through}

	s.setClock(formatEpoch)
	s.coline = sandbox.New(sandbox.Options{
		URL: site.URL, ClientID: clientID, ClientSecret: clientSecret, RedirectURIs: []string{front.URL + "/oauth/callback"}, Now: s.now,
	})
	s.adasToken = s.coline.IssueToken(sandbox.Ada)
	s.colinePair.Store(1)
	s.openStore()
	var err error
	s.client, err = s.valkey.Client(t.Context())
	must(t, err)

	written := config.Config{
		PublicURL: front.URL, SiteURL: site.URL, Upstream: origin.URL, ClientID: clientID, ClientSecret: clientSecret,
		SecretKey: formatSecretKey, Valkey: s.setup.Valkey, ExtraScopes: []string{"mail.read", "mail.write"},
		Outbound: config.Outbound{AllowRanges: []string{"127.0.0.1/32"}, CAFile: s.receiver.caFile},
		Events:   config.Events{AppWebhookSecret: appWebhookSecret, RetrySchedule: []config.Duration{config.Duration(time.Minute), config.Duration(time.Minute)}},
		Policy: config.Policy{
			RequireApproval: []string{"create_task"}, Limits: map[string]int{"list_boards": 100},
			For: []config.PolicyFor{{People: []string{sandbox.Ada}, Rules: config.Rules{Hide: []string{"create_note"}}}},
		},
		AgentAPI: config.AgentAPI{UnknownTokens: 2},
	}
	resolved, err := written.Resolve(func(written string) string { return written })
	must(t, err)
	made, err := gateway.New(gateway.Options{
		Config: resolved, Store: s.valkey, Log: zaptest.NewLogger(t), Now: s.now,
		ClientAddress: func(*http.Request) netip.Addr { return netip.MustParseAddr("127.0.0.1") },
	})
	must(t, err)
	s.gateway.Store(made)
	t.Cleanup(made.Close)
	return s
}

func (s *formatStack) setClock(to time.Time) {
	s.ahead.Store(int64(time.Until(to)))
}

func (s *formatStack) serveSite(w http.ResponseWriter, r *http.Request) {
	if g := s.gateway.Load(); !g.ServeAgentAPI(w, r, false) {
		_ = g.ServeWebMCP(w, r, func(w http.ResponseWriter, r *http.Request) error { // it returns this function's error
			s.coline.ServeHTTP(w, r)
			return nil
		})
	}
}

// serveColine puts tokens that are the same in every run in front of the sandbox's random ones.
// They are all Ada's.
func (s *formatStack) serveColine(w http.ResponseWriter, r *http.Request) {
	const json = "application/json"
	token, pair := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), s.colinePair.Load()
	switch {
	case strings.HasSuffix(r.URL.Path, "/oauth/token"):
		if r.FormValue("grant_type") == "refresh_token" && r.FormValue("refresh_token") != fmt.Sprint("test-refresh-", pair-1) {
			answering(http.StatusBadRequest, json, `{"error":"invalid_grant"}`)(w, r)
			return
		}
		answering(http.StatusOK, json, fmt.Sprintf(`{"access_token":"test-access-%d","refresh_token":"test-refresh-%[1]d","expires_in":3600}`, pair))(w, r)
		return
	case token == formatAgentToken:
		answering(http.StatusOK, json, `{"data":{}}`)(w, r)
		return
	case token == fmt.Sprint("test-access-", pair):
		r.Header.Set("Authorization", "Bearer "+s.adasToken)
	}
	s.coline.ServeHTTP(w, r)
}

// askForTokens posts pairs of name and value to the token endpoint.
func (s *formatStack) askForTokens(pairs ...string) reply {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return send(s.t.Context(), plainClient, http.MethodPost, s.URL+"/token", form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

func (s *formatStack) redeem(code string, credentials ...string) reply {
	return s.askForTokens(append(credentials, "grant_type", "authorization_code", "code", code, "code_verifier", formatVerifier, "redirect_uri", redirectURI)...)
}

func (s *formatStack) refresh(client, token string) reply {
	return s.askForTokens("grant_type", "refresh_token", "client_id", client, "refresh_token", token)
}

func (s *formatStack) authorizeURL(client string) string {
	return s.URL + "/authorize?" + url.Values{
		"response_type": {"code"}, "client_id": {client}, "redirect_uri": {redirectURI}, "scope": {"openid email"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(formatVerifier)}, "code_challenge_method": {"S256"},
	}.Encode()
}

func (s *formatStack) codeFor(client string) string {
	s.t.Helper()
	return newBrowser(s.t).approve(s.authorizeURL(client), sandbox.Ada).Get("code")
}

func byAssertion(assertion string) []string {
	return []string{"client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer", "client_assertion", assertion}
}

type formatTokens struct {
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	ID      string `json:"id_token"`
}

func (s *formatStack) tokensIn(answer reply) formatTokens {
	s.t.Helper()
	return decode[formatTokens](s.t, answer.expect(s.t, http.StatusOK).Body)
}

func (s *formatStack) subscribeToTasks(token string) string {
	s.t.Helper()
	return s.subscribeWith(token, s.eventParams("task.updated", onEngineering, "/stored")).ID
}
