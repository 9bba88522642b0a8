package integration

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// asRefusal gives the tool error for a limit the status that other messages get, so that both can be counted.
func asRefusal(r reply) reply {
	if r.Status == http.StatusOK && r.Header.Get("Retry-After") != "" && strings.Contains(r.Body, `"isError":true`) {
		r.Status = http.StatusTooManyRequests
	}
	return r
}

func TestLimitsCountTheRequestsMadeAtColine(t *testing.T) {
	t.Parallel()
	const limit = 90
	s := newStack(t, setup{Limits: fmt.Sprint("reads ", limit), Sandbox: sandbox.Options{Size: sandbox.Large, Boards: 70, Members: 20}})
	token := s.signIn(sandbox.Ada)
	spent := 0
	call := func(tool string, arguments args) (answer reply, reads int) {
		t.Helper()
		reads = len(s.tap.during(func() { answer = s.rpc(token, toolCall(1, tool, arguments)).expect(t, http.StatusOK) }).withMethod(http.MethodGet))
		spent += reads
		return answer, reads
	}
	left := func() {
		t.Helper()
		answer, _ := call("get_profile", nil)
		equal(t, "the reads that remain", answer.Header.Get("X-RateLimit-Remaining"), strconv.Itoa(limit-spent))
	}

	call("list_tasks", onEngineering.with("assignee_email", sandbox.Ben, "status_id", "Done"))
	left()
	call("update_task", onEngineering.with("task_id", sandbox.LoginBugTask, "add_labels", []string{"x"}))
	left()
	_, reads := call("list_tasks", args{"no such argument": 1})
	equal(t, "reads for a faulty call", reads, 0)
	left()
	missing := args{"id": "task:acme:task_000000000000"}
	if _, reads = call("fetch", missing); reads < 30 || reads > 50 {
		t.Errorf("a scan of 70 boards made %d reads", reads)
	}
	left()

	for range limit {
		if answer, _ := call("fetch", missing); asRefusal(answer).Status != http.StatusOK {
			break
		}
		call("get_profile", nil)
	}
	equal(t, "the reads that reached Coline", spent, limit)
	refused, _ := call("get_profile", nil)
	contains(t, refused.Body, `"isError":true`, "90 reads a minute", "Wait "+refused.Header.Get("Retry-After")+" seconds")
	lines := s.auditLines()
	equal(t, "the last audit line", lines[len(lines)-1], auditLine{sandbox.AdaID, "get_profile", "", "", "rate_limited"})
}

func TestTheOfficialClientCarriesOnPastALimit(t *testing.T) {
	t.Parallel()
	ada := newStack(t, setup{Limits: "writes 1"}).connect(sandbox.Ada)
	ada.call("create_task", onEngineering.with("title", "First"))
	ada.refused("create_task", onEngineering.with("title", "Second"), "1 writes a minute", "Nothing ran. Wait")
	lacks(t, ada.call("list_tasks", onEngineering), "Second")
}

func TestWebMCPAuditsARefusalForItsRate(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite, Limits: "reads 1"})
	ada := s.openWebMCPPage(sandbox.Ada, "/acme")
	ada.call("list_boards", inAcme).expect(t, http.StatusOK)
	ada.call("list_boards", inAcme).expect(t, http.StatusTooManyRequests)
	equal(t, "the last audit line", s.auditLines()[1], auditLine{sandbox.AdaID, "list_boards", "", "acme", "rate_limited"})
}

func TestFalseTokensAreLimitedByAddressAndGoodOnesAreNot(t *testing.T) {
	t.Parallel()
	var commands commandCounter
	s := newStack(t, setup{Limits: "address 12", Valkey: commands.relay(t, valkeytest.Node(t))})
	token := s.signIn(sandbox.Ada)
	forged := func(i int) reply { return s.rpc(fmt.Sprintf("%s%04d", token[:len(token)-4], i), ping) }
	for i := range 12 {
		forged(i).expect(t, http.StatusUnauthorized)
	}
	// Background work uses Valkey too, so the count is that of the quietest call.
	least := int64(1000)
	for i := range 10 {
		before := commands.Load()
		contains(t, forged(100+i).expect(t, http.StatusTooManyRequests).Body, "false token")
		least = min(least, commands.Load()-before)
	}
	equal(t, "commands for a false token past the limit", least, 0)
	contains(t, s.rpc(token, toolCall(1, "get_profile", nil)).expect(t, http.StatusOK).Body, sandbox.Ada)
}

func TestWebMCPAdmitsASenderBeforeItHoldsALargeBody(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite, Limits: "address 4"})
	large := webMCPTask.with("description", strings.Repeat("a", 90_000))
	contains(t, s.openWebMCPPage(sandbox.Ada, "/acme").call("create_task", large).expect(t, http.StatusOK).Body, "ENG-9")
	// Were the body held and parsed first, these would be refused as not JSON.
	junk := strings.Repeat("x", 100_000)
	for i, status := range []int{http.StatusUnauthorized, http.StatusUnauthorized, http.StatusUnauthorized, http.StatusTooManyRequests} {
		webMCPPage{s: s, cookie: fmt.Sprint("made_up=", i)}.post("call", junk).expect(t, status)
	}
	webMCPPage{s: s}.post("tools", junk).expect(t, http.StatusUnauthorized)
}

func TestASubscriptionThatColineMustCheckCountsAsARead(t *testing.T) {
	t.Parallel()
	s := newEventStack(t, setup{Limits: "reads 3"}, "")
	token := s.signIn(sandbox.Ada)
	for i, status := range []int{http.StatusOK, http.StatusOK, http.StatusOK, http.StatusTooManyRequests} {
		params, err := json.Marshal(s.eventParams("message.created", eventsInAcme.with("conversation_id", fmt.Sprint("chn_", i)), "/hook"))
		must(t, err)
		s.rpc(token, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"events/subscribe","params":%s}`, params)).expect(t, status)
	}
}
