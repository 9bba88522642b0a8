package integration

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestTasksAndBoardsGoByTheNamesThatPeopleUse(t *testing.T) {
	t.Parallel()
	bothWays(t, setup{}, func(t *testing.T, s *stack) {
		ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
		want := result[taskResult](ada, "get_task", inAcme.with("task_id", sandbox.AnnouncementTask)).Task
		equal(t, "the key and board of a task named by id alone", []string{want.Identifier, want.BoardID}, []string{"COL-42", sandbox.LaunchBoard})
		for _, name := range []args{
			{"task_id": "COL-42"}, {"task_id": "[col 42]"}, {"task_id": want.URL}, {"task_id": "task:acme:" + want.ID},
			{"task_id": "COL-42", "board_id": "launch"}, {"task_id": want.ID, "board_id": "COL"},
		} {
			equal(t, fmt.Sprint(name), result[taskResult](ada, "get_task", name.with("workspace", sandbox.Acme)).Task, want)
		}
		ada.refused("get_task", inAcme.with("task_id", "COL-42", "board_id", "ENG"), "board_id", `"Launch"`)
		ada.refused("get_task", inAcme.with("task_id", "COL-99"), "task_id", "no task")
		ada.refused("get_task", inAcme.with("task_id", "XYZ-1"), "not the key or id")
		ada.refused("list_tasks", inAcme.with("board_id", "Enginering"), `Did you mean "Engineering"`)

		both := result[taskList](ada, "find_task", inAcme.with("reference", "COL-40 and col-41, COL-99"))
		equal(t, "several keys", sortedIDs(both.Matches, func(t task) string { return t.Identifier }), []string{"COL-40", "COL-41"})
		contains(t, both.Note, "no task COL-99")
		equal(t, "the first hit for a key", result[searchPage](ada, "search", args{"query": "col-42"}).ids()[0], "task:acme:"+want.ID)
		contains(t, ada.call("fetch", args{"id": "COL-42"}), want.Title)

		// Where Ada has seen a task opens nothing to Ben.
		contains(t, ada.call("get_task", inAcme.with("task_id", "HIR-1")), sandbox.OfferTask)
		for _, name := range []string{"HIR-1", sandbox.OfferTask} {
			lacks(t, ben.refused("get_task", inAcme.with("task_id", name), "not the key or id"), sandbox.HiringBoard, "Hiring")
		}

		create := inAcme.with("board_id", "Launch", "title", "Mine", "assignee_emails", []string{"Me"}, "client_request_id", "1",
			"due_date", time.Now().UTC().Format(time.DateOnly))
		mine := result[taskResult](ada, "create_task", create).Task
		equal(t, "the key and assignees", []string{mine.Identifier, mine.Assignees[0]}, []string{"COL-44", sandbox.Ada})
		contains(t, ada.call("create_task", create), `"repeat":true`, mine.ID)
		contains(t, ada.call("list_my_tasks", args{"due_before": today(2)}), mine.ID, `"workspace":"acme"`, `"board":"Launch"`)
		lacks(t, ada.call("list_my_tasks", args{"filter": "overdue"}), mine.ID)
		contains(t, ada.call("list_my_tasks", args{"assignee_email": sandbox.Chloe}), sandbox.RecipeTask, want.ID, `"complete":true`)
		contains(t, ada.call("list_my_tasks", args{"assignee_email": sandbox.Ben}), sandbox.LoginBugTask, `"complete":true`)
		ada.refused("list_my_tasks", args{"assignee_email": "bne@example.com"}, `Did you mean "ben@example.com"`)
		equal(t, "assignees", result[taskResult](ada, "update_task", inAcme.with("task_id", "COL-44", "remove_assignee_emails", []string{"me"})).Task.Assignees, nil)
		contains(t, ada.call("delete_task", inAcme.with("task_id", "COL-44")), `"deleted":true`)
		ada.refused("get_task", inAcme.with("task_id", "COL-44"), "no task")
	})
}

func TestEveryLinkThatAToolGaveOpensItsItem(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Replicas: 2})
	ada, elsewhere := s.connect(sandbox.Ada), s.signIn(sandbox.Ada)
	for i, hit := range searchToTheEnd(ada, args{"query": "launch"}).Results {
		byID := result[searchedItem](ada, "fetch", args{"id": hit.ID})
		equal(t, "the item at "+hit.URL, result[searchedItem](ada, "fetch", args{"id": hit.URL}).Text, byID.Text)
		if strings.HasPrefix(hit.ID, "file:") { // the sandbox's search links these itself
			equal(t, "the link that fetch gives", byID.URL, hit.URL)
			contains(t, s.replicas[1].rpc(elsewhere, toolCall(i, "fetch", args{"id": hit.URL})).Body, `"url":"`+hit.URL+`"`)
		}
	}
	event := result[map[string]any](ada, "get_event", inAcme.with("event_id", sandbox.DesignReviewEvent))
	contains(t, ada.call("fetch", args{"id": event["url"]}), `"type":"event"`, event["title"].(string))
	board := result[map[string]any](ada, "list_tasks", onEngineering)["url"]
	contains(t, ada.call("fetch", args{"id": board}), "ENG-1 Fix login redirect loop (In progress)")
	contains(t, ada.call("list_tasks", inAcme.with("board_id", board)), sandbox.LoginBugTask)
	contains(t, ada.call("fetch", args{"id": s.SiteURL + "/acme/channels/general"}), `"type":"conversation"`, "\\n> ")
	ada.refused("fetch", args{"id": s.SiteURL + "/acme?file=unseen"}, "not a link to an item", "search")
	ada.refused("get_task", inAcme.with("task_id", event["url"]), "not of a task")
}

func TestAFormattedDescriptionIsNotErasedUnasked(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{Unkind: true}})
	ada, it := s.connect(sandbox.Ada), inAcme.with("task_id", "COL-42")
	read := result[taskResult](ada, "get_task", it)
	contains(t, read.Note, "more than the text shows")
	contains(t, ada.call("fetch", args{"id": "COL-42"}), "more than the text shows")
	ada.refused("update_task", it.with("description", "New"), "discard_formatting", "Nothing was changed")
	ada.refused("update_task", it.with("clear", []string{"description"}), "discard_formatting")
	ada.refused("update_tasks", inAcme.with("task_ids", []string{"COL-41", "COL-42"}, "description", "New"), "COL-42", "No task was changed")
	ada.call("update_task", it.with("description", read.Task.Description, "priority", "low"))
	equal(t, "the image is kept", taskWithID(s, sandbox.AnnouncementTask).Rich, true)
	ada.call("update_task", it.with("description", "New", "discard_formatting", true))
	equal(t, "the description", taskWithID(s, sandbox.AnnouncementTask).Description, "New")
	ada.call("update_task", inAcme.with("task_id", "ENG-1", "description", "Plain paragraphs may be replaced"))

	long := result[taskResult](s.connect(sandbox.Ben), "create_task", onEngineering.with("title", "Long", "description", strings.Repeat("Wording ", 2600))).Task
	replace := inAcme.with("task_id", long.ID, "description", "Short")
	ada.refused("update_task", replace, "have not read all")
	ada.call("get_task", inAcme.with("task_id", long.ID))
	ada.call("update_task", replace)
}

func TestUpdateTasksChecksAllBeforeItWritesAny(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Limits: "reads 1000\nwrites 8\nmessages 1000\naddress 1000"})
	ada := s.connect(sandbox.Ada)
	update := func(names ...string) args { return inAcme.with("task_ids", names, "status_id", "Done") }
	seen := s.tap.during(func() {
		ada.refused("update_tasks", update("ENG-1", "ENG-98", "COL-99"), "No task was changed", "ENG-98", "COL-99")
		ada.refused("update_tasks", update("ENG-1", "ENG-2").with("status_id", "Shipped"), "No task was changed", "Shipped")
		ada.refused("update_tasks", update("ENG-1", "ENG-2", "ENG-3", "ENG-4", "ENG-5", "ENG-6", "ENG-8", "COL-41", "COL-42"), "needs 9 writes")
	})
	equal(t, "writes", len(seen.withMethod(http.MethodPatch)), 0)

	s.tap.on(http.MethodPatch, sandbox.AnnouncementTask, answering(http.StatusForbidden, "application/json", `{"error":{"code":"FORBIDDEN"}}`))
	var text string
	seen = s.tap.during(func() { text = ada.call("update_tasks", update("ENG-1", "COL-42", sandbox.LoginBugTask, "ENG-2")) })
	equal(t, "writes, each task once", len(seen.withMethod(http.MethodPatch)), 3)
	equal(t, "updated and failed", []int{strings.Count(text, `"outcome":"updated"`), strings.Count(text, `"outcome":"failed"`)}, []int{2, 1})
	contains(t, text, `"complete":false`, "Only 2 of 3", "403")
}

func TestWhetherAListIsWholeDoesNotHangOnItsLength(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		sandbox.Options
		added, mostReadsAgain int
		complete              bool
	}{
		"25 tasks":                   {added: 23, mostReadsAgain: 1, complete: true},
		"80 tasks, a refused limit":  {Options: sandbox.Options{Unkind: true}, added: 78, mostReadsAgain: 1, complete: true},
		"26 tasks under a cap of 24": {Options: sandbox.Options{TaskListCap: 24}, added: 24, mostReadsAgain: 30},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStack(t, setup{Sandbox: c.Options})
			ada, hiring := s.connect(sandbox.Ada), inAcme.with("board_id", sandbox.HiringBoard)
			ada.call("update_task", hiring.with("task_id", sandbox.OfferTask, "status_id", "Backlog")) // no status splits the board
			for i := range c.added {
				s.addTaskInColine(sandbox.HiringBoard, fmt.Sprint("Candidate ", i))
			}
			list := result[taskList](ada, "list_tasks", hiring)
			equal(t, "tasks and complete", []any{len(list.Tasks), list.Complete}, []any{c.added + 2, c.complete})
			s.costing("the same list again", c.mostReadsAgain, 0, func() { ada.call("list_tasks", hiring) })
			contains(t, ada.call("find_task", inAcme.with("reference", fmt.Sprint("HIR-", c.added+2))), fmt.Sprint("Candidate ", c.added-1))
		})
	}
}

func TestOverdueGoesByThePersonsOwnZone(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
	// At any hour, one of these zones has another date than UTC.
	now := time.Now().UTC()
	zone, due, lateThere := "Pacific/Kiritimati", now, true
	if now.Sub(now.Truncate(24*time.Hour)) < 10*time.Hour+15*time.Minute {
		zone, due, lateThere = "Pacific/Pago_Pago", now.AddDate(0, 0, -1), false
	}
	id := result[taskResult](ada, "create_task", onEngineering.with("title", "Due", "assignee_emails", []string{"me"}, "due_date", due.Format(time.DateOnly))).Task.ID

	unknown := ben.call("list_tasks", onEngineering.with("filter", "overdue"))
	contains(t, unknown, "counted in UTC")
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		isEvent := strings.Contains(r.URL.Path, "/calendar/events/")
		if isEvent {
			answering(http.StatusOK, "application/json", `{"data":{"event":{"id":"e","myAttendance":{"user":{"timezone":"`+zone+`"}}}}}`)(w, r)
		}
		return isEvent
	})
	for tool, arguments := range map[string]args{"list_my_tasks": inAcme, "list_tasks": onEngineering} {
		text := ada.call(tool, arguments.with("filter", "overdue"))
		equal(t, tool+" in "+zone, strings.Contains(text, id), lateThere)
		lacks(t, text, "counted in UTC")
	}
}
