package integration

import (
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestRulesOnOlderToolsAndOnWorkspacesReachTheToolsThatSpanThem(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: `policy {
		hide read_conversation update_doc
		require_approval update_task update_note
		limit update_task 1
		for workspace side-project {
			hide tasks.* calendar.*
		}
	}`})
	ada := s.connect(sandbox.Ada)
	lacks(t, listedNames(ada), " edit_doc ")
	seen := s.tap.during(func() {
		contains(t, ada.call("catch_up", inAcme), `"complete":false`, "restricts read_conversation")
		contains(t, ada.call("list_my_tasks", args{"filter": "all"}), `"workspace":"acme"`, `"complete":false`, "tasks.read in the workspace side-project")
		contains(t, ada.call("list_events", args{"workspace": sandbox.Acme, "start": "2031-01-06T00:00:00Z", "end": "2031-01-07T00:00:00Z"}), `"complete":false`, "calendar.read in the workspace side-project")
		ada.refused("find_time", args{"workspace": sandbox.SideProject, "duration_minutes": 30, "start": "2031-01-06T00:00:00Z", "end": "2031-01-07T00:00:00Z", "time_zone": "UTC"}, "turned it off")

		askApproval(ada, "edit_note", inAcme.with("note_id", sandbox.MeetingNote, "append", "More"))
		both := inAcme.with("task_ids", []string{sandbox.LoginBugTask, sandbox.AnnouncementTask}, "priority", "low")
		asked := askApproval(ada, "update_tasks", both)
		decideApproval(t, asked, "Approve")
		ada.refused("update_tasks", both.with("approvalId", asked.ID), "This batch has 2 items")
	})
	for _, request := range seen {
		lacks(t, request.Line, "/messages", sandbox.SideProject, "PATCH ", "PUT ")
	}
}

func TestOneAuditLogHoldsEveryKindOfEvent(t *testing.T) {
	t.Parallel()
	s := newEventStack(t, setup{Limits: "writes 2"}, "")
	s.setup.Settings += "\npolicy {\nrequire_approval delete_task\n}"
	s.writeCaddyfiles()
	s.reload()
	token, ada := s.signIn(sandbox.Ada), s.connect(sandbox.Ada)
	s.subscribe(token, "/hook", "task.created")
	decideApproval(t, askApproval(ada, "delete_task", policyTask), "Deny")
	s.rpc(token, "["+toolCall(1, "delete_task", policyTask)+","+toolCall(2, "delete_task", policyTask)+","+toolCall(3, "delete_task", policyTask)+"]")
	s.askAdmin("DELETE", "connections?person="+sandbox.Ada)
	for _, parts := range [][]string{
		{`"msg":"sign-in"`, `"client_name":"Go SDK"`},
		{`"msg":"subscribe"`, `"workspace":"acme"`, `"area":"tasks"`},
		{`"msg":"approval"`, `"outcome":"denied"`, `"area":"tasks"`, `"action":"delete"`, sandbox.LoginBugTask},
		{`"msg":"tool call"`, `"outcome":"rate_limited"`, sandbox.LoginBugTask},
		{`"msg":"disconnect"`, `"interface":"admin"`},
	} {
		equal(t, "the person of "+parts[0], s.audited(parts...).Person, sandbox.AdaID)
	}
}
