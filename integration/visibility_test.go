package integration

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

func (r *replica) metrics() string {
	r.t.Helper()
	return send(r.t.Context(), plainClient, http.MethodGet, r.AdminURL+"/metrics", "").expect(r.t, http.StatusOK).Body
}

type auditLine struct {
	Person    string `json:"person"`
	Tool      string `json:"tool"`
	Via       string `json:"via"`
	Workspace string `json:"workspace"`
	Outcome   string `json:"outcome"`
}

func (r *replica) auditLines() (lines []auditLine) {
	for line := range strings.Lines(r.log()) {
		if strings.Contains(line, `"logger":"coline.audit","msg":"tool call"`) {
			ran := !strings.Contains(line, `"outcome":"rate_limited"`) && !strings.Contains(line, `"outcome":"hidden"`)
			if ran {
				contains(r.t, line, `"duration":`)
			}
			contains(r.t, line, `"client":"`)
			lines = append(lines, decode[auditLine](r.t, line))
		}
	}
	return lines
}

func TestEachCallIsCountedAndAuditedWithoutItsContent(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Limits: "reads 12", Settings: "policy {\nrequire_approval delete_task\n}"})
	ada, agent := s.connect(sandbox.Ada), s.connectTo("/agent", sandbox.Ada, modern)
	ada.call("list_tasks", onEngineering.with("workspace", "ACME", "query", "confidential"))
	ada.refused("get_task", onEngineering.with("task_id", "confidential"))
	ada.call("delete_task", onEngineering.with("task_id", sandbox.LoginBugTask))
	agent.call("execute_read_tool", inAcme.with("name", "list_boards"))
	ada.call("search", inAcme.with("query", "confidential"))
	s.tap.on(http.MethodPost, "/tasks", s.tap.cutAfterActing)
	ada.refused("create_task", onEngineering.with("title", "confidential"))
	token := s.signIn(sandbox.Ben)
	asRefusal(s.rpc(token, "["+strings.Repeat(toolCall(1, "get_profile", nil)+",", 12)+toolCall(1, "get_profile", nil)+"]")).expect(t, http.StatusTooManyRequests)
	s.rpc(token, toolCall(1, "confidential", nil))

	limited := auditLine{sandbox.BenID, "get_profile", "", "", "rate_limited"}
	equal(t, "the audit log", s.auditLines(), append([]auditLine{
		{sandbox.AdaID, "list_tasks", "", "acme", "ok"},
		{sandbox.AdaID, "get_task", "", "acme", "refused"},
		{sandbox.AdaID, "delete_task", "", "acme", "awaits_approval"},
		{sandbox.AdaID, "list_boards", "execute_read_tool", "acme", "ok"},
		{sandbox.AdaID, "search", "", "acme", "ok"},
		{sandbox.AdaID, "create_task", "", "acme", "unknown"},
	}, slices.Repeat([]auditLine{limited}, 13)...))
	s.reload()
	series := s.metrics()
	contains(t, series,
		`coline_tool_calls_total{outcome="ok",tool="list_tasks"} 1`,
		`coline_tool_calls_total{outcome="unknown",tool="create_task"} 1`,
		`coline_tool_call_duration_seconds_count{tool="get_task"} 1`,
		`coline_upstream_request_duration_seconds_count{route="list_tasks"} 1`,
		`coline_upstream_failures_total{fault="no answer",route="create_task"} 1`,
		`coline_limited_total{limit="reads"} 1`,
		`coline_token_requests_total{grant_type="authorization_code",outcome="ok"} 3`,
		"coline_calls_in_flight 0", "coline_event_queue")
	lacks(t, series+s.log(), "confidential")
}

func TestTraceContextReachesColine(t *testing.T) {
	t.Parallel()
	const inHeader, inMessage = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	s := newStack(t, setup{})
	token := s.signIn(sandbox.Ada)
	for meta, want := range map[string]string{
		``: inHeader, `"traceparent":"` + inMessage + `"`: inMessage, `"traceparent":"00-x\r\nEvil: 1"`: inHeader, `"traceparent":5`: inHeader,
	} {
		seen := s.tap.during(func() {
			s.rpc(token, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_profile","_meta":{`+meta+`}}}`,
				"Traceparent", inHeader, "Baggage", "a=b")
		})
		equal(t, "traceparent for "+meta, seen[0].Header.Get("Traceparent"), want)
		equal(t, "baggage", seen[0].Header.Get("Baggage"), "")
	}
}

func TestReadinessFollowsValkeyAndLivenessDoesNot(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newStack(t, setup{Valkey: valkey.URL()})
	eventually(t, "it is ready", func() bool { return s.get("/readyz").Status == http.StatusOK })
	valkey.Stop()
	eventually(t, "it is not ready", func() bool { return s.get("/readyz").Status == http.StatusServiceUnavailable })
	s.get("/healthz").expect(t, http.StatusOK)
	valkey.Restart()
	eventually(t, "it is ready again", func() bool { return s.get("/readyz").Status == http.StatusOK })
}

func TestTheExamplesAccessLogHoldsNoCodeOrToken(t *testing.T) {
	t.Parallel()
	_, rest, _ := strings.Cut(exampleCaddyfile(t), "(access_log) {")
	accessLog, _, _ := strings.Cut(rest, "\n}")
	s := newStack(t, setup{MCPSite: accessLog, Site: accessLog + "\nreverse_proxy ORIGIN"})

	flow, verifier := s.oauthConfig(s.register(redirectURI)), oauth2.GenerateVerifier()
	code := newBrowser(t).approve(flow.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier)), sandbox.Ada).Get("code")
	tokens, err := flow.Exchange(t.Context(), code, oauth2.VerifierOption(verifier))
	must(t, err)
	s.rpc(tokens.AccessToken, ping, "Referer", s.URL+"/?code="+code).expect(t, http.StatusOK)
	s.get("/last?access_token=" + tokens.AccessToken)

	eventually(t, "the last request is logged", func() bool { return strings.Contains(s.log(), `"uri":"/last`) })
	contains(t, s.log(), `"uri":"/oauth/callback"`, `"uri":"/api/v1/oauth/authorize"`)
	lacks(t, s.log(), append(s.coline.Secrets(), code, verifier, tokens.AccessToken, tokens.RefreshToken)...)
}

func TestCallsInFlightAreBoundedAndShared(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Limits: "in_flight 6"})
	var tokens []string
	for range 4 {
		tokens = append(tokens, s.signIn(sandbox.Ada))
	}
	held := s.hold(http.MethodGet, "/taskboards")
	var answers []<-chan reply
	for i, token := range tokens {
		if i < 3 {
			answers = append(answers, held.begin(s.replica, token, 1), held.begin(s.replica, token, 2))
		}
		// The first three agents have had their share; the fourth finds no place left.
		refused := s.rpc(token, toolCall(3, "get_profile", nil)).expect(t, http.StatusServiceUnavailable)
		equal(t, "Retry-After", refused.Header.Get("Retry-After"), "5")
	}
	large := ping + strings.Repeat(" ", 1<<20)
	s.rpc(tokens[3], large).expect(t, http.StatusServiceUnavailable)
	s.rpc(tokens[3], ping).expect(t, http.StatusOK)

	close(held.release)
	for _, answer := range answers {
		receive(t, "a held call", answer).expect(t, http.StatusOK)
	}
	s.rpc(tokens[3], toolCall(3, "get_profile", nil)).expect(t, http.StatusOK)
	s.rpc(tokens[3], large).expect(t, http.StatusOK)
}
