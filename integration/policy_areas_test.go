package integration

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func listedNames(a *assistant) string {
	return " " + strings.Join(slices.Sorted(maps.Keys(a.tools)), " ") + " "
}

// auditEntry is what tests read of the audit log.
type auditEntry struct {
	Message    string   `json:"msg"`
	RequestID  string   `json:"request_id"`
	ClientIP   string   `json:"client_ip"`
	Interface  string   `json:"interface"`
	Person     string   `json:"person"`
	Client     string   `json:"client"`
	ClientName string   `json:"client_name"`
	Tool       string   `json:"tool"`
	Via        string   `json:"via"`
	Workspace  string   `json:"workspace"`
	Area       string   `json:"area"`
	Action     string   `json:"action"`
	Items      []string `json:"items"`
	Outcome    string   `json:"outcome"`
	Reason     string   `json:"reason"`
}

// audited waits for the line that has every part, and checks that it says where its request came from.
func (r *replica) audited(parts ...string) (found auditEntry) {
	r.t.Helper()
	parts = append(parts, `"logger":"coline.audit"`)
	eventually(r.t, fmt.Sprint("an audit line with ", parts), func() bool {
		for line := range strings.Lines(r.log()) {
			if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
				found = decode[auditEntry](r.t, line)
				return true
			}
		}
		return false
	})
	equal(r.t, "the request's id and address", []any{found.RequestID != "", found.ClientIP}, []any{true, "127.0.0.1"})
	return found
}

func TestRulesFollowTheClientTheWorkspaceAndThePerson(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Site: "coline_webmcp\nreverse_proxy ORIGIN", Settings: liveDescription + `}
		policy {
			hide mail.* mial.* calendar.send
			require_approval tasks.delete
			for client webmcp cursor:// {
				read_only
			}
			for workspace Side-Project {
				allow tasks.read calendar.*
				require_approval create_event
			}
			for person ` + strings.ToUpper(sandbox.Ben) + ` {
				hide drive.* docs.* notes.* sheets.*
				limit tasks.read 1
			}
		}`})
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
	inSide := args{"workspace": sandbox.SideProject}

	t.Run("lists", func(t *testing.T) {
		lacks(t, listedNames(ada)+listedNames(ben), "mail")
		contains(t, listedNames(ada), " create_doc ", " update_note ", " send_message ")
		lacks(t, listedNames(ben), "_doc ", "_note ")
		contains(t, ada.tools["delete_task"].Description, "Needs the person's approval")
		contains(t, ada.tools["create_event"].Description, "In some workspaces")
		lacks(t, ada.tools["update_event"].Description, "In some workspaces")
		page := s.openWebMCPPage(sandbox.Ada, "/acme")
		inBrowser := page.post("tools", "{}").Body
		contains(t, inBrowser, `"name":"get_task"`)
		lacks(t, inBrowser, `"name":"create_task"`)
		contains(t, page.call("create_task", onEngineering.with("title", "No")).Body, "There is no tool")
		inCatalog := strings.Join(catalogNames(s.connectAgent(sandbox.Ada), inSide.with("limit", 100)), " ")
		contains(t, inCatalog, "list_task_relations", "delete_event")
		lacks(t, inCatalog, "add_task_relation", "list_docs", "api_")
	})

	t.Run("a workspace by any name", func(t *testing.T) {
		seen := s.tap.during(func() {
			for _, name := range []string{sandbox.SideProject, sandbox.SideProjectID, "SIDE-PROJECT"} {
				ada.refused("list_conversations", args{"workspace": name}, "turned it off in the workspace")
				ada.refused("create_note", args{"workspace": name, "title": "No", "body": "No"}, "turned it off in the workspace")
				ada.refused("fetch", args{"id": "note:" + name + ":" + sandbox.MeetingNote}, "has turned off")
			}
		})
		for _, request := range seen {
			lacks(t, request.Line, "/workspaces/")
		}
		ada.call("list_boards", inSide)
		ada.call("list_conversations", inAcme)
		meeting := args{"title": "Sync", "start": "2031-01-06T10:00:00Z", "end": "2031-01-06T11:00:00Z", "time_zone": "UTC"}
		lacks(t, ada.call("create_event", meeting.with("workspace", sandbox.Acme)), "requires_approval")
		asked := askApproval(ada, "create_event", meeting.with("workspace", sandbox.SideProject))
		decideApproval(t, asked, "Approve")
		lacks(t, ada.call("create_event", meeting.with("workspace", sandbox.SideProject, "approvalId", asked.ID)), "requires_approval")
	})

	t.Run("search keeps each workspace's rules", func(t *testing.T) {
		s.tap.on(http.MethodPost, "/search", searchReply(`{"sourceKind":"file","sourceId":"1","title":"Plan"},{"sourceKind":"task","sourceId":"3","snippet":"a"},
			{"sourceKind":"container_message","sourceId":"4","snippet":"b"},{"sourceKind":"mail_thread","sourceId":"5","accountId":"6","title":"c"}`))
		defer s.tap.off()
		found := ada.call("search", args{"query": "plan"})
		contains(t, found, "file:acme:1", "message:acme:4", "task:side-project:3", `"complete":false`, "mail.read", "messages.read in the workspace side-project")
		lacks(t, found, "mail:", "file:side-project", "message:side-project")
		lacks(t, ben.call("search", args{"query": "plan"}), "Plan")
	})

	t.Run("a person's limit", func(*testing.T) {
		ben.call("get_task", policyTask)
		ben.refused("list_boards", inAcme, "limits tasks.read to 1")
		ada.call("get_task", policyTask)
		ada.call("get_task", policyTask)
	})

	t.Run("an import of uncertain area is off", func(*testing.T) {
		s.connectAgent(sandbox.Ada).refused(executeRead, executing("api_list_time_entries", nil), "which area it works in")
	})

	t.Run("the operator is told", func(t *testing.T) {
		contains(t, s.log(), "hide mial.*: this is not an area", `Did you mean \"mail.*\"`, "hide calendar.send: none of")
		lacks(t, s.log(), "hide mail.*: ")
		printed, _ := s.operate(0, "policy", "--client", "cursor://", "--person", sandbox.Ben, "--workspace", "side-project")
		contains(t, strings.Join(strings.Fields(printed), " "), "send_mail mail.send hidden hide mail.*", "mail.received mail.read hidden hide mail.*",
			"create_event calendar.write hidden for client webmcp cursor:// { read_only }", "list_tasks tasks.read allowed for workspace Side-Project { allow tasks.read }",
			"read_conversation messages.read hidden for workspace Side-Project { allow } does not name it", "{ limit tasks.read 1 }")
		live, _ := s.operate(0, "policy", "--json", "--address", "127.0.0.1:"+portOf(s.AdminURL), "--person", sandbox.BenID)
		equal(t, "the blocks that apply to an id", decode[admin.Permissions](t, live).Applied, []string{"for person " + strings.ToUpper(sandbox.Ben)})
		contains(t, live, "api_list_time_entries", "its area is not certain")
	})
}

func TestTheAuditLogSaysWhoDidWhatToWhichItem(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: "policy {\nhide mail.* delete_doc\nrequire_approval tasks.delete\nlimit list_boards 1\n}"})
	ada := s.connect(sandbox.Ada)
	const secret = "Zanzibar"

	created := result[struct {
		Task struct {
			ID string `json:"task_id"`
		} `json:"task"`
	}](ada, "create_task", onEngineering.with("title", secret+" plan")).Task.ID
	equal(t, "the new task is named", slices.Contains(s.audited(`"tool":"create_task"`).Items, created), true)

	asked := askApproval(ada, "delete_task", policyTask)
	equal(t, "what awaits approval", s.audited(`"outcome":"awaits_approval"`).Items, []string{sandbox.LoginBugTask})
	decideApproval(t, asked, "Approve")
	ada.call("delete_task", policyTask.with("approvalId", asked.ID))
	line := s.audited(`"tool":"delete_task"`, `"outcome":"ok"`)
	equal(t, "the line", line, auditEntry{
		Message: "tool call", RequestID: line.RequestID, ClientIP: "127.0.0.1", Interface: "mcp", Person: sandbox.AdaID, Client: line.Client, ClientName: "Go SDK",
		Tool: "delete_task", Workspace: sandbox.Acme, Area: "tasks", Action: "delete", Items: []string{sandbox.LoginBugTask}, Outcome: "ok",
	})

	contains(t, s.rpc(s.signIn(sandbox.Ada), toolCall(1, "send_mail", inAcme.with("subject", secret))).Body, "There is no tool")
	equal(t, "why mail is refused", s.audited(`"tool":"send_mail"`, `"action":"send"`, `"outcome":"hidden"`).Reason, "hide mail.*")
	s.areaUser(sandbox.Ada).fails("trash_file", args{"file_id": sandbox.LongDoc}, "turned it off")
	s.audited(`"interface":"agent"`, `"tool":"trash_file"`, `"via":"execute_write_tool"`, `"workspace":"acme"`, sandbox.LongDoc, `"reason":"hide delete_doc"`)
	ada.call("list_boards", inAcme)
	ada.refused("list_boards", inAcme, "limits list_boards")
	s.audited(`"outcome":"rate_limited"`, `"reason":"limit list_boards 1"`)

	s.signIn(sandbox.Ben)
	_, refusal := s.operate(1, "disconnect", "--person", "nobody@example.com")
	contains(t, refusal, "nobody with that address is connected")
	ended, _ := s.operate(0, "disconnect", "--person", strings.ToUpper(sandbox.Ben))
	contains(t, ended, "Ended 1 connection")
	equal(t, "whom the operator disconnected", s.audited(`"msg":"admin"`, `"tool":"disconnect"`, `"outcome":"ok"`).Person, sandbox.BenID)
	ada.call("list_workspaces", nil)
	lacks(t, s.log(), secret, sandbox.Ben)
}

func TestAnAllowedToolWorksAndTheDriveIsNoWayIntoDocs(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: liveDescription + `area listTimeEntries tasks
		}
		policy {
			allow drive.* notes.* tasks.* send_message
			hide list_boards get_task update_file
			for person ` + sandbox.BenID + ` {
				hide tasks.read
			}
		}`})
	ada, ben := s.areaUser(sandbox.Ada), s.areaUser(sandbox.Ben)
	task := args{"board_id": sandbox.EngineeringBoard, "task_id": sandbox.LoginBugTask}
	ada.run("update_task", task.with("priority", "low", "status_id", "Done"))
	ada.run("send_message", args{"conversation_id": "#general", "text": "Hello @ben@example.com"})
	ada.run("update_note", args{"note_id": sandbox.MeetingNote, "title": "Renamed"}, "Renamed")
	lacks(t, ada.run("list_files", nil, sandbox.BrandPDF, sandbox.MeetingNote, `"complete":false`, "docs.read"), sandbox.LongDoc)
	equal(t, "writes", s.areaWrites(func() {
		ada.fails("get_file", args{"file_id": sandbox.LongDoc}, "docs.read")
		ada.fails("trash_file", args{"file_id": sandbox.LongDoc}, "docs.delete")
		ada.refused(executeRead, executing("api_list_time_entries", nil), "turned it off") // it could give what get_task does
	}), nil)
	lacks(t, ben.run("update_task", task.with("priority", "high")), "login", "Safari")
	ada.run("trash_file", args{"file_id": sandbox.BrandPDF})
}
