package integration

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/colineapp/coline-gateway/integration/formtest"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

type approvalAsked struct {
	Status string `json:"status"`
	ID     string `json:"approvalId"`
	URL    string `json:"approvalUrl"`
}

var (
	deletingContact = executing(sandbox.AppDestructiveTool, args{"email": sandbox.Customer})
	emailingContact = executing(sandbox.AppExternalTool, args{"email": sandbox.Customer, "message": "Hello"})
)

func askApproval(a *assistant, tool string, arguments args) approvalAsked {
	a.t.Helper()
	asked := result[approvalAsked](a, tool, arguments)
	equal(a.t, "the status", asked.Status, "requires_approval")
	return asked
}

// openApproval signs in at an approval's page, and returns the page that follows.
func (b browser) openApproval(address, email string) reply {
	b.t.Helper()
	return b.press(b.press(b.open(address), "Sign in"), email)
}

func decideApproval(t *testing.T, asked approvalAsked, button string) {
	t.Helper()
	ada := newBrowser(t)
	ada.press(ada.openApproval(asked.URL, sandbox.Ada), button).expect(t, http.StatusOK)
}

func approveInColine(t *testing.T, asked approvalAsked) {
	t.Helper()
	ada := newBrowser(t)
	ada.press(ada.press(ada.open(asked.URL), sandbox.Ada), "Approve").expect(t, http.StatusOK)
}

func TestADestructiveAppActionRunsOnceAfterApproval(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{})
	ada := s.connectAgent(sandbox.Ada)
	asked := askApproval(ada, executeWrite, deletingContact)
	approved := deletingContact.with("approvalId", asked.ID)
	equal(t, "asking again", askApproval(ada, executeWrite, deletingContact.with("workspace", "Acme")), asked)
	equal(t, "before the decision", askApproval(ada, executeWrite, approved), asked)

	person := newBrowser(t)
	lacks(t, person.open(asked.URL).Body, sandbox.Customer, "crm")
	page := person.openApproval(asked.URL, sandbox.Ada)
	contains(t, page.Body, "Go SDK", sandbox.AppDestructiveTool, sandbox.Customer, ">acme<")
	contains(t, page.Header.Get("Content-Security-Policy"), "frame-ancestors 'none'")
	contains(t, person.press(page, "Approve").Body, "<h1>Approved")
	contains(t, person.open(asked.URL).Body, "<h1>Approved")

	ada.refused(executeWrite, approved.with("input", args{"email": "other@example.org"}), "does not match", "another input")
	ada.refused(executeWrite, approved.with("input", args{}), "email: is required")
	ada.refused(executeWrite, approved.with("approvalId", "apr_1"), "no such approval")
	s.connectAgent(sandbox.Ada).refused(executeWrite, approved, "another client")
	s.connectAgent(sandbox.Ben).refused(executeWrite, approved, "no such approval")
	equal(t, "runs before", s.coline.AppRuns(sandbox.AppDestructiveTool), 0)

	contains(t, ada.call(executeWrite, approved), `"deleted":true`)
	ada.refused(executeWrite, approved, "already used")
	equal(t, "runs", s.coline.AppRuns(sandbox.AppDestructiveTool), 1)

	again := askApproval(ada, executeWrite, deletingContact)
	decideApproval(t, again, "Deny")
	ada.refused(executeWrite, deletingContact.with("approvalId", again.ID), "denied")
}

func TestOnlyThePersonCanDecideAndOnlyFromThePage(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{})
	ada := s.connectAgent(sandbox.Ada)
	asked := askApproval(ada, executeWrite, deletingContact)

	ben, hers := newBrowser(t), newBrowser(t)
	notHis := ben.openApproval(asked.URL, sandbox.Ben).expect(t, http.StatusNotFound)
	lacks(t, notHis.Body, sandbox.Customer, "Approve once")
	page := hers.openApproval(asked.URL, sandbox.Ada)
	action, fields, err := formtest.Press(page.Body, page.URL, "Approve")
	must(t, err)
	post := func(b browser, fields url.Values, headers ...string) reply {
		return send(t.Context(), b.client, http.MethodPost, action, fields.Encode(), append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
	}
	post(ben, fields).expect(t, http.StatusForbidden)
	post(newBrowser(t), fields).expect(t, http.StatusForbidden)
	post(hers, fields, "Sec-Fetch-Site", "cross-site").expect(t, http.StatusForbidden)
	post(hers, url.Values{"decision": {"approve"}, "id": {asked.ID}}).expect(t, http.StatusBadRequest)
	hers.open(action+"?"+fields.Encode()).expect(t, http.StatusMethodNotAllowed)
	hers.press(hers.open(s.URL+"/connections"), "Sign out")
	equal(t, "where a decision leads once signed out", post(hers, fields).URL.Path, "/api/v1/oauth/authorize")
	askApproval(ada, executeWrite, deletingContact.with("approvalId", asked.ID))
}

func TestColinesOwnApprovalIsRelayedAndNotDoubled(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: "policy {\nrequire_approval crm.* execute_write_tool delete_task\n}"})
	ada := s.connectAgent(sandbox.Ada)
	asked := askApproval(ada, executeWrite, emailingContact)
	contains(t, asked.URL, s.SiteURL+"/approvals/")
	approveInColine(t, asked)
	ada.refused(executeWrite, emailingContact.with("approvalId", asked.ID, "input", args{"email": sandbox.Customer, "message": "Bye"}), "APPROVAL_MISMATCH")
	contains(t, ada.call(executeWrite, emailingContact.with("approvalId", asked.ID)), `"completed"`)
	ada.refused(executeWrite, emailingContact.with("approvalId", asked.ID), "already been used")

	for _, call := range []struct {
		executor string
		input    args
	}{{executeWrite, deletingContact}, {executeWrite, executing("delete_task", policyTask)}, {executeRead, executing(sandbox.AppReadTool, nil)}} {
		asked := askApproval(ada, call.executor, call.input)
		decideApproval(t, asked, "Approve")
		lacks(t, ada.call(call.executor, call.input.with("approvalId", asked.ID)), "requires_approval")
	}
}

func TestWaitingForColinesApprovalSpendsNoLimit(t *testing.T) {
	t.Parallel()
	ada := catalogStack(t, setup{Settings: "policy {\nlimit crm.* 1\n}"}).connectAgent(sandbox.Ada)
	first, second := askApproval(ada, executeWrite, emailingContact), askApproval(ada, executeWrite, emailingContact)
	askApproval(ada, executeWrite, emailingContact.with("approvalId", first.ID))
	approveInColine(t, first)
	approveInColine(t, second)
	contains(t, ada.call(executeWrite, emailingContact.with("approvalId", first.ID)), `"completed"`)
	ada.refused(executeWrite, emailingContact.with("approvalId", second.ID), "limits crm.* to 1")
}

func TestAnActionRunsAfterBothApprovalsIfColineAsksUnannounced(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: "policy {\nlimit crm.* 1\n}"})
	s.tap.on(http.MethodGet, "/app-tools", calendarRenaming(s, "requiresApproval"))
	ada := s.connectAgent(sandbox.Ada)
	own := askApproval(ada, executeWrite, emailingContact)
	decideApproval(t, own, "Approve")
	both := askApproval(ada, executeWrite, emailingContact.with("approvalId", own.ID))
	contains(t, both.URL, s.SiteURL+"/approvals/")
	equal(t, "a repeat before the person decides", askApproval(ada, executeWrite, emailingContact.with("approvalId", both.ID)).ID, both.ID)
	approveInColine(t, both)
	ada.refused(executeWrite, emailingContact.with("approvalId", path.Base(both.URL)), "no such approval")
	ada.refused(executeWrite, deletingContact.with("approvalId", both.ID), "another tool")
	contains(t, ada.call(executeWrite, emailingContact.with("approvalId", both.ID)), `"completed"`)
	ada.refused(executeWrite, emailingContact.with("approvalId", both.ID), "already used")
}

func TestAToolThatTheOperatorNamesWaitsOnEveryInterface(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: publishedDescription(t) + "allow_writes *\n}\npolicy {\nrequire_approval delete_task send_mail get_task\n}"})
	atMCP, atAgent := s.connect(sandbox.Ada), s.connectAgent(sandbox.Ada)
	mail := args{"workspace": "acme", "account_id": sandbox.AdaMailbox, "to": sandbox.Customer, "subject": "Confidential", "body": "Terms"}
	var deleting, sending approvalAsked
	equal(t, "requests", len(s.tap.during(func() {
		deleting, sending = askApproval(atMCP, "delete_task", policyTask), askApproval(atMCP, "send_mail", mail)
		equal(t, "one approval for both spellings", askApproval(atAgent, "delete_task", policyTask), askApproval(atAgent, executeWrite, executing("delete_task", policyTask)))
		askApproval(atAgent, executeWrite, batchDeleting(sandbox.LoginBugTask))
		_, err := readResource(atAgent, loginBugURI)
		contains(t, fmt.Sprint(err), "There is no resource")
	})), 0)

	decideApproval(t, deleting, "Approve")
	atMCP.refused("get_task", policyTask.with("approvalId", deleting.ID), "another tool, delete_task")
	s.tap.on(http.MethodDelete, sandbox.LoginBugTask, answering(http.StatusTooManyRequests, "application/json", `{"error":{"code":"RATE_LIMIT_EXCEEDED"}}`))
	atMCP.refused("delete_task", policyTask.with("approvalId", deleting.ID), "rate limit")
	s.tap.off()
	contains(t, atMCP.call("delete_task", policyTask.with("approvalId", deleting.ID)), `"deleted":true`)
	decideApproval(t, sending, "Approve")
	contains(t, atMCP.call("send_mail", mail.with("approvalId", sending.ID)), "waiting_for_approval")
	lacks(t, s.log(), "Confidential", deleting.ID)
}

func TestAnApprovalHoldsForToolsInTheBrowser(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Site: webMCPSite, Settings: "policy {\nrequire_approval create_task\n}"})
	tab, person := s.openWebMCPPage(sandbox.Ada, "/acme"), newBrowser(t)
	id := regexp.MustCompile(`cgw_apr_[\w-]+`).FindString(tab.call("create_task", webMCPTask).Body)
	page := person.openApproval(s.URL+"/approvals?id="+id, sandbox.Ada)
	contains(t, page.Body, "An assistant in your browser", "Create the task “Made in the browser”", ">Engineering<", ">acme<")
	person.press(page, "Approve")
	contains(t, tab.call("create_task", webMCPTask.with("approvalId", id)).Body, "task_id")
	contains(t, tab.call("create_task", webMCPTask.with("approvalId", id)).Body, "already used")
}

func TestTwentyUsesOfOneApprovalOverTwoReplicasRunItOnce(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Replicas: 2})
	token := s.agentToken(sandbox.Ada, "")
	atOnce := func(arguments args) []string {
		bodies := make([]string, 20)
		var calls sync.WaitGroup
		for i := range bodies {
			calls.Go(func() { bodies[i] = s.replicas[i%2].agentRPC(token, toolCall(1, executeWrite, arguments)).Body })
		}
		calls.Wait()
		return bodies
	}
	first := atOnce(deletingContact)
	asked := decode[struct {
		Result struct {
			Content approvalAsked `json:"structuredContent"`
		} `json:"result"`
	}](t, first[0]).Result.Content
	for _, body := range first {
		contains(t, body, asked.ID)
	}
	decideApproval(t, asked, "Approve")

	all := strings.Join(atOnce(deletingContact.with("approvalId", asked.ID)), "\n")
	equal(t, "runs", s.coline.AppRuns(sandbox.AppDestructiveTool), 1)
	equal(t, "results", strings.Count(all, `"status":"completed"`), 1)
	equal(t, "refusals", strings.Count(all, "already used"), 19)
}

func TestAnApprovedCallThatMustWaitForTheMinuteKeepsItsApprovalAndItsLimit(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newStack(t, setup{Valkey: valkey.URL(), Limits: "writes 2", Settings: "policy {\nrequire_approval update_task\nlimit update_task 2\n}"})
	ada := s.connect(sandbox.Ada)
	both := inAcme.with("task_ids", []string{sandbox.LoginBugTask, sandbox.AnnouncementTask}, "priority", "low")
	asked := askApproval(ada, "update_tasks", both)
	decideApproval(t, asked, "Approve")
	ada.call("create_task", onEngineering.with("title", "One of the two writes"))
	ada.refused("update_tasks", both.with("approvalId", asked.ID), "changed nothing", "Wait")

	valkey.Must("EVAL", `return tostring(redis.call('DEL', unpack(redis.call('KEYS', '*}:rate'))))`, "0") // the window of writes has ended
	contains(t, ada.call("update_tasks", both.with("approvalId", asked.ID)), sandbox.LoginBugTask, sandbox.AnnouncementTask)
}

func TestAnUploadThatALimitStopsHalfwayKeepsItsApprovalAndShowsNoChange(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: "policy {\nrequire_approval upload_file\n}"})
	ada, upload := s.connectAgent(sandbox.Ada), executing("upload_file", args{"name": "costs.csv", "content": "Tea,5", "mime_type": "text/csv"})
	asked, b := askApproval(ada, executeWrite, upload), newBrowser(t)
	b.press(b.openApproval(asked.URL, sandbox.Ada), "Approve").expect(t, http.StatusOK)
	changes := func() int { return strings.Count(b.open(s.URL+"/connections").expect(t, http.StatusOK).Body, "reated") }

	s.tap.on(http.MethodPost, "/uploads/complete", answering(http.StatusTooManyRequests, "application/json", `{"error":{"code":"RATE_LIMIT_EXCEEDED"}}`))
	ada.refused(executeWrite, upload.with("approvalId", asked.ID), "Wait")
	equal(t, "changes shown before there is a file", changes(), 0)
	s.tap.off()
	contains(t, ada.call(executeWrite, upload.with("approvalId", asked.ID)), `"size_bytes":5`)
	equal(t, "changes shown", changes(), 1)
}
