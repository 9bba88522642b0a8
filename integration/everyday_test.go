package integration

import (
	"slices"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// The gateway's default limits for a minute. Coline's are a little higher.
const defaultReads, defaultWrites = 180, 36

// everyday is Ada at work in a large workspace.
type everyday struct {
	*stack
	t        *testing.T
	client   *typeScriptClient
	requests int
}

func (e *everyday) call(tool string, pairs ...any) string {
	e.t.Helper()
	return e.client.call(e.t, tool, inAcme.with(pairs...))
}

// ask is a request that takes one call, whose result must hold want.
func (e *everyday) ask(want, tool string, pairs ...any) string {
	e.t.Helper()
	e.requests++
	text := e.call(tool, pairs...)
	contains(e.t, text, want)
	return text
}

func TestThirtyEverydayRequestsFitOneMinutesQuota(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Limits: "# the defaults", Sandbox: sandbox.Options{Size: sandbox.Large, ReadLimit: 200, WriteLimit: 40}})
	e := &everyday{stack: s, t: t, client: s.connectTypeScript(t, "/mcp")}
	// The sum is checked, so that a minute's end in the middle of the test hides nothing.
	s.costing("thirty requests", defaultReads, defaultWrites, func() {
		e.whatDidIMiss()
		e.whatIsOnMyPlate()
		e.closeFifteen()
		e.meetBen()
		e.addToTheHandbook()
		e.smallRequests()
	})
	equal(t, "requests", e.requests, 30)
	equal(t, "refusals by Coline", s.coline.Usage(sandbox.Ada).Refused, 0)
}

// whatDidIMiss comes first, when the gateway remembers nothing.
func (e *everyday) whatDidIMiss() {
	since, got := time.Now().Add(-30*time.Minute), missed{Channels: map[string]int{}}
	got.add(decode[missedPage](e.t, e.ask(`"complete":true`, "catch_up", "since", since)))
	got.sorted().check(e.t, missedByAda(e.stack, since))
}

func (e *everyday) whatIsOnMyPlate() {
	mine := decode[taskList](e.t, e.ask(`"complete":true`, "list_my_tasks"))
	sameTasks(e.t, "my open tasks", mine.Tasks, tasksWhere(e.stack, func(t sandbox.Task) bool { return isAdas(t) && !t.Completed }))
}

func (e *everyday) closeFifteen() {
	var keys []string
	for _, board := range e.coline.View(sandbox.Acme, sandbox.Ada).Boards()[10:13] {
		open := tasksWhere(e.stack, func(t sandbox.Task) bool { return t.BoardID == board.ID && !t.Completed })
		keys = append(keys, sortedIDs(open[len(open)-5:], func(t sandbox.Task) string { return t.Key })...)
	}
	before := len(e.coline.Changes())
	e.ask(`"complete":true`, "update_tasks", "task_ids", keys, "status_id", "done")
	equal(e.t, "closed", len(tasksWhere(e.stack, func(t sandbox.Task) bool { return t.Completed && slices.Contains(keys, t.Key) })), 15)
	equal(e.t, "changes", len(e.coline.Changes())-before, 15)
}

func (e *everyday) meetBen() {
	withBen := []string{sandbox.Ben}
	slot := decode[foundTime](e.t, e.ask("private events", "find_time",
		"duration_minutes", 30, "start", today(2), "end", today(8), "time_zone", calendarNewYork, "attendees", withBen)).Slots[0]
	end := slot.Start.Add(30 * time.Minute)
	e.call("create_event", "title", "Ada and Ben", "start", slot.Start, "end", end, "time_zone", calendarNewYork, "attendees", withBen)
	var taken []string
	for _, event := range e.coline.View(sandbox.Acme, sandbox.Ada).Events(slot.Start, end) {
		ben := event.Responses[sandbox.Ben]
		if !event.Canceled && (isOnAdasCalendar(event) && event.Response != "declined" || ben != "" && ben != "declined") {
			taken = append(taken, event.Title+": "+ben)
		}
	}
	equal(e.t, "what either has at that time", taken, []string{"Ada and Ben: needs_action"})
}

func isOnAdasCalendar(e sandbox.Event) bool {
	return e.Response != "" || e.OrganizerID == sandbox.AdaID
}

func (e *everyday) addToTheHandbook() {
	before := e.storedFile(sandbox.HandbookDoc).Text
	hit := decode[searchPage](e.t, e.ask(sandbox.HandbookDoc, "search", "query", "Employee handbook")).Results[0]
	e.call("edit_doc", "doc_id", hit.ID, "append", "Dogs are welcome.")
	equal(e.t, "the handbook has one more line", e.storedFile(sandbox.HandbookDoc).Text == before+"\nDogs are welcome.", true)
}

func (e *everyday) smallRequests() {
	far, commented := taskWithID(e.stack, sandbox.FarTask), taskWithID(e.stack, sandbox.CommentedTask)
	e.ask(far.Key, "find_task", "reference", "lighthouse certificate")
	e.ask(far.Title, "get_task", "task_id", far.Key)
	e.ask(`"priority":"urgent"`, "update_task", "task_id", far.Key, "priority", "urgent")
	e.ask(commented.ThreadID, "get_task", "task_id", commented.Key)
	e.ask("@Ada Okafor", "read_conversation", "thread_id", commented.ThreadID)
	e.ask("message_id", "send_message", "thread_id", commented.ThreadID, "text", "The short name, then.")
	e.ask(sandbox.Ben, "create_task", "board_id", "Payments", "title", "Order badges", "assignee_emails", []string{sandbox.Ben})
	e.ask(sandbox.LoginBugTask, "list_tasks", "board_id", "ENG", "filter", "open")
	e.ask("COL-41", "find_task", "reference", "COL-40 COL-41")
	e.ask("launch announcement", "fetch", "id", "COL-42")

	e.ask(sandbox.DesignReviewEvent, "list_events", "start", today(0), "end", today(3), "time_zone", calendarNewYork)
	e.ask(sandbox.Chloe, "get_event", "event_id", sandbox.DesignReviewEvent)
	e.ask("accepted", "respond_to_event", "event_id", sandbox.DesignReviewEvent, "response", "accepted")

	e.ask(sandbox.BusyChannel, "list_conversations")
	e.ask(sandbox.MentionMessage, "read_conversation", "conversation_id", "#general")
	e.ask(sandbox.BusyChannel, "read_conversation", "conversation_id", "#incidents", "since", "1h")
	e.ask(sandbox.AdaBenDM, "send_message", "conversation_id", sandbox.Ben, "text", "I booked half an hour for us.")
	e.ask(sandbox.Chloe, "find_people", "query", "müller")

	e.ask(sandbox.LaunchPlanDoc, "search", "query", "Launch plan")
	e.ask("Launch plan", "fetch", "id", "doc:acme:"+sandbox.LaunchPlanDoc)
	e.ask("Book the room", "edit_note", "note_id", sandbox.MeetingNote, "append", "Book the room.")
	e.ask("Ideas for Friday", "create_note", "title", "Ideas for Friday", "body", "A quiz.")

	e.ask(sandbox.RenewalThread, "list_mail_threads")
	e.ask(sandbox.Customer, "read_mail_thread", "account_id", sandbox.AdaMailbox, "thread_id", sandbox.RenewalThread)
	e.ask("send_id", "reply_to_mail", "account_id", sandbox.AdaMailbox, "thread_id", sandbox.RenewalThread, "body", "The quote follows today.")
}
