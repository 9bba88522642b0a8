package integration

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// hugeWalk uses tools on the huge workspace, and notes which.
type hugeWalk struct {
	*stack
	t          *testing.T
	view       sandbox.View
	mcp, agent *typeScriptClient
	used       map[string]bool
}

func TestEveryToolIsRightAndWholeOnAHugeWorkspace(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{Size: sandbox.Huge}})
	s.tap.stopRecording()
	w := &hugeWalk{
		stack: s, t: t, view: s.coline.View(sandbox.Acme, sandbox.Ada), used: map[string]bool{},
		mcp: s.connectTypeScript(t, "/mcp"), agent: s.connectTypeScript(t, "/agent"),
	}
	for _, area := range []struct {
		name string
		walk func()
	}{
		{"directories", w.directories}, {"catch up", w.catchUp}, {"tasks", w.tasks}, {"calendar", w.calendar}, {"messages", w.messages},
		{"docs and notes", w.docsAndNotes}, {"files", w.files}, {"mail", w.mail}, {"code", w.code},
	} {
		t.Run(area.name, func(t *testing.T) { w.t = t; area.walk() })
	}
	w.t = t
	for _, plain := range plainUses {
		plain.answerInColinesPlace(s)
		contains(t, w.call(plain.tool, plain.input), plain.want...)
		s.tap.off()
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(areaTools())), w.mcp.tools, w.agent.tools) {
		if !w.used[name] {
			t.Errorf("the tool %s has no case here", name)
		}
	}
}

// call makes one call: at /mcp if the tool is there, and otherwise through the catalog.
func (w *hugeWalk) call(tool string, input args) string {
	w.t.Helper()
	w.used[tool] = true
	before := w.coline.Usage(sandbox.Ada).Reads
	client, defined := w.mcp, areaTools()[tool]
	switch {
	case defined == nil:
		client, input = w.agent, input.with("workspace", sandbox.Acme)
	case !slices.Contains(w.mcp.tools, tool):
		client, tool, input = w.agent, areaExecutor(tool), executing(tool, input)
		w.used[tool] = true
	case defined.Input.Properties["workspace"] != nil:
		input = input.with("workspace", sandbox.Acme)
	}
	text := client.call(w.t, tool, input)
	if reads := w.coline.Usage(sandbox.Ada).Reads - before; reads > 50 {
		w.t.Errorf("%s made %d reads", tool, reads)
	}
	return text
}

// pages follows the cursor to its end. No page before the last may claim to be complete, and the last may not deny it.
func (w *hugeWalk) pages(tool string, pairs ...any) (pages []string) {
	w.t.Helper()
	for input := (args{}).with(pairs...); len(pages) < 100; {
		pages = append(pages, w.call(tool, input))
		part := decode[resultPart](w.t, pages[len(pages)-1])
		if isLast := part.NextCursor == ""; part.Complete != nil && *part.Complete != isLast {
			w.t.Errorf("page %d of %s has complete %v, the cursor %q and the note %q", len(pages), tool, *part.Complete, part.NextCursor, part.Note)
		}
		if input["cursor"] = part.NextCursor; part.NextCursor == "" {
			return pages
		}
	}
	w.t.Fatalf("the pages of %s do not end", tool)
	return nil
}

// gives checks that a tool's pages hold want, and returns them.
func (w *hugeWalk) gives(want, tool string, pairs ...any) string {
	w.t.Helper()
	text := strings.Join(w.pages(tool, pairs...), "\n")
	if !strings.Contains(text, want) {
		w.t.Errorf("%s does not give %q: %.1000s", tool, want, text)
	}
	return text
}

// lists checks that the values of a field, over all pages, are exactly those wanted.
func (w *hugeWalk) lists(field string, want []string, tool string, pairs ...any) {
	w.t.Helper()
	got := valuesOf(field, strings.Join(w.pages(tool, pairs...), "\n"))
	slices.Sort(got)
	if slices.Sort(want); len(want) == 0 || !slices.Equal(got, want) {
		w.t.Errorf("%s gives %d of %s for %d:\n%.600s\n%.600s", tool, len(got), field, len(want), fmt.Sprint(got), fmt.Sprint(want))
	}
}

// spells checks that the pieces of a long text make the whole.
func (w *hugeWalk) spells(field, want, tool string, pairs ...any) {
	w.t.Helper()
	var got strings.Builder
	for _, piece := range valuesOf(field, strings.Join(w.pages(tool, pairs...), "\n")) {
		got.WriteString(decode[string](w.t, `"`+piece+`"`))
	}
	if !strings.Contains(got.String(), want) {
		w.t.Errorf("the %d bytes of %s from %s do not hold the %d that are stored", got.Len(), field, tool, len(want))
	}
}

// changes is gives, for a tool that must write at Coline.
func (w *hugeWalk) changes(want, tool string, pairs ...any) string {
	w.t.Helper()
	before := w.coline.Usage(sandbox.Ada).Writes
	text := w.gives(want, tool, pairs...)
	if w.coline.Usage(sandbox.Ada).Writes == before {
		w.t.Errorf("%s wrote nothing", tool)
	}
	return text
}

func valuesOf(field, text string) (values []string) {
	for _, match := range regexp.MustCompile(`"`+field+`":"((?:[^"\\]|\\.)*)"`).FindAllStringSubmatch(text, -1) {
		values = append(values, match[1])
	}
	return values
}

// pluck gives the value of each item that is wanted.
func pluck[T any](items []T, value func(T) (string, bool)) (values []string) {
	for _, item := range items {
		if v, wanted := value(item); wanted {
			values = append(values, v)
		}
	}
	return values
}

func (w *hugeWalk) directories() {
	w.gives(sandbox.Ada, "get_profile")
	w.lists("slug", []string{sandbox.Acme, sandbox.SideProject}, "list_workspaces")
	w.lists("email", pluck(w.view.Members(), func(m sandbox.Member) (string, bool) { return m.Email, strings.HasPrefix(m.Name, "Søren") }),
		"find_people", "query", "Søren")
	w.lists("board_id", pluck(w.view.Boards(), func(b sandbox.Board) (string, bool) { return b.ID, true }), "list_boards")
	w.gives("upload_file", "search_tools", "query", "upload a file")
	w.gives("content_base64", "get_tool_schema", "name", "upload_file")
}

func (w *hugeWalk) catchUp() {
	since, got := time.Now().Add(-time.Hour), missed{Channels: map[string]int{}}
	for _, page := range w.pages("catch_up", "since", since) {
		got.add(decode[missedPage](w.t, page))
	}
	got.sorted().check(w.t, missedByAda(w.stack, since))
}

func (w *hugeWalk) tasks() {
	all := w.view.Tasks()
	far, long := taskWithID(w.stack, sandbox.FarTask), taskWithID(w.stack, sandbox.LongTask)
	w.lists("task_id", []string{far.ID}, "find_task", "reference", "lighthouse certificate")
	w.lists("task_id", pluck(all, func(t sandbox.Task) (string, bool) { return t.ID, isAdas(t) && !t.Completed }), "list_my_tasks", "limit", 1000)
	boards := w.view.Boards()
	pastTheCap := boards[slices.IndexFunc(boards, func(b sandbox.Board) bool { return b.Tasks > 150 && b.Tasks < 220 })]
	w.lists("task_id", pluck(all, func(t sandbox.Task) (string, bool) { return t.ID, t.BoardID == pastTheCap.ID }), "list_tasks", "board_id", pastTheCap.Name)
	w.spells("description", long.Description, "get_task", "task_id", long.Key)
	hit := valuesOf("id", w.gives(long.ID, "search", "query", long.Title))[0]
	w.spells("text", long.Description, "fetch", "id", hit)

	created := w.changes(sandbox.MemberEmail(5000), "create_task", "board_id", pastTheCap.Prefix, "title", "Größe", "assignee_emails", []string{sandbox.MemberEmail(5000)})
	id, key := valuesOf("task_id", created)[0], valuesOf("identifier", created)[0]
	w.changes("équipe", "update_task", "task_id", long.Key, "add_labels", []string{"équipe"})
	w.changes(`"complete":true`, "update_tasks", "task_ids", []string{key, far.Key}, "status_id", "done")
	equal(w.t, "the stored tasks", []bool{
		taskWithID(w.stack, id).Completed, taskWithID(w.stack, far.ID).Completed, taskWithID(w.stack, long.ID).Description == long.Description,
	}, []bool{true, true, true})
	w.changes(far.ID, "add_task_relation", "task_id", key, "type", "blocks", "related_task_id", far.Key)
	relation := valuesOf("relation_id", w.gives(far.ID, "list_task_relations", "task_id", key))[0]
	w.changes(id, "remove_task_relation", "task_id", key, "relation_id", relation)
	lacks(w.t, w.call("list_task_relations", args{"task_id": key}), relation)
	w.changes(`"deleted":true`, "delete_task", "task_id", key)
	equal(w.t, "tasks left", len(w.view.Tasks()), len(all))
}

func (w *hugeWalk) calendar() {
	from := time.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 15)
	to := from.AddDate(0, 0, 12)
	w.lists("event_id", pluck(w.view.Events(from, to), func(e sandbox.Event) (string, bool) { return e.ID, isOnAdasCalendar(e) }),
		"list_events", "start", from, "end", to, "time_zone", "UTC", "limit", 500)
	w.gives(sandbox.Chloe, "get_event", "event_id", sandbox.DesignReviewEvent)

	found := decode[foundTime](w.t, w.call("find_time", args{"duration_minutes": 30, "start": from, "end": to, "time_zone": calendarNewYork, "attendees": []string{sandbox.Ben}}))
	for _, slot := range found.Slots {
		equal(w.t, "events in a free slot", pluck(w.view.Events(slot.Start, slot.FreeUntil), func(e sandbox.Event) (string, bool) {
			ben := e.Responses[sandbox.Ben]
			return e.ID, !e.Canceled && (isOnAdasCalendar(e) && e.Response != "declined" || ben != "" && ben != "declined")
		}), nil)
	}
	start := found.Slots[0].Start
	end := start.Add(30 * time.Minute)
	id := valuesOf("event_id", w.changes(sandbox.Ben, "create_event", "title", "Größe", "start", start, "end", end, "time_zone", calendarNewYork, "attendees", []string{sandbox.Ben}))[0]
	stored := func() []string {
		return pluck(w.view.Events(start, end), func(e sandbox.Event) (string, bool) { return e.Title, e.ID == id })
	}
	w.changes("Maße", "update_event", "event_id", id, "title", "Maße")
	equal(w.t, "the stored event", stored(), []string{"Maße"})
	w.changes(`"deleted":true`, "delete_event", "event_id", id)
	equal(w.t, "the deleted event", stored(), nil)
	w.changes(`"my_response":"accepted"`, "respond_to_event", "event_id", sandbox.DesignReviewEvent, "response", "accepted")
}

func (w *hugeWalk) messagesIn(id string) []sandbox.Message {
	all := w.view.Conversations()
	return all[slices.IndexFunc(all, func(c sandbox.Conversation) bool { return c.ID == id })].Messages
}

func (w *hugeWalk) messages() {
	w.lists("conversation_id", pluck(w.view.Conversations(), func(c sandbox.Conversation) (string, bool) { return c.ID, true }), "list_conversations", "limit", 500)
	wordy := w.messagesIn(sandbox.WordyChannel)
	w.lists("message_id", pluck(wordy, func(m sandbox.Message) (string, bool) { return m.ID, true }), "read_conversation", "conversation_id", "#transcripts")
	w.gives(`"truncated":true`, "read_conversation", "conversation_id", "#transcripts")
	w.spells("text", wordy[0].Text, "read_conversation", "thread_id", wordy[0].ID)

	id := valuesOf("message_id", w.changes(sandbox.MemberEmail(4999), "send_message", "conversation_id", "#general", "text", "Hello @"+sandbox.MemberEmail(4999)))[0]
	stored := func() []string {
		return pluck(w.messagesIn(sandbox.GeneralChannel), func(m sandbox.Message) (string, bool) { return m.Text, m.ID == id })
	}
	w.changes(id, "edit_message", "message_id", id, "text", "Größe")
	equal(w.t, "the stored message", stored(), []string{"Größe"})
	w.changes("🚀", "add_reaction", "message_id", id, "emoji", "🚀")
	w.changes("🚀", "remove_reaction", "message_id", id, "emoji", "🚀")
	w.changes(`"pinned":true`, "pin_message", "message_id", id)
	w.changes(`"pinned":false`, "unpin_message", "message_id", id)
	w.changes(`"deleted":true`, "delete_message", "message_id", id, "with_replies", true)
	equal(w.t, "the deleted message", stored(), nil)
}

// fileIDs gives those of one type, or all for "".
func (w *hugeWalk) fileIDs(fileType string) []string {
	return pluck(w.view.Files(), func(f sandbox.File) (string, bool) { return f.ID, fileType == "" || f.Type == fileType })
}

func (w *hugeWalk) docsAndNotes() {
	handbook := w.storedFile(sandbox.HandbookDoc).Text
	w.spells("text", handbook, "read_doc", "doc_id", sandbox.HandbookDoc)
	w.changes("Dogs", "edit_doc", "doc_id", sandbox.HandbookDoc, "append", "Dogs are welcome.")
	equal(w.t, "the handbook has one more line", w.storedFile(sandbox.HandbookDoc).Text == handbook+"\nDogs are welcome.", true)

	long := strings.Repeat("請求書のテンプレートを更新してください。", 4000)
	for _, c := range []struct{ kind, field, fileType string }{{"doc", "content", "doc"}, {"note", "body", ".note"}} {
		kind, field, before := c.kind, c.field, w.fileIDs(c.fileType)
		w.lists(kind+"_id", before, "list_"+kind+"s", "limit", 50)
		id := valuesOf(kind+"_id", w.changes("Größe", "create_"+kind, "title", "Größe", field, "Draft"))[0]
		w.changes(id, "update_"+kind, kind+"_id", id, field, long)
		w.changes("Ende", "edit_"+kind, kind+"_id", id, "append", "Ende")
		equal(w.t, "the stored "+kind, strings.Fields(w.storedFile(id).Text), []string{long, "Ende"})
		w.changes(`"deleted":true`, "delete_"+kind, kind+"_id", id)
		equal(w.t, kind+"s left", len(w.fileIDs(c.fileType)), len(before))
	}
}

func (w *hugeWalk) files() {
	drive := valuesOf("drive_id", w.gives(`"default":true`, "list_drives"))[0]
	w.lists("file_id", w.fileIDs(""), "list_files", "drive_id", drive, "limit", 50)
	id := valuesOf("file_id", w.changes("Größe.txt", "upload_file", "name", "Größe.txt", "content", "Five"))[0]
	w.gives(`"size_bytes":4`, "get_file", "file_id", id)
	w.changes("Maße.txt", "update_file", "file_id", id, "name", "Maße.txt")
	equal(w.t, "the stored name", w.storedFile(id).Name, "Maße.txt")
	w.changes(id, "trash_file", "file_id", id)
	equal(w.t, "the file is still there", slices.Contains(w.fileIDs(""), id), false)

	w.lists("sheet_id", w.fileIDs("sheet"), "list_sheets")
	w.changes("row_id", "add_sheet_rows", "sheet_id", sandbox.BudgetSheet, "rows", []args{areaRow("Item", "Thé", "Cost", "5")})
	w.gives("Thé", "read_sheet", "sheet_id", sandbox.BudgetSheet)
}

// mail and code are of the same size in every workspace.
func (w *hugeWalk) mail() {
	thread := []any{"account_id", sandbox.AdaMailbox, "thread_id", sandbox.RenewalThread}
	contains(w.t, w.gives(sandbox.AdaMailbox, "list_mailboxes"), sandbox.SupportMailbox, sandbox.AdaAlias)
	w.gives(sandbox.RenewalThread, "search_mail", "query", "renew")
	w.gives(sandbox.Customer, "read_mail_thread", thread...)
	w.changes(sandbox.RenewalThread, "organize_mail_thread", append(thread, "action", "star")...)
	w.lists("thread_id", []string{sandbox.RenewalThread, sandbox.InvoiceThread}, "list_mail_threads", "filter", "starred")
	long := strings.Repeat("請求書。", 20_000)
	w.changes("send_id", "reply_to_mail", append(thread, "body", long)...)
	id := valuesOf("send_id", w.changes("send_id", "send_mail", "account_id", sandbox.AdaMailbox, "to", sandbox.Customer, "subject", "Größe", "body", long))[0]
	w.gives(id, "get_mail_send_status", "send_id", id)
	equal(w.t, "mail in the Outbox", w.coline.OutboxSize(sandbox.Ada), 2)
}

func (w *hugeWalk) code() {
	w.lists("repository_id", []string{sandbox.WebRepository, sandbox.BillingRepository}, "list_repositories")
	w.gives("src/auth/session.ts", "search_code", "query", "redirectToLogin")
	id := valuesOf("session_id", w.changes("queued", "start_code_session", "repository_id", sandbox.WebRepository, "task", "Fix the loop"))[0]
	w.gives("Fix the loop", "get_code_session", "session_id", id)
	w.gives(id, "list_code_sessions")
	w.changes(id, "stop_code_session", "session_id", id)
}
