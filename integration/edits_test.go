package integration

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// storedFile is a file as the sandbox holds it.
func (s *stack) storedFile(id string) sandbox.File {
	s.t.Helper()
	files := s.coline.View(sandbox.Acme, sandbox.Ada).Files()
	i := slices.IndexFunc(files, func(f sandbox.File) bool { return strings.HasSuffix(id, f.ID) })
	if i < 0 {
		s.t.Fatalf("there is no file %s", id)
	}
	return files[i]
}

func TestEditsInALargeWorkspace(t *testing.T) {
	t.Parallel()
	bothWays(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large}}, func(t *testing.T, s *stack) {
		ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
		t.Run("a doc keeps its formatting", func(t *testing.T) { editTheHandbook(t, s, ada) })
		t.Run("a rich note is not flattened", func(t *testing.T) { editARichNote(t, s, ada) })
		t.Run("unseen text is not overwritten", func(t *testing.T) { overwriteUnseenText(t, s, ada, ben) })
		t.Run("edits at once all count", func(t *testing.T) { appendAtOnce(t, s, ada, ben) })
		t.Run("a retry makes nothing twice", func(t *testing.T) { retryCreates(t, s) })
	})
}

func editTheHandbook(t *testing.T, s *stack, ada *assistant) {
	want := string(s.storedFile(sandbox.HandbookDoc).Content)
	hit := result[searchPage](ada, "search", inAcme.with("query", "Employee handbook")).Results[0]
	handbook := inAcme.with("doc_id", hit.ID)
	var reply string
	seen := s.tap.during(func() { reply = ada.call("edit_doc", handbook.with("append", `Dogs go in C:\pets\*.`)) })
	equal(t, "requests, and a short reply", []any{len(seen), len(reply) < 700}, []any{2, true})
	want = strings.TrimSuffix(want, "]}") + `,{"type":"paragraph","content":[{"type":"text","text":"Dogs go in C:\\pets\\*."}]}]}`

	// From the bold label into the plain text, by the link that the first edit gave.
	_, rest, _ := strings.Cut(s.storedFile(sandbox.HandbookDoc).Text, "Policy 7.1: ")
	word, _, _ := strings.Cut(rest, " ")
	contains(t, ada.call("edit_doc", inAcme.with("doc_id", decode[searchedItem](t, reply).URL, "old_text", "Policy 7.1: "+word, "new_text", "Policy 7.9: Always")),
		"Policy 7.9: Always", "Chapter 7")
	const label = `Policy 7.%d:","marks":[{"type":"bold"}]},{"type":"text","text":" %s`
	want = strings.Replace(want, fmt.Sprintf(label, 1, word), fmt.Sprintf(label, 9, "Always"), 1)

	equal(t, "writes", s.areaWrites(func() {
		ada.refused("edit_doc", handbook.with("old_text", "the sample page", "delete", true), "must match once")
		ada.refused("edit_doc", handbook.with("old_text", "Policy 7.1:", "new_text", "x"), "is not in the doc")
		ada.refused("edit_doc", handbook.with("old_text", "Policy 7.9:", "new_text", ""), "delete: true")
		ada.refused("edit_doc", handbook.with("old_text", "Policy 7.9:", "append", "x"), "append:")
		ada.refused("edit_doc", handbook, "old_text: is required")
		ada.refused("edit_doc", inAcme.with("doc_id", sandbox.MeetingNote, "append", "x"), "this is a note", "edit_note")
		ada.refused("update_note", inAcme.with("note_id", sandbox.HandbookDoc, "body", "x"), "this is a doc", "edit_doc")
	}), nil)
	equal(t, "all else is as it came", string(s.storedFile(sandbox.HandbookDoc).Content) == want, true)
}

func editARichNote(t *testing.T, s *stack, ada *assistant) {
	note := inAcme.with("note_id", sandbox.RichNote)
	contains(t, ada.call("fetch", args{"id": "note:acme:" + sandbox.RichNote}), "more than the text shows")
	ada.refused("edit_note", note.with("append", "x"), "more than plain text")
	ada.refused("update_note", note.with("body", "x"), "discard_formatting")
	ada.refused("update_note", note.with("clear", []string{"body"}), "discard_formatting")
	ada.call("update_note", note.with("title", "Desks", "body", s.storedFile(sandbox.RichNote).Text))
	equal(t, "the name and image", []any{s.storedFile(sandbox.RichNote).Name, s.storedFile(sandbox.RichNote).Rich}, []any{"Desks", true})
	ada.call("update_note", note.with("body", "x", "discard_formatting", true))
	equal(t, "the text", s.storedFile(sandbox.RichNote).Text, "x")
}

func overwriteUnseenText(t *testing.T, s *stack, ada, ben *assistant) {
	agent := s.areaUser(sandbox.Ada)
	text := "Agenda for the long meeting. " + strings.Repeat("We talk. ", 60)
	for _, kind := range []struct{ name, field string }{{"note", "body"}, {"doc", "content"}} {
		id := result[searchedItem](ben, "create_"+kind.name, inAcme.with("title", "Agenda", kind.field, text)).ID
		update, item := "update_"+kind.name, args{kind.name + "_id": id}
		contains(t, agent.run("list_"+kind.name+"s", args{"query": "Agenda for the long"}), text[:100])
		agent.fails(update, item.with(kind.field, text[:100]+" and more"), "not read all of it")

		agent.run("fetch", args{"id": id})
		ben.call("edit_"+kind.name, inAcme.with(kind.name+"_id", id, "append", "Ben's line"))
		fetchWhole(ada, id) // another client of hers has seen it, but this one has not
		agent.fails(update, item.with(kind.field, "Mine"), "has changed since you read it")
		equal(t, "the text", s.storedFile(id).Text, text+"\nBen's line")

		agent.run("fetch", args{"id": id})
		agent.run("edit_"+kind.name, item.with("old_text", "Ben's line", "delete", true))
		agent.run(update, item.with(kind.field, "Mine"))
		agent.run(update, item.with(kind.field, "Mine again"))
		equal(t, "the text", s.storedFile(id).Text, "Mine again")
	}
}

func appendAtOnce(t *testing.T, s *stack, people ...*assistant) {
	for _, kind := range []string{"note", "doc"} {
		id := result[searchedItem](people[0], "create_"+kind, inAcme.with("title", "Log")).ID
		lines := strings.Fields("a b c d e f g h")
		var group sync.WaitGroup
		for i, line := range lines {
			group.Go(func() { people[i%len(people)].call("edit_"+kind, inAcme.with(kind+"_id", id, "append", line)) })
		}
		group.Wait()
		equal(t, "the lines", slices.Sorted(strings.SplitSeq(s.storedFile(id).Text, "\n")), lines)
	}
}

func retryCreates(t *testing.T, s *stack) {
	ada := s.areaUser(sandbox.Ada)
	for name, input := range map[string]args{
		"create_doc": {"content": "Once"}, "create_note": {"body": "Once"}, "upload_file": {"name": "a.txt", "content": "Once"},
		"add_sheet_rows":     {"sheet_id": sandbox.BudgetSheet, "rows": []args{areaRow("Item", "Once"), areaRow("Item", "Tea")}},
		"start_code_session": {"repository_id": sandbox.WebRepository, "task": "Once"},
	} {
		input = input.with("client_request_id", "first")
		first := decode[searchedItem](t, ada.run(name, input))
		equal(t, name+" writes again", s.areaWrites(func() {
			equal(t, "the link", decode[searchedItem](t, ada.run(name, input, `"repeat":true`)).URL, first.URL)
		}), nil)
	}
	ada.fails("create_doc", args{"content": "Other", "client_request_id": "first"}, "already used for a different doc")

	lost := args{"body": "Lost", "client_request_id": "second"}
	ada.fails("create_note", lost.with("drive_id", "nowhere"), "DRIVE_NOT_FOUND")
	s.tap.on(http.MethodPost, "/notes", s.tap.cutAfterActing)
	defer s.tap.off()
	ada.fails("create_note", lost, "outcome is unknown")
	equal(t, "writes", s.areaWrites(func() { ada.fails("create_note", lost, "it was not repeated") }), nil)
}

func TestAHangUpKeepsTheLockUntilColineAnswers(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
	note := inAcme.with("note_id", sandbox.MeetingNote)
	arrived, proceed := make(chan struct{}), make(chan struct{})
	s.tap.on(http.MethodPut, sandbox.MeetingNote, func(w http.ResponseWriter, r *http.Request) {
		s.tap.off()
		close(arrived)
		<-proceed
		s.tap.next.ServeHTTP(w, r)
	})
	ctx, hangUp := context.WithCancel(t.Context())
	var calls sync.WaitGroup
	calls.Go(func() {
		_, _ = ada.session.CallTool(ctx, &mcp.CallToolParams{Name: "edit_note", Arguments: note.with("append", "Ada's")})
	})
	<-arrived
	hangUp()
	calls.Wait()

	calls.Go(func() { ben.call("edit_note", note.with("append", "Ben's")) })
	s.awaitLockWaiter()
	close(proceed)
	calls.Wait()
	equal(t, "both lines are there", strings.HasSuffix(s.storedFile(sandbox.MeetingNote).Text, "Ada's\nBen's"), true)

	// With no answer at all, Coline may still be at work, so the next edit must wait.
	s.tap.on(http.MethodPut, sandbox.MeetingNote, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	ada.refused("edit_note", note.with("append", "Lost"), "outcome is unknown")
	ctx, hangUp = context.WithCancel(t.Context())
	equal(t, "requests", len(s.tap.during(func() {
		calls.Go(func() {
			_, _ = ben.session.CallTool(ctx, &mcp.CallToolParams{Name: "edit_note", Arguments: note.with("append", "Early")})
		})
		s.awaitLockWaiter()
	})), 0)
	hangUp()
	calls.Wait()
}

func (s *stack) awaitLockWaiter() {
	s.t.Helper()
	valkey := valkeytest.Open(s.t, s.setup.Valkey)
	eventually(s.t, "a call waits for the lock", func() bool {
		client, err := valkey.Client(s.t.Context())
		must(s.t, err)
		for _, node := range client.Nodes() {
			if info, _ := node.Do(s.t.Context(), node.B().Info().Section("clients").Build()).ToString(); strings.Contains(info, "blocked_clients:1") {
				return true
			}
		}
		return false
	})
}

func TestUploadFile(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.areaUser(sandbox.Ada)
	file := args{"name": "dot.png", "content_base64": "AP8N\nCg=="}
	equal(t, "the bytes", s.areaWrites(func() { ada.run("upload_file", file, `"mime_type":"image/png","size_bytes":4`) })[1], "\x00\xff\r\n")
	ada.run("upload_file", args{"name": "large", "content": strings.Repeat("a", 3_000_000)}, `"mime_type":"text/plain","size_bytes":3000000`)
	equal(t, "writes", s.areaWrites(func() {
		ada.fails("upload_file", file.with("content", "text"), "either content or content_base64")
		ada.fails("upload_file", file.with("content_base64", "data:image/png;base64,AP8N"), "content_base64:")
		ada.fails("upload_file", file.with("mime_type", "picture"), "mime_type:")
		ada.fails("upload_file", file.with("parent_id", "nowhere"), "404")
	}), nil)
	s.tap.on(http.MethodPost, "/uploads/part", s.tap.cutAfterActing)
	ada.fails("upload_file", file.with("client_request_id", "dot"), "Nothing was changed")
	s.tap.off()
	lacks(t, ada.run("upload_file", file.with("client_request_id", "dot")), "repeat")
}

func TestAReplyTakesWhatReadingGave(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	link := result[searchedItem](ada, "read_mail_thread", onRenewalMail).URL
	reply := inAcme.with("thread_id", link, "body", "Yes.")
	contains(t, ada.call("reply_to_mail", reply), `"to":["`+sandbox.Customer+`"]`, "Re: Contract renewal")
	contains(t, ada.call("send_mail", mailToCustomer.with("to", []string{"Lee [Sales, EU] <lee@example.org>", `"Wu, Kim" <kim@example.org>`}, "cc", []string{sandbox.Ben})),
		`"to":["lee@example.org","kim@example.org"],"cc":["`+sandbox.Ben+`"]`)
	ada.refused("reply_to_mail", reply.with("account_id", sandbox.SupportMailbox), "another account")
	ada.refused("reply_to_mail", reply.with("thread_id", sandbox.RenewalThread), "account_id: is required")

	lastMessage := func(direction, from string) {
		s.areaReplies(sandbox.RenewalThread, fmt.Sprintf(`{"thread":{"id":"t","messages":[{"direction":%q,"from":{"email":%q},`+
			`"to":[{"email":"FOUNDERS@example.com"},{"email":"lee@example.org"}],"cc":[{"email":"kim@example.org"},{"email":%q},{"email":"lee@example.org"}]}]}}`,
			direction, from, sandbox.Ada))
	}
	lastMessage("received", sandbox.Customer)
	toAll := reply.with("reply_all", true, "client_request_id", "all")
	const everyone = `"to":["` + sandbox.Customer + `","lee@example.org"],"cc":["kim@example.org"]`
	contains(t, ada.call("reply_to_mail", toAll), everyone)
	lacks(t, ada.call("reply_to_mail", reply), "lee@", "kim@")
	lastMessage("sent", sandbox.Ada)
	contains(t, ada.call("reply_to_mail", toAll), `"repeat":true`, everyone)
	contains(t, ada.call("reply_to_mail", reply.with("reply_all", true, "bcc", "kim@example.org")), `"to":["lee@example.org"],"bcc":["kim@example.org"]`)
	lastMessage("received", "a@example.org, b@example.org")
	ada.refused("reply_to_mail", reply, "unusable address")
}

func TestAShortDescriptionIsNotOverwrittenUnseen(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, adasOtherClient := s.connect(sandbox.Ada), s.connect(sandbox.Ada)
	for kind, item := range map[string]args{
		"task":  inAcme.with("board_id", sandbox.EngineeringBoard, "task_id", sandbox.LoginBugTask),
		"event": inAcme.with("event_id", sandbox.DentistEvent),
	} {
		ada.call("get_"+kind, item)
		adasOtherClient.call("update_"+kind, item.with("description", "A newer line"))
		ada.refused("update_"+kind, item.with("description", "Mine"), "has changed since you read it", "A newer line")
		ada.call("update_"+kind, item.with("description", "A newer line, and mine"))
		contains(t, ada.call("update_"+kind, item.with("description", "Mine")), "Mine")
	}
}

func TestAStaleDescriptionIsRefusedWhereverItWasRead(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Replicas: 2})
	ben, task := s.connect(sandbox.Ben), onEngineering.with("task_id", sandbox.LoginBugTask)
	for _, c := range []struct {
		writer       int
		newer, doubt string
	}{
		{1, "Ben's finding", "text that you have not seen"},
		{1, strings.Repeat("Ben's log. ", 300), "not read all of it"},
		{0, strings.Repeat("Ben's log. ", 300), "has changed since you read it"},
	} {
		token := s.signIn(sandbox.Ada)
		adaAt := func(replica int, tool string, arguments args) string {
			return s.replicas[replica].rpc(token, toolCall(1, tool, arguments)).expect(t, http.StatusOK).Body
		}
		ben.call("get_task", task)
		ben.call("update_task", task.with("description", "Short"))
		contains(t, adaAt(0, "get_task", task), "Short")
		ben.call("update_task", task.with("description", c.newer))
		equal(t, "writes", s.areaWrites(func() { contains(t, adaAt(c.writer, "update_task", task.with("description", "Mine")), c.doubt) }), nil)
		adaAt(0, "get_task", task)
		lacks(t, adaAt(c.writer, "update_task", task.with("description", "Mine")), "isError")
	}
}
