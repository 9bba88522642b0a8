package integration

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

const (
	agentAPI       = "/api/v1/agent-api"
	agentInGeneral = agentAPI + "/conversations/channel/" + sandbox.GeneralChannel + "/messages"
	agentPost      = `{"text":"Hello"}`

	agentSite = "coline_agent_api\nhandle {\nreverse_proxy ORIGIN\n}"
)

// noAgentLimitsAtColine leaves the gateway as the only one to refuse.
var noAgentLimitsAtColine = sandbox.Options{AgentReadLimit: unlimited, AgentPostLimit: unlimited}

// outsideAgent connects an agent with no webhook, and has Ada mention it into #general.
func (s *stack) outsideAgent(name string) sandbox.Agent {
	s.t.Helper()
	agent := s.coline.ConnectAgent(name, "", "")
	send(s.t.Context(), plainClient, http.MethodPost, s.origin+"/api/v1/workspaces/acme/channels/"+sandbox.GeneralChannel+"/messages",
		`{"content":[{"type":"text","text":"@`+name+`"}]}`,
		"Authorization", "Bearer "+s.coline.IssueToken(sandbox.Ada), "Content-Type", "application/json").expect(s.t, http.StatusCreated)
	return agent
}

// agentCall is a POST if it has a body, and otherwise a GET.
func (r *replica) agentCall(token, path, body string, headers ...string) reply {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	return send(r.t.Context(), plainClient, method, r.SiteURL+path, body,
		append([]string{"Authorization", "Bearer " + token, "Content-Type", "application/json"}, headers...)...)
}

// rawAgentCall sends a request line and headers exactly as written.
func (r *replica) rawAgentCall(line, headers string) reply {
	r.t.Helper()
	site := replica{t: r.t, URL: r.SiteURL}
	return site.rawRequest(line + " HTTP/1.1\r\nHost: site\r\n" + headers + "\r\n\r\n")
}

// pressOnAgentPage presses a button as Ada.
func (s *stack) pressOnAgentPage(agent sandbox.Agent, label string) reply {
	s.t.Helper()
	ada := newBrowser(s.t)
	ada.press(ada.open(s.SiteURL+"/login"), sandbox.Ada)
	return ada.press(ada.open(s.SiteURL+"/acme/kairo/crew/"+agent.ID), label).expect(s.t, http.StatusOK)
}

func (s *stack) replaceAgentToken(agent sandbox.Agent) string {
	s.t.Helper()
	_, rest, _ := strings.Cut(s.pressOnAgentPage(agent, "New token").Body, `id="token">`)
	token, _, _ := strings.Cut(rest, "<")
	return token
}

func (r reply) expectAgentError(t testing.TB, status int, code string) reply {
	t.Helper()
	body := decode[map[string]map[string]string](t, r.expect(t, status).Body)
	equal(t, "error code", body["error"]["code"], code)
	equal(t, "its header", r.Header.Get("X-Coline-Error-Code"), code)
	return r
}

func TestAgentAPILimitsAreExactOverTwoReplicas(t *testing.T) {
	for name, options := range map[string]func(*testing.T) setup{
		"the gateway's limit alone": func(*testing.T) setup { return setup{Sandbox: noAgentLimitsAtColine} },
		"Coline's limit too":        func(*testing.T) setup { return setup{} },
		"on a cluster":              func(t *testing.T) setup { return setup{Sandbox: noAgentLimitsAtColine, Valkey: valkeytest.Cluster(t)} },
	} {
		t.Run(name, func(t *testing.T) {
			deployment := options(t)
			deployment.Site, deployment.Replicas = agentSite, 2
			s := newStack(t, deployment)
			busy, other := s.outsideAgent("Busy").Token, s.outsideAgent("Other").Token
			reached := s.tap.during(func() {
				equal(t, "statuses", burst(400, func(i int) reply {
					if i < 100 {
						return s.replicas[i%2].agentCall(busy, agentInGeneral, agentPost)
					}
					return s.replicas[i%2].agentCall(busy, agentAPI+"/conversations", "")
				}), map[int]int{200: 240, 201: 60, 429: 100})
			})
			equal(t, "calls that reached Coline", len(reached), 300)

			for body, limit := range map[string]string{"": "240", agentPost: "60"} {
				refused := s.agentCall(busy, agentInGeneral, body).expectAgentError(t, http.StatusTooManyRequests, "RATE_LIMIT_EXCEEDED")
				equal(t, "limit", refused.Header["X-Ratelimit-Limit"], []string{limit})
				equal(t, "remaining", refused.Header["X-Ratelimit-Remaining"], []string{"0"})
				wait, _ := strconv.Atoi(refused.Header.Get("Retry-After"))
				reset, _ := strconv.ParseInt(refused.Header.Get("X-Ratelimit-Reset"), 10, 64)
				equal(t, "the wait is within the window", 1 <= wait && wait <= 60 && reset >= time.Now().Unix(), true)
			}
			passed := s.agentCall(other, agentInGeneral, agentPost).expect(t, http.StatusCreated)
			equal(t, "the other agent's remaining", passed.Header["X-Ratelimit-Remaining"], []string{"59"})
		})
	}
}

func TestAgentAPISpellingsGetNoFurther(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: agentSite, Settings: "agent_api {\nreads 1\n}"})
	token := s.outsideAgent("Scout").Token
	bearer := "Authorization: Bearer " + token
	s.agentCall(token, agentAPI+"/me", "").expect(t, http.StatusOK)

	equal(t, "calls that reached Coline", len(s.tap.during(func() {
		for status, paths := range map[int]string{
			http.StatusTooManyRequests: `/api/v1/agent-api/me/ /api/v1/agent-api//me /api/v1/agent-api/%6De /api/v1/agent-api/ME
				/api/v1/agent-api/me;x /api/v1/agent-api http://elsewhere/api/v1/agent-api/me`,
			http.StatusBadRequest: `/API/v1/agent-api/me /api/v1/Agent-API/me //api/v1/agent-api/me /api//v1/agent-api/me
				/api/v1/./agent-api/me /x/../api/v1/agent-api/me /api/v1/x/%2e%2e/agent-api/me /api/v1/%61gent-api/me
				/api/v1/%2561gent-api/me /api%2Fv1/agent-api/me /api/v1/agent-api%2Fme /api/v1/agent-api;x/me /api;x/v1/agent-api/me
				/api\v1\agent-api\me /api/v1/agent-api./me /api/v1/agent-api%20/me //host/api/v1/agent-api/me
				/api/v1/agent-api/../me/workspaces /api/v1/agent-api/%2E%2e/me/workspaces /api/v1/agent-api/..;/me/workspaces
				/api/v1/agent-api/..%5Cme/workspaces /api/v1/agent-api/%252e%252e%252fme/workspaces`,
		} {
			for path := range strings.FieldsSeq(paths) {
				equal(t, path, s.rawAgentCall("GET "+path, bearer).Status, status)
			}
		}
		for header, status := range map[string]int{
			"authorization: bEARER " + token:             http.StatusTooManyRequests,
			"Authorization:  Bearer \t " + token + "  ":  http.StatusTooManyRequests,
			bearer + "\r\nConnection: Authorization":     http.StatusTooManyRequests,
			bearer + "\r\nAuthorization: Bearer another": http.StatusUnauthorized,
			bearer + ",":              http.StatusUnauthorized,
			bearer + " x":             http.StatusUnauthorized,
			"Authorization: " + token: http.StatusUnauthorized,
		} {
			equal(t, header, s.rawAgentCall("GET "+agentAPI+"/me", header).Status, status)
		}
		equal(t, "HEAD", send(t.Context(), plainClient, http.MethodHead, s.SiteURL+agentAPI+"/me", "", "Authorization", "Bearer "+token).Status, 429)
	})), 0)

	for _, path := range []string{"/pricing", "/api/v1/agent-api-docs", "/api/v1/workspaces/agent-api/members"} {
		seen := s.tap.during(func() { s.rawAgentCall("GET "+path, bearer) })
		lacks(t, seen[0].Header.Get("Via"), "coline-gateway")
	}
}

func TestAgentAPIPassesCallsAndRepliesUnchanged(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: agentSite})
	const target = agentAPI + "/conversations/dm/a%2Fb%20c/messages?b=2&a=%zz;x&a=+"
	s.tap.on(http.MethodPost, "/messages", func(w http.ResponseWriter, _ *http.Request) {
		w.Header()["Set-Cookie"], w.Header()["Content-Type"] = []string{"a=1", "b=2"}, nil
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Content-Encoding", "br")
		w.Header().Set("Keep-Alive", "timeout=5")
		w.WriteHeader(http.StatusTemporaryRedirect)
		_, _ = w.Write([]byte("\xff not JSON"))
	})
	var got reply
	seen := s.tap.during(func() {
		got = s.agentCall("col_agent_x", target, "\x00 é ", "Accept-Encoding", "br", "Idempotency-Key", "k", "User-Agent", "",
			"Connection", "X-Hop", "X-Hop", "1", "X-HTTP-Method-Override", "GET", "X-Original-URL", "/", "X-Forwarded-For", "192.0.2.1")
	})
	site := strings.TrimPrefix(s.SiteURL, "http://")
	equal(t, "request", seen, seenRequests{{Line: "POST " + target, Host: site, Body: "\x00 é ", Header: http.Header{
		"Authorization": {"Bearer col_agent_x"}, "Content-Type": {"application/json"}, "Content-Length": {"5"},
		"Accept-Encoding": {"br"}, "Idempotency-Key": {"k"}, "Via": {"1.1 coline-gateway"},
		"X-Forwarded-For": {"127.0.0.1"}, "X-Forwarded-Proto": {"http"}, "X-Forwarded-Host": {site},
	}}})
	equal(t, "body", got.expect(t, http.StatusTemporaryRedirect).Body, "\xff not JSON")
	for _, varying := range []string{"Date", "Server", "X-Ratelimit-Reset"} {
		got.Header.Del(varying)
	}
	equal(t, "reply's header", got.Header, http.Header{
		"Set-Cookie": {"a=1", "b=2"}, "Location": {"/elsewhere"}, "Content-Encoding": {"br"}, "Content-Length": {"10"},
		"X-Ratelimit-Limit": {"60"}, "X-Ratelimit-Remaining": {"59"},
	})
	s.rawAgentCall("POST "+agentInGeneral, "Content-Length: 1048577").expectAgentError(t, http.StatusRequestEntityTooLarge, "BAD_REQUEST")
}

func TestAgentAPIErrorsOfColineArriveUnchanged(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: agentSite, Sandbox: sandbox.Options{AgentPostLimit: 1}})
	agent := s.outsideAgent("Scout")
	same := func(token, path, body string, status int, code string) {
		t.Helper()
		through := s.agentCall(token, path, body).expectAgentError(t, status, code)
		direct := (&replica{t: t, SiteURL: s.origin}).agentCall(token, path, body)
		equal(t, code, through.Body, direct.Body)
	}
	same(agent.Token, agentInGeneral+"?limit=101", "", http.StatusBadRequest, "VALIDATION_ERROR")
	same(agent.Token, agentAPI+"/conversations/dm/"+sandbox.AdaBenDM+"/messages", "", http.StatusForbidden, "NOT_IN_CONVERSATION")
	posted := s.agentCall(agent.Token, agentInGeneral, agentPost).expect(t, http.StatusCreated)
	equal(t, "Coline's count, being the tighter", posted.Header["X-Ratelimit-Remaining"], []string{"0"})

	// The old token stops at once, and the new one gets no new budget.
	replacement := s.replaceAgentToken(agent)
	same(agent.Token, agentAPI+"/me", "", http.StatusUnauthorized, "INVALID_TOKEN")
	same(replacement, agentInGeneral, agentPost, http.StatusTooManyRequests, "RATE_LIMIT_EXCEEDED")

	s.pressOnAgentPage(agent, "Pause")
	same(replacement, agentAPI+"/me", "", http.StatusForbidden, "AGENT_PAUSED")
	s.pressOnAgentPage(agent, "Remove")
	same(replacement, agentAPI+"/me", "", http.StatusUnauthorized, "INVALID_TOKEN")
}

func TestAgentAPINeverRepeatsAPost(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: agentSite, Settings: "deadline 2s"})
	token := s.outsideAgent("Scout").Token
	s.tap.on(http.MethodPost, "/messages", s.tap.cutAfterActing)
	for _, header := range []string{"X-Plain", "Idempotency-Key", "X-Idempotency-Key"} {
		s.agentCall(token, agentAPI+"/me", "").expect(t, http.StatusOK) // Go repeats only on a connection that it reused
		equal(t, "posts with "+header, len(s.tap.during(func() {
			s.agentCall(token, agentInGeneral, agentPost, header, "1").expectAgentError(t, http.StatusBadGateway, "OUTCOME_UNKNOWN")
		})), 1)
	}

	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	s.tap.on(http.MethodPost, "/messages", hang)
	s.agentCall(token, agentInGeneral, agentPost).expectAgentError(t, http.StatusGatewayTimeout, "OUTCOME_UNKNOWN")
	s.tap.on(http.MethodGet, "/me", hang)
	s.agentCall(token, agentAPI+"/me", "").expectAgentError(t, http.StatusGatewayTimeout, "DEADLINE_EXCEEDED")
	s.rawAgentCall("POST "+agentInGeneral, "Content-Length: 10").expectAgentError(t, http.StatusRequestTimeout, "DEADLINE_EXCEEDED")

	for origin, status := range map[string]int{"http://127.0.0.1:" + valkeytest.FreePort(t): http.StatusBadGateway, s.SiteURL: http.StatusLoopDetected} {
		s.origin = origin
		s.writeCaddyfiles()
		s.reload()
		s.agentCall(token, agentInGeneral, agentPost).expectAgentError(t, status, "COLINE_UNAVAILABLE")
	}
}

func TestAgentAPIFloodsAreLimitedByAddress(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newStack(t, setup{
		Site: "log\n" + agentSite, Valkey: valkey.URL(), Settings: "agent_api {\nunknown_tokens 10\n}",
		Global: "debug\nservers {\ntrusted_proxies static 127.0.0.1/32\n}",
	})
	from := func(address, token string) reply {
		return s.agentCall(token, agentAPI+"/me", "", "X-Forwarded-For", address, "X-Forwarded-Proto", "https")
	}
	good, replaced := s.outsideAgent("Good").Token, s.outsideAgent("Replaced")
	seen := s.tap.during(func() { from("192.0.2.9", good).expect(t, http.StatusOK) })
	equal(t, "forwarded", seen[0].Header.Get("X-Forwarded-For")+" "+seen[0].Header.Get("X-Forwarded-Proto"), "192.0.2.9, 127.0.0.1 https")
	from("192.0.2.9", replaced.Token).expect(t, http.StatusOK)
	s.replaceAgentToken(replaced)
	from("192.0.2.9", replaced.Token).expect(t, http.StatusUnauthorized)

	for address, call := range map[string]func(address string) reply{
		"192.0.2.1": func(address string) reply { return from(address, "col_agent_"+rand.Text()) },
		"192.0.2.2": func(address string) reply { return from(address, replaced.Token) },
		"192.0.2.3": func(address string) reply {
			return send(t.Context(), plainClient, http.MethodGet, s.SiteURL+agentAPI+"/me", "", "X-Forwarded-For", address)
		},
	} {
		equal(t, "calls that reached Coline", len(s.tap.during(func() {
			equal(t, address, burst(50, func(int) reply { return call(address) }), map[int]int{401: 10, 429: 40})
		})), 10)
		from(address, good).expect(t, http.StatusOK)
	}

	stored, err := valkey.Command("EVAL", `return table.concat(redis.call('KEYS', '*'), ' ')`, "0")
	must(t, err)
	equal(t, "tokens with counts", strings.Count(stored, ":agent_rate"), 12)
	equal(t, "known tokens", strings.Count(stored, ":agent_known"), 1)
	lacks(t, stored+s.log(), "col_agent_")
}

func TestAgentAPIPassesWhileValkeyIsAway(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newStack(t, setup{Site: agentSite, Valkey: valkey.URL(), Sandbox: noAgentLimitsAtColine, Settings: "agent_api {\nreads 1\n}"})
	token := s.outsideAgent("Scout").Token
	read := func(int) reply { return s.agentCall(token, agentAPI+"/me", "") }
	equal(t, "at first", burst(2, read), map[int]int{200: 1, 429: 1})

	_, err := valkey.Command("CLIENT", "PAUSE", "600000")
	must(t, err)
	equal(t, "while it hangs", burst(20, read), map[int]int{200: 20})
	valkey.Stop()
	equal(t, "while it is down", burst(20, read), map[int]int{200: 20})
	equal(t, "warnings", strings.Count(s.log(), "pass uncounted"), 1)

	valkey.Restart()
	eventually(t, "the limit holds again", func() bool { return read(0).Status == http.StatusTooManyRequests })
}

func TestAgentAPIWarmCallMakesOneValkeyRoundTrip(t *testing.T) {
	t.Parallel()
	var commands commandCounter
	s := newStack(t, setup{Site: agentSite, Valkey: commands.relay(t, valkeytest.Node(t))})
	token := s.outsideAgent("Scout").Token
	least := int64(1000) // background work uses Valkey too
	for range 20 {
		before := commands.Load()
		s.agentCall(token, agentAPI+"/me", "").expect(t, http.StatusOK)
		least = min(least, commands.Load()-before)
	}
	equal(t, "commands", least, 1)
}

// BenchmarkAgentAPI sends the same calls through the gateway and through a site with reverse_proxy alone.
func BenchmarkAgentAPI(b *testing.B) {
	limits := fmt.Sprintf("agent_api {\nreads %d\nposts %[1]d\n}", unlimited)
	gateway, plain := newStack(b, setup{Site: agentSite, Settings: limits}), newStack(b, setup{})
	for _, call := range []struct {
		name, method, body string
		replySize          int
	}{
		{"read=200B", http.MethodGet, "", 200},
		{"read=50KB", http.MethodGet, "", 50_000},
		{"read=1MB", http.MethodGet, "", 1_000_000},
		{"post=200B", http.MethodPost, strings.Repeat("a", 200), 200},
		{"post=50KB", http.MethodPost, strings.Repeat("a", 50_000), 200},
	} {
		for name, s := range map[string]*stack{"gateway": gateway, "reverse_proxy": plain} {
			s.tap.stopRecording()
			s.tap.on(call.method, "/messages", answering(http.StatusOK, "application/json", `{"data":"`+strings.Repeat("a", call.replySize)+`"}`))
			b.Run(call.name+"/"+name, func(b *testing.B) {
				measure(b, s.replica, `{"data":`, func() reply { return s.agentCall("col_agent_benchmark", agentInGeneral, call.body) })
			})
		}
	}
}

func TestAgentAPICallsInFlightAreBounded(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: agentSite, Limits: "in_flight 3"})
	slow, other := s.outsideAgent("Slow").Token, s.outsideAgent("Other").Token
	s.agentCall(slow, agentAPI+"/me", "").expect(t, http.StatusOK) // until a token is known, its calls go one at a time
	held := s.hold(http.MethodPost, "/messages")
	answer := make(chan reply, 1)
	go func() { answer <- s.agentCall(slow, agentInGeneral, agentPost) }()
	receive(t, "the post to reach Coline", held.arrived)

	s.agentCall(slow, agentAPI+"/me", "").expectAgentError(t, http.StatusServiceUnavailable, "COLINE_UNAVAILABLE")
	s.agentCall(other, agentAPI+"/me", "").expect(t, http.StatusOK)
	close(held.release)
	receive(t, "the held post", answer).expect(t, http.StatusCreated)
}

func TestAgentAPICallsThatWaitForATokensFirstAreBounded(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: agentSite, Limits: "in_flight 3"})
	fresh, known := s.outsideAgent("Fresh").Token, s.outsideAgent("Known").Token
	s.agentCall(known, agentAPI+"/me", "").expect(t, http.StatusOK)
	held := s.hold(http.MethodPost, "/messages")
	first, later := make(chan reply, 1), make(chan reply, 5)
	go func() { first <- s.agentCall(fresh, agentInGeneral, agentPost) }()
	receive(t, "the first call to reach Coline", held.arrived)

	for range cap(later) {
		go func() { later <- s.agentCall(fresh, agentAPI+"/me", "") }()
	}
	for range cap(later) - 1 {
		receive(t, "a call that finds no place", later).expectAgentError(t, http.StatusServiceUnavailable, "COLINE_UNAVAILABLE")
	}
	s.agentCall(known, agentAPI+"/me", "").expect(t, http.StatusOK)
	close(held.release)
	receive(t, "the first call", first).expect(t, http.StatusCreated)
	receive(t, "the call that waited", later).expect(t, http.StatusOK)
}
