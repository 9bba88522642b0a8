package integration

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

var (
	unseenMarkup = regexp.MustCompile(`(?s)<head>.*</head>|<details>.*?</details>|</?(bdi|a|strong|time)\b[^>]*>`)
	markup       = regexp.MustCompile(`<[^>]*>`)
)

// wordsOn is what a person reads on a page without unfolding anything.
func wordsOn(page reply) string {
	return strings.Join(strings.Fields(html.UnescapeString(markup.ReplaceAllString(unseenMarkup.ReplaceAllString(page.Body, ""), " "))), " ")
}

func TestTheApprovalPageNamesTheItemAndTheChange(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Settings: publishedDescription(t) + "allow_writes *\n}\npolicy {\n" +
		"require_approval tasks.* calendar.* messages.* mail.* docs.* notes.* sheets.* drive.* code.*\n}"})
	ada, person := s.connectAgent(sandbox.Ada), newBrowser(t)
	person.openApproval(s.URL+"/connections", sandbox.Ada)
	id := regexp.MustCompile(`\b[a-z]{2,6}_[0-9a-f]{8,}`)
	for i, c := range []struct {
		tool  string
		input args
		says  []string
	}{
		{"delete_task", policyTask, []string{"Delete the task ENG-1 “", "Board Engineering", "Workspace Acme", "cannot be undone"}},
		{"update_task", args{"task_id": "col-42", "status_id": "done", "clear": []string{"labels"}}, []string{"Change the task COL-42", "Status Now In", "Labels Now", "Removed"}},
		{"update_tasks", args{"task_ids": []string{"COL-42", sandbox.AnnouncementTask}, "priority": "low"}, []string{"Task COL-42", "announcement", "Priority Low"}},
		{"add_task_relation", args{"task_id": "COL-42", "type": "blocks", "related_task_id": sandbox.AnnouncementTask}, []string{"Other task", "announcement"}},
		{"update_event", args{"event_id": sandbox.DesignReviewEvent, "cancel": true}, []string{"Cancel the event “Design review”", "for everyone"}},
		{"update_event", args{"event_id": sandbox.StandupEvent, "start": "2030-02-04T10:00", "series": true}, []string{"Repeats: Weekly", "After this Mon 4 Feb 2030, 10:00", "every occurrence Yes"}},
		{"send_message", args{"conversation_id": sandbox.GeneralChannel, "text": "Hello all"}, []string{"Post a message in #general", "Text Hello all"}},
		{"send_message", args{"conversation_id": sandbox.Ben, "text": "Hi"}, []string{"Post a message in your DM with Ben"}},
		{"pin_message", args{"message_id": sandbox.ThreadRootMessage}, []string{"Pin a message in #", "Message “"}},
		{"reply_to_mail", args{"account_id": sandbox.AdaMailbox, "thread_id": sandbox.RenewalThread, "body": "Agreed"}, []string{"Reply to the mail “", sandbox.Customer, "Mailbox " + sandbox.Ada}},
		{"edit_doc", args{"doc_id": sandbox.LaunchPlanDoc, "old_text": "May", "new_text": "June"}, []string{"Edit the doc “Launch plan”", "Find this text May Replace it with June"}},
		{"edit_note", args{"note_id": sandbox.MeetingNote, "append": "One more"}, []string{"Edit the note “", "Add at the end One more"}},
		{"add_sheet_rows", args{"sheet_id": sandbox.BudgetSheet, "rows": []args{{"cells": []args{{"column": "Item", "value": "Tea"}}}}}, []string{"udget", "Item: Tea"}},
		{"upload_file", args{"name": "a.bin", "content_base64": "AAAAAAAA"}, []string{"Upload the file “a.bin”", "About 6 bytes"}},
		{"start_code_session", args{"repository_id": sandbox.WebRepository, "task": "Fix it"}, []string{"web", "What to do Fix it"}},
		{"get_task", policyTask, []string{"Task ENG-1", "Nothing is changed"}},
		{"delete_note", args{"note_id": "file_000000000000"}, []string{"Not found file_000000000000 could not be read as you"}},
	} {
		executor := executeWrite
		if c.tool == "get_task" {
			executor = executeRead
		}
		asked := askApproval(ada, executor, executing(c.tool, c.input))
		var page reply
		equal(t, "writes for a look", len(s.tap.during(func() { page = person.open(asked.URL) }).withMethod(http.MethodPost)), 0)
		contains(t, wordsOn(page), c.says...)
		if found := id.FindString(wordsOn(page)); found != "" && c.tool != "delete_note" {
			t.Errorf("the page for %s shows the id %s: %s", c.tool, found, wordsOn(page))
		}
		if i == 0 {
			contains(t, wordsOn(person.press(person.press(page, "Deny"), sandbox.Ada)), "Denied", c.says[0])
		}
	}
	contains(t, wordsOn(person.open(askApproval(ada, executeWrite, batchDeleting(sandbox.LoginBugTask)).URL)), "Board Engineering", sandbox.LoginBugTask)
	contains(t, wordsOn(person.open(askApproval(ada, executeWrite, deletingContact).URL)), "Its makers describe it as", "email "+sandbox.Customer)
	lacks(t, s.log(), "Design review", "Hello all")
}

func TestConsentSaysWhatTheRulesAllow(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: `policy {
		hide mail.* delete_task
		require_approval messages.send
		for client cursor:// {
			read_only
		}
		for client agenda.example {
			allow calendar.*
		}
		for person ada@example.com {
			hide tasks.*
		}
	}`})
	consent := func(redirect, scope string) string {
		return wordsOn(newBrowser(t).open(s.URL + "/authorize?response_type=code&code_challenge_method=S256&code_challenge=" +
			strings.Repeat("a", 43) + "&client_id=" + s.register(redirect) + "&scope=" + scope))
	}
	general := consent("https://assistant.example/cb", "")
	contains(t, general, "Read, create and change tasks", "post as you if you approve each time", "Read, create and edit docs", "Read only")
	lacks(t, general, "Mail", "delete", "All tools")

	reading := consent("cursor://cb/", "mail.read+tools.write")
	contains(t, reading, "Read tasks", "All tools Read through")
	lacks(t, reading, "post as you", "create", "make changes", "Read only")

	agenda := consent("https://agenda.example/cb", "mail.read+tools.write")
	contains(t, agenda, "See, schedule, change, answer and delete events")
	lacks(t, agenda, "Tasks", "Messages", "All tools")
}

func TestThePersonsChoiceOfReadOnlyHoldsOnEveryReplica(t *testing.T) {
	t.Parallel()
	s := catalogStack(t, setup{Replicas: 2})
	token, person := s.signIn(sandbox.Ada, "scope", "mail.read tools.write"), newBrowser(t)
	creating := onEngineering.with("title", "A secret title")
	const listing = `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`
	page := person.press(person.openApproval(s.URL+"/connections", sandbox.Ada), "Make read only")
	contains(t, wordsOn(page), "can now only read")
	equal(t, "writes", len(s.tap.during(func() {
		for _, r := range s.replicas {
			listed := r.rpc(token, listing).Body + r.agentRPC(token, listing).Body
			contains(t, listed, `"name":"get_task"`)
			lacks(t, listed, `"name":"create_task"`, `"name":"`+executeWrite)
			for _, refused := range []reply{r.rpc(token, toolCall(1, "create_task", creating)), r.agentRPC(token, toolCall(1, executeWrite, executing("create_task", creating)))} {
				contains(t, refused.expect(t, http.StatusOK).Body, `"isError":true`, "/connections")
				equal(t, "a call for more scope", refused.Header.Get("WWW-Authenticate"), "")
			}
			contains(t, r.rpc(token, toolCall(1, "get_task", policyTask)).Body, "ENG-1")
		}
	}).withMethod(http.MethodPost)), 0)

	person.press(page, "Allow changes")
	contains(t, s.replicas[1].rpc(token, listing).Body, `"name":"create_task"`)
	link := regexp.MustCompile(`"url":"([^"]+)"`).FindStringSubmatch(s.replicas[1].rpc(token, toolCall(1, "create_task", creating)).Body)[1]
	page = person.open(s.URL + "/connections")
	contains(t, wordsOn(page), "Latest changes Created a task in acme, just now")
	contains(t, page.Body, `href="`+link+`"`)
}

func TestDecisionsAreAudited(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: "policy {\nrequire_approval delete_task\n}"})
	ada, person := s.connect(sandbox.Ada), newBrowser(t)
	person.press(person.press(person.openApproval(askApproval(ada, "delete_task", policyTask).URL, sandbox.Ada), "Approve"), "Deny")
	asked := askApproval(ada, "delete_task", policyTask)
	decideApproval(t, asked, "Approve")
	person = newBrowser(t)
	person.press(person.press(person.openApproval(s.URL+"/connections", sandbox.Ada), "Make read only"), "Disconnect")

	lines := strings.Split(s.log(), "\n")
	task := []string{`"tool":"delete_task"`, `"workspace":"acme"`, `"area":"tasks"`, `"action":"delete"`, `"items":["` + sandbox.LoginBugTask}
	for _, parts := range [][]string{
		{`"msg":"sign-in"`, `"client_name":"Go SDK"`, `"outcome":"ok"`},
		append([]string{`"msg":"approval"`, `"client_name":"Go SDK"`, `"outcome":"approved"`}, task...),
		append([]string{`"msg":"approval"`, `"client_name":"Go SDK"`, `"outcome":"denied"`}, task...),
		append([]string{`"msg":"approval"`, `"reason":"its app was disconnected"`}, task...),
		{`"msg":"scope change"`, `"reason":"read only"`},
		{`"msg":"disconnect"`, `"client_name":"Go SDK"`, `"reason":"the person disconnected it"`},
	} {
		parts = append(parts, `.audit"`, `"request_id":"`, `"client_ip":"127.0.0.1"`, `"person":"`+sandbox.AdaID, `"client":"cgw_client_`, `"interface":"oauth"`)
		if !slices.ContainsFunc(lines, func(line string) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
		}) {
			t.Errorf("no line has all of %v", parts)
		}
	}
	lacks(t, s.log(), asked.ID)
}
