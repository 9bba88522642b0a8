package integration

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestAllThirtyOneToolsTakeTheHostedServersArguments(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	called := map[string]bool{}
	call := func(tool string, pairs ...any) string {
		t.Helper()
		called[tool] = true
		return ada.call(tool, inAcme.with(pairs...).with("toolCallId", "call_1"))
	}
	field := func(text, name string) string {
		t.Helper()
		_, rest, found := strings.Cut(text, `"`+name+`":"`)
		equal(t, name+" is in "+text, found, true)
		value, _, _ := strings.Cut(rest, `"`)
		return value
	}
	for _, tool := range []string{"get_profile", "list_workspaces"} {
		called[tool] = ada.call(tool, args{"wait_for_previous": true}) != ""
	}
	contains(t, call("find_people", "query", "ben", "limit", 5), sandbox.Ben)
	hit := field(call("search", "query", "launch", "types", []string{"file"}, "limit", 5), "id")
	contains(t, call("fetch", "id", hit), `"text"`)

	account, thread := sandbox.AdaMailbox, sandbox.RenewalThread
	contains(t, call("list_mailboxes"), account)
	lacks(t, call("list_mail_threads", "filter", "inbox", "accountId", account, "limit", 50), sandbox.SupportThread)
	contains(t, call("search_mail", "query", "renewal", "accountId", account), thread)
	contains(t, call("read_mail_thread", "accountId", account, "threadId", thread), sandbox.Customer)
	call("organize_mail_thread", "accountId", account, "threadId", thread, "action", "add_label", "label", "Hosted")
	mail := []any{"accountId", account, "to", sandbox.Customer, "subject", "Hello", "body", "Text", "fromAddressId", "", "clientRequestId", "one"}
	sent := field(call("send_mail", mail...), "send_id")
	equal(t, "a repeated send", field(call("send_mail", mail...), "send_id"), sent)
	call("reply_to_mail", "accountId", account, "threadId", thread, "to", sandbox.Customer, "body", "Text", "clientRequestId", "two")
	contains(t, call("get_mail_send_status", "sendId", sent), "waiting_for_approval")

	board := sandbox.EngineeringBoard
	contains(t, call("list_boards"), board)
	made := call("create_task", "taskboardId", board, "title", "Hosted", "statusId", "Done", "dueDate", "2027-03-01",
		"assigneeUserIds", []string{sandbox.BenID}, "clientRequestId", "three", "parentTaskId", nil)
	contains(t, made, sandbox.Ben, "2027-03-01")
	task := field(made, "task_id")
	contains(t, call("list_tasks", "taskboardId", board, "assigneeUserId", sandbox.BenID, "statusId", "Done"), task)
	contains(t, call("find_task", "reference", "Hosted", "limit", 10), task)
	updated := call("update_task", "taskboardId", board, "taskId", task, "dueDate", nil, "assigneeEmails", []string{sandbox.Chloe})
	lacks(t, updated, "2027-03-01", sandbox.Ben)
	contains(t, call("get_task", "taskboardId", board, "taskId", task), sandbox.Chloe)
	call("delete_task", "taskboardId", board, "taskId", task)

	made = call("create_event", "title", "Hosted", "start", "2031-03-03T10:00:00Z", "end", "2031-03-03T11:00:00Z", "timeZone", "UTC", "allDay", false,
		"attendees", []string{sandbox.Ben}, "videoCall", false, "recurrenceRule", args{"frequency": "weekly", "interval": 1, "byDay": []string{"MO"}})
	event := field(made, "event_id")
	contains(t, call("get_event", "eventId", event), "weekly")
	contains(t, call("list_events", "start", "2031-03-01T00:00:00Z", "end", "2031-03-08T00:00:00Z", "calendars", "mine"), event)
	lacks(t, call("update_event", "eventId", event, "recurrenceRule", nil, "series", true), "weekly")
	contains(t, call("respond_to_event", "eventId", sandbox.DesignReviewEvent, "response", "accepted"), "accepted")

	call("create_doc", "title", "Hosted", "content", "Text", "driveId", "", "parentId", nil)
	note := field(call("create_note", "title", "Hosted", "body", "Text"), "note_id")
	call("update_note", "noteId", note, "body", "Other text")

	contains(t, call("list_conversations"), sandbox.DeploysChannel)
	conversation := []any{"type", "channel", "conversationId", sandbox.DeploysChannel, "limit", 2}
	newest := call("read_conversation", conversation...)
	lacks(t, call("read_conversation", append(conversation, "before", field(newest, "next_cursor"))...), field(newest, "message_id"))
	message := []any{"threadId", sandbox.ThreadRootMessage, "text", "Hosted", "replyToMessageId", "", "clientMessageId", "four"}
	equal(t, "a repeated message", field(call("send_message", message...), "message_id"), field(call("send_message", message...), "message_id"))
	equal(t, "the tools called", len(called), 31)

	seen := s.tap.during(func() {
		ada.refused("create_task", inAcme.with("taskboardId", board, "title", "x", "parentTaskId", sandbox.LoginBugTask), "parentTaskId: ", "Nothing ran")
		ada.refused("update_note", inAcme.with("noteId", note, "blocks", []args{{"type": "paragraph"}}), "blocks: ")
		ada.refused("update_note", inAcme.with("noteId", note, "body", "x", "baseRevision", 3), "baseRevision: ")
		ada.refused("list_tasks", onEngineering.with("taskboardId", "another"), "taskboardId", "board_id", "disagree")
		ada.refused("list_tasks", onEngineering.with("statsu_id", "Done"), `Did you mean "status_id"`)
	})
	equal(t, "requests for refused arguments", len(seen), 0)

	coder := s.connectAgent(sandbox.Ada)
	contains(t, coder.call(executeRead, args{"workspaceSlug": "acme", "name": "list_tasks", "input": args{"taskboardId": board}}), sandbox.LoginBugTask)
	prompt, err := coder.session.GetPrompt(t.Context(), &mcp.GetPromptParams{
		Name: "triage_task", Arguments: map[string]string{"workspaceSlug": "acme", "taskId": "ENG-1"},
	})
	must(t, err)
	contains(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, `"ENG-1"`, `"acme"`)
}

// listedSchema is as much of a JSON Schema as OpenAI's strict form restricts.
type listedSchema struct {
	Type       string                   `json:"type"`
	Properties map[string]*listedSchema `json:"properties"`
	Items      *listedSchema            `json:"items"`
	Open       *bool                    `json:"additionalProperties"`
}

func inputOf(t *testing.T, tool *mcp.Tool) *listedSchema {
	encoded, err := json.Marshal(tool.InputSchema)
	must(t, err)
	return decode[*listedSchema](t, string(encoded))
}

func TestClientsInStrictMode(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{})
	ada, coder := s.connect(sandbox.Ada), s.connectAgent(sandbox.Ada)

	var check func(path string, s *listedSchema)
	check = func(path string, s *listedSchema) {
		if s.Type == "" || s.Type == "object" && (s.Properties == nil || s.Open == nil || *s.Open) || s.Type == "array" && s.Items == nil {
			t.Errorf("%s has no strict form: %+v", path, s)
		}
		for name, property := range s.Properties {
			check(path+"."+name, property)
		}
		if s.Items != nil {
			check(path+"[]", s.Items)
		}
	}
	for _, tool := range slices.Concat(slices.Collect(maps.Values(ada.tools)), slices.Collect(maps.Values(coder.tools))) {
		check(tool.Name, inputOf(t, tool))
	}

	padded := func(tool string, given args, placeholder any) args {
		all := args{}
		for name := range inputOf(t, ada.tools[tool]).Properties {
			all[name] = placeholder
		}
		maps.Copy(all, given)
		return all
	}
	want := ada.call("list_tasks", onEngineering)
	for _, placeholder := range []any{nil, "", " ", 0, false, []any{}, args{}, []any{""}, args{"id": nil}} {
		equal(t, "tasks with placeholders", ada.call("list_tasks", padded("list_tasks", onEngineering, placeholder)), want)
	}

	task := onEngineering.with("task_id", sandbox.LoginBugTask)
	ada.call("update_task", task.with("due_date", "2027-03-01", "clear", []string{"labels"}))
	updated := ada.call("update_task", padded("update_task", task.with("title", "Renamed"), nil))
	contains(t, updated, "2027-03-01", "Renamed")
	note := decode[resultPart](t, updated).Note
	contains(t, note, "null means unchanged", "due_date", "clear")
	lacks(t, note, "labels")
}

func TestATokenThatLacksAScopeIsToldToAskForMore(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{})
	token := s.agentToken(sandbox.Ada, "tools.read")
	for _, call := range []string{toolCall(1, executeWrite, executing("create_task", nil)), toolCall(1, "create_task", onEngineering.with("title", "x"))} {
		challenge := s.agentRPC(token, call).expect(t, http.StatusForbidden).Header.Get("WWW-Authenticate")
		contains(t, challenge, `error="insufficient_scope"`, `scope="tools.read tools.write"`, "resource_metadata=")
	}
	equal(t, "the challenge for another origin", s.agentRPC(token, ping, "Origin", "https://a.example").expect(t, http.StatusForbidden).Header.Get("WWW-Authenticate"), "")
}

func TestAnEndpointExplainsItselfInABrowser(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	for _, path := range []string{"/mcp", "/agent"} {
		page := s.get(path, "Accept", "text/html,application/xhtml+xml,*/*;q=0.8").expect(t, http.StatusUnauthorized)
		contains(t, page.Header.Get("Content-Type")+page.Header.Get("WWW-Authenticate"), "text/html", "resource_metadata=")
		contains(t, page.Body, "MCP server", s.URL+path, `href="/connections"`)
		contains(t, s.get(path, "Accept", "text/event-stream").expect(t, http.StatusUnauthorized).Body, `"jsonrpc"`)
	}
}

func TestWebMCPMarksWhatPostsToOtherPeople(t *testing.T) {
	t.Parallel()
	page := newStack(t, setup{Site: webMCPSite}).openWebMCPPage(sandbox.Ada, "/acme")
	consequential := map[string]bool{}
	for _, tool := range decode[struct {
		Tools []struct {
			Name  string          `json:"name"`
			Hints map[string]bool `json:"annotations"`
		} `json:"tools"`
	}](t, page.post("tools", "{}").Body).Tools {
		consequential[tool.Name] = tool.Hints["consequentialHint"]
	}
	for name, want := range map[string]bool{"send_message": true, "send_mail": true, "create_event": true, "create_note": false, "list_tasks": false} {
		equal(t, "consequentialHint of "+name, consequential[name], want)
	}
}
