package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/mcpadapter"
)

var policyTask = args{"workspace": sandbox.Acme, "board_id": sandbox.EngineeringBoard, "task_id": sandbox.LoginBugTask}

func batchDeleting(ids ...string) args {
	return executing("api_batch_delete_tasks", args{"taskboardId": sandbox.EngineeringBoard, "taskIds": ids})
}

func TestAHiddenToolIsGoneByEveryRoute(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: publishedDescription(t) + "allow_writes *\n}\npolicy {\nhide Delete_Task, get_task crm.*\n}"})
	atAgent, token := s.connectAgent(sandbox.Ada), s.signIn(sandbox.Ada, "scope", "workspace.read tools.write")
	seen := s.tap.during(func() {
		for _, name := range []string{"delete_task", "get_task"} {
			contains(t, s.rpc(token, toolCall(1, name, policyTask)).Body, "There is no tool")
			contains(t, s.agentRPC(token, toolCall(1, name, policyTask)).Body, "There is no tool")
			atAgent.refused("get_tool_schema", args{"name": name}, "turned it off")
		}
		atAgent.refused(executeRead, executing("get_task", policyTask), "turned it off")
		atAgent.refused(executeWrite, executing("deleteTask", policyTask), "turned it off")
		atAgent.refused(executeWrite, batchDeleting(sandbox.LoginBugTask), "turned it off")
		atAgent.refused(executeRead, executing(sandbox.AppReadTool, nil), "turned it off")
		for _, uri := range []string{loginBugURI, "coline://workspaces/acme/tools/delete_task"} {
			_, err := readResource(atAgent, uri)
			contains(t, fmt.Sprint(err), "There is no resource")
		}
	})
	for _, request := range seen {
		contains(t, request.Line, "GET ", "/app-tools")
	}
	listed := strings.Join(catalogNames(atAgent, args{"workspace": "acme", "limit": 100}), " ") + " "
	lacks(t, listed, "delete_task", "get_task ", "crm.")
	contains(t, listed, "api_batch_create_tasks", "api_batch_update_tasks", "list_tasks")
	lacks(t, s.get(mcpadapter.CardPath).Body, `"name":"delete_task"`)
}

func TestARuleForADocOrNoteHoldsForItsFile(t *testing.T) {
	t.Parallel()
	doc, note := args{"file_id": sandbox.LongDoc}, args{"file_id": sandbox.MeetingNote}
	s := newStack(t, setup{Settings: "policy {\nhide delete_doc\nrequire_approval update_note\n}"})
	ada := s.areaUser(sandbox.Ada)
	equal(t, "writes", s.areaWrites(func() {
		ada.fails("trash_file", doc, "turned it off")
		contains(t, ada.call(executeWrite, executing("update_file", note.with("name", "New"))), "requires_approval")
	}), nil)
	ada.run("delete_note", args{"note_id": sandbox.MeetingNote})

	ada = newStack(t, setup{Settings: "policy {\nrequire_approval delete_note\nlimit trash_file 1\n}"}).areaUser(sandbox.Ada)
	contains(t, ada.call(executeWrite, executing("trash_file", note)), "requires_approval")
	ada.run("delete_doc", args{"doc_id": sandbox.LongDoc})
	ada.fails("delete_doc", args{"doc_id": sandbox.LaunchPlanDoc}, "limits trash_file to 1")
}

func TestFetchIsNoWayRoundTheRulesOfAReader(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: "policy {\nhide read_mail_thread read_doc read_sheet\nrequire_approval read_conversation\nlimit get_task 2\n}"})
	ada := s.connect(sandbox.Ada)
	for _, id := range []string{
		"mail:acme:" + sandbox.RenewalThread + ":" + sandbox.AdaMailbox, "doc:acme:" + sandbox.LongDoc, "file:acme:" + sandbox.LongDoc, "file:acme:" + sandbox.BudgetSheet,
	} {
		ada.refused("fetch", args{"id": id}, "has turned off")
	}
	s.areaUser(sandbox.Ada).fails("fetch", args{"id": "doc:acme:" + sandbox.LongDoc}, "has turned off")
	ada.refused("fetch", args{"id": "message:acme:" + sandbox.ThreadReply}, "Use read_conversation")
	task := args{"id": "task:acme:" + sandbox.LoginBugTask}
	ada.call("fetch", task)
	ada.call("get_task", policyTask)
	ada.refused("fetch", task, "limits get_task to 2")
	ada.call("fetch", args{"id": "file:acme:" + sandbox.MeetingNote})
}

func TestSearchIsNoWayRoundTheRulesOfAReader(t *testing.T) {
	t.Parallel()
	const hits = `{"sourceKind":"file","sourceId":"1","title":"Plan","snippet":"in a file"},{"sourceKind":"file","sourceId":"2","snippet":"in a file"},
		{"sourceKind":"task","sourceId":"3","snippet":"in a task"},{"sourceKind":"container_message","sourceId":"4","snippet":"in a message"},
		{"sourceKind":"mail_thread","sourceId":"5","accountId":"6","title":"in a mail"},{"sourceKind":"email","sourceId":"7","snippet":"in another kind"}`
	under := func(rules string) (*stack, *assistant) {
		s := newStack(t, setup{Settings: "policy {\n" + rules + "\n}"})
		s.tap.on(http.MethodPost, "/search", searchReply(hits))
		return s, s.connect(sandbox.Ada)
	}
	search := inAcme.with("query", "in")

	s, ada := under("hide read_mail_thread read_sheet\nrequire_approval read_conversation\nlimit get_task 1")
	for _, found := range []string{ada.call("search", search), s.connectAgent(sandbox.Ada).call(executeRead, executing("search", search))} {
		lacks(t, found, "in a file", "in a message", "in a mail", "in another kind")
		contains(t, found, "in a task", `"title":"Plan"`, `"complete":false`, "read_mail_thread", "read_sheet", "read_conversation")
	}
	contains(t, ada.call("search", search.with("types", []string{"task"})), `"complete":true`)
	ada.refused("search", search.with("types", []string{"task", "mail"}), "types: ", "has turned off")
	ada.call("get_task", policyTask)

	_, ada = under("hide read_mail_thread\nrequire_approval search read_conversation")
	asked := askApproval(ada, "search", search)
	decideApproval(t, asked, "Approve")
	found := ada.call("search", search.with("approvalId", asked.ID))
	contains(t, found, "in a file", "in a message")
	lacks(t, found, "in a mail", "in another kind")
}

func TestAReadOnlyGatewayChangesNothing(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: liveDescription + "allow_writes *\n}\npolicy {\nread_only\n}"})
	atMCP, atAgent := s.connect(sandbox.Ada), s.connectAgent(sandbox.Ada)
	for _, a := range []*assistant{atMCP, atAgent} {
		for name, tool := range a.tools {
			equal(t, name+" only reads", tool.Annotations.ReadOnlyHint, true)
		}
		contains(t, a.call("get_task", policyTask), "ENG-1")
	}
	for _, tool := range result[catalogPage](atAgent, "search_tools", args{"workspace": "acme", "limit": 100}).Tools {
		equal(t, "the effect of "+tool.Name, tool.Effect, "read")
	}
	for _, name := range []string{"delete_task", "api_log_time_entries", sandbox.AppWriteTool} {
		atAgent.refused(executeRead, executing(name, nil), "turned it off")
	}
}

func TestAToolsLimitIsOneCountOverRoutesAndReplicas(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Replicas: 2, Settings: publishedDescription(t) + "allow_writes *\n}\npolicy {\nlimit get_task 3\nlimit create_task 3\n}"})
	token, other := s.signIn(sandbox.Ada, "scope", "workspace.read tools.write"), s.replicas[1]
	const read = `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"` + loginBugURI + `"}}`
	contains(t, s.rpc(token, toolCall(1, "get_task", args{})).Body, "is required") // which costs nothing
	for _, want := range []string{"ENG-1", "limits get_task to 3 a minute"} {
		contains(t, s.rpc(token, toolCall(1, "get_task", policyTask)).Body, want)
		contains(t, other.agentRPC(token, toolCall(1, executeRead, executing("get_task", policyTask))).Body, want)
		contains(t, s.agentRPC(token, read).Body, want)
	}
	contains(t, s.rpc(s.signIn(sandbox.Ada), toolCall(1, "get_task", policyTask)).Body, "ENG-1")

	batch := func(size int) string {
		tasks := make([]args, size)
		for i := range tasks {
			tasks[i] = args{"title": "In a batch"}
		}
		return other.agentRPC(token, toolCall(1, executeWrite, executing("api_batch_create_tasks", args{"taskboardId": sandbox.EngineeringBoard, "tasks": tasks}))).Body
	}
	contains(t, batch(4), "Send a smaller batch")
	contains(t, batch(3), "In a batch")
	seen := s.tap.during(func() {
		contains(t, s.rpc(token, toolCall(1, "create_task", onEngineering.with("title", "One more"))).Body, "limits create_task to 3")
	})
	equal(t, "writes", len(seen.withMethod(http.MethodPost)), 0)
}

func TestAWrongPolicyOrCatalogStopsStartUp(t *testing.T) {
	t.Parallel()
	withoutImport := strings.Replace(exampleCaddyfile(t), "openapi_url /api/v1/openapi/app-platform", "", 1)
	for setting, want := range map[string]string{
		"policy {\nhide delete_tsak\n}":                            `Did you mean "delete_task"`,
		"policy {\nrequire_approval sendmail send_mesage\n}":       `Did you mean "send_message"`,
		"policy {\nlimit create_tasks 5\n}":                        `Did you mean "create_task"`,
		"policy {\nlimit create_task 0\n}":                         "is not a count",
		"policy {\nhide crm.delete_*\n}":                           "like crm.*",
		"policy {\nhide {env.COLINE_UNSET}\n}":                     "is empty in Caddy's environment",
		"policy {\nread_only false\n}":                             "takes no value",
		"catalog {\nopenapi_url https://elsewhere.example/spec\n}": "not a plain address on site_url or upstream",
		"catalog {\nopenapi_url //elsewhere.example/spec\n}":       "not a plain address on site_url or upstream",
		"catalog {\nallow_writes batchCreateTasks\n}":              "nothing is imported",
	} {
		output, ok := caddyOn(t, "validate", "Caddyfile", strings.Replace(withoutImport, "coline {\n", "coline {\n"+setting+"\n", 1))
		equal(t, setting+" is valid", ok, false)
		contains(t, strings.ReplaceAll(output, `\"`, `"`), want)
	}
}

func TestBlockingAClientStopsTheTokensThatItHolds(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	token := s.signIn(sandbox.Ada)
	for _, c := range []struct {
		settings string
		status   int
	}{
		{"block_clients localhost", http.StatusUnauthorized}, {"allow_clients cursor://", http.StatusUnauthorized}, {"block_clients cursor://", http.StatusOK},
	} {
		s.setup.Settings = c.settings
		s.writeCaddyfiles()
		s.reload()
		equal(t, "the status under "+c.settings, s.rpc(token, ping).Status, c.status)
	}
}
