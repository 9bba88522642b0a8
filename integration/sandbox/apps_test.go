package sandbox_test

import (
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const greeting = `"input":{"email":"morgan@example.org","message":"<b>Hi</b>"}`

func runPath(tool string) string { return acme + "/app-tools/" + tool + "/run" }

func (s *site) wantRuns(tool string, want int) {
	s.t.Helper()
	if got := s.AppRuns(tool); got != want {
		s.t.Errorf("%s ran %d times, want %d", tool, got, want)
	}
}

func TestAppToolsWithoutApprovalRunAtOnce(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada, reader := s.as(sandbox.Ada), s.withScope("tools.read")
	ada.get("/workspaces/side-project/app-tools").want("data.tools.#", "0")
	ada.get(acme+"/app-tools").want("data.tools.*.effect", "[read write destructive external]").
		want("data.tools.*.requiresApproval", "[false false false true]")

	const morgan = `{"input":{"email":"morgan@example.org"}}`
	ada.post(runPath(sandbox.AppWriteTool), morgan).wantInvalid("input.name")
	ada.post(runPath(sandbox.AppReadTool), morgan).wantInvalid("input.email")
	ada.post(runPath(sandbox.AppWriteTool), `{"input":{"name":"Sam","email":"sam@example.org"}}`).want("data.status", "completed")
	reader.post(runPath(sandbox.AppDestructiveTool), morgan).wantError(403, "OAUTH_SCOPE_FORBIDDEN")
	ada.post(runPath(sandbox.AppDestructiveTool), morgan).want("data.result.deleted", "true")
	ada.post(runPath(sandbox.AppDestructiveTool), morgan).want("data.result.deleted", "false")
	reader.post(runPath(sandbox.AppReadTool), `{}`).want("data.result.contacts.*.name", "[Sam]")
	s.wantRuns(sandbox.AppWriteTool, 1)
	s.wantRuns(sandbox.AppDestructiveTool, 2)
}

func TestAnApprovalCoversOneExactRun(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada, run := s.as(sandbox.Ada), runPath(sandbox.AppExternalTool)
	ask := func() (page, field string) {
		asked := ada.post(run, `{`+greeting+`}`).want("data.status", "requires_approval")
		return asked.at("data.approvalUrl"), `{"approvalId":"` + asked.at("data.approvalId") + `",`
	}

	page, approval := ask()
	s.usePage(sandbox.Ada, page).wantPage(200, "&lt;b&gt;Hi&lt;/b&gt;")
	ada.post(run, approval+greeting+`}`).want("data.approvalUrl", page)
	s.decide(page, "approve")
	s.as(sandbox.Ben).post(run, approval+greeting+`}`).wantError(404, "APPROVAL_NOT_FOUND")
	ada.post(run, approval+`"input":{"email":"morgan@example.org","message":"Bye"}}`).wantError(409, "APPROVAL_MISMATCH")
	s.wantRuns(sandbox.AppExternalTool, 0)
	ada.post(run, approval+greeting+`}`).want("data.status", "completed")
	s.decide(page, "approve")
	ada.post(run, approval+greeting+`}`).wantError(409, "APPROVAL_USED")

	page, approval = ask()
	s.decide(page, "deny")
	ada.post(run, approval+greeting+`}`).wantError(403, "APPROVAL_DENIED")

	page, approval = ask()
	s.decide(page, "approve")
	s.now = s.now.Add(5 * time.Minute)
	ada.post(run, approval+greeting+`}`).wantError(409, "APPROVAL_EXPIRED")
	s.wantRuns(sandbox.AppExternalTool, 1)
}
