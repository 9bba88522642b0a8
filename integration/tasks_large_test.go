package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

var large = setup{Sandbox: sandbox.Options{Size: sandbox.Large}}

// costing runs an action, and fails if it takes more of Ada's quota at Coline than given.
func (s *stack) costing(what string, reads, writes int, action func()) {
	s.t.Helper()
	before := s.coline.Usage(sandbox.Ada)
	action()
	after := s.coline.Usage(sandbox.Ada)
	spentReads, spentWrites := after.Reads-before.Reads, after.Writes-before.Writes
	if s.t.Logf("%s: %d reads, %d writes", what, spentReads, spentWrites); spentReads > reads || spentWrites > writes {
		s.t.Errorf("%s: want at most %d reads and %d writes", what, reads, writes)
	}
}

func tasksWhere(s *stack, wanted func(sandbox.Task) bool) []sandbox.Task {
	return slices.DeleteFunc(s.coline.View(sandbox.Acme, sandbox.Ada).Tasks(), func(t sandbox.Task) bool { return !wanted(t) })
}

func taskWithID(s *stack, id string) sandbox.Task {
	return tasksWhere(s, func(t sandbox.Task) bool { return t.ID == id })[0]
}

func isAdas(t sandbox.Task) bool { return slices.Contains(t.Assignees, sandbox.Ada) }

func sortedIDs[T any](items []T, id func(T) string) (ids []string) {
	for _, item := range items {
		ids = append(ids, id(item))
	}
	slices.Sort(ids)
	return ids
}

func sameTasks(t testing.TB, what string, got []task, want []sandbox.Task) {
	t.Helper()
	if len(want) == 0 {
		t.Fatalf("%s: the sandbox has none", what)
	}
	equal(t, what, sortedIDs(got, func(t task) string { return t.ID }), sortedIDs(want, func(t sandbox.Task) string { return t.ID }))
}

// everyPage follows a list's cursor, and returns the last page with the tasks of all.
func everyPage(s *stack, a *assistant, tool string, arguments args) (all taskList) {
	s.t.Helper()
	for pages := 1; ; pages++ {
		var page taskList
		before := s.coline.Usage(sandbox.Ada).Reads
		page = result[taskList](a, tool, arguments.with("cursor", all.NextCursor))
		if reads := s.coline.Usage(sandbox.Ada).Reads - before; reads > 50 || page.Complete && page.NextCursor != "" {
			s.t.Errorf("a page of %s took %d reads; complete %v with cursor %q", tool, reads, page.Complete, page.NextCursor)
		}
		page.Tasks, page.Matches = append(all.Tasks, page.Tasks...), append(all.Matches, page.Matches...)
		if all = page; page.NextCursor == "" || pages == 100 {
			return all
		}
	}
}

func TestEverydayTaskRequestsOnALargeWorkspace(t *testing.T) {
	t.Parallel()
	bothWays(t, large, func(t *testing.T, s *stack) {
		ada := s.connect(sandbox.Ada)
		far := taskWithID(s, sandbox.FarTask)

		s.costing("find_task by words, cold", 40, 2, func() {
			found := result[taskList](ada, "find_task", inAcme.with("reference", `"Lighthouse  certificate"`))
			sameTasks(t, "the task on the last board", found.Matches, []sandbox.Task{far})
			equal(t, "complete on the word of Coline's search", found.Complete, false)
		})
		s.costing("find_task by words, again", 1, 1, func() {
			contains(t, ada.call("find_task", inAcme.with("reference", "lighthouse")), far.Key)
		})
		s.costing("get_task by a known key", 2, 0, func() {
			equal(t, "the key", result[taskResult](ada, "get_task", inAcme.with("task_id", strings.ToLower(far.Key))).Task.Identifier, far.Key)
		})

		var mine taskList
		s.costing("what is on my plate", 40, 0, func() { mine = result[taskList](ada, "list_my_tasks", nil) })
		sameTasks(t, "my open tasks", mine.Tasks, tasksWhere(s, func(t sandbox.Task) bool { return isAdas(t) && !t.Completed }))
		equal(t, "complete", mine.Complete, true)
		equal(t, "soonest due first", slices.IsSortedFunc(mine.Tasks, func(a, b task) int {
			return strings.Compare(a.DueDate+"never", b.DueDate+"never")
		}), true)
		paged := everyPage(s, ada, "list_my_tasks", inAcme.with("limit", 17, "assignee_email", "me"))
		equal(t, "the pages together", paged.Tasks, mine.Tasks)
		checkPagesAroundAFailedBoard(s, ada, mine.Tasks)
		sameTasks(t, "overdue", result[taskList](ada, "list_my_tasks", inAcme.with("filter", "overdue")).Tasks,
			tasksWhere(s, func(t sandbox.Task) bool {
				return isAdas(t) && !t.Completed && !t.Due.IsZero() && t.Due.Before(time.Now())
			}))

		// Nothing has shown these yet: each is the newest open task of its board, and so the likeliest to be past a cap.
		var keys []string
		for _, board := range s.coline.View(sandbox.Acme, sandbox.Ada).Boards()[10:15] {
			open := tasksWhere(s, func(t sandbox.Task) bool { return t.BoardID == board.ID && !t.Completed && !isAdas(t) })
			keys = append(keys, sortedIDs(open[len(open)-3:], func(t sandbox.Task) string { return t.Key })...)
		}
		s.costing("close these 15", 30, 15, func() {
			contains(t, ada.call("update_tasks", inAcme.with("task_ids", keys, "status_id", "done")), `"complete":true`)
		})
		equal(t, "closed", len(tasksWhere(s, func(t sandbox.Task) bool { return t.Completed && slices.Contains(keys, t.Key) })), 15)
		s.costing("label the same 15", 30, 15, func() { ada.call("update_tasks", inAcme.with("task_ids", keys, "add_labels", []string{"swept"})) })
		equal(t, "labelled", len(tasksWhere(s, func(t sandbox.Task) bool { return slices.Contains(t.Labels, "swept") })), 15)

		commented := result[map[string]map[string]any](ada, "get_task", inAcme.with("task_id", taskWithID(s, sandbox.CommentedTask).Key))
		contains(t, ada.call("read_conversation", inAcme.with("thread_id", commented["task"]["thread_id"])),
			s.coline.View(sandbox.Acme, sandbox.Ada).Thread(taskWithID(s, sandbox.CommentedTask).ThreadID)[0].ID)

		checkLongBoards(s, ada)
		checkKeysOnALongBoard(s, ada)

		// Coline's search has not caught up with a second task.
		s.addTaskInColine(sandbox.EngineeringBoard, "Print the lighthouse certificate")
		s.tap.on(http.MethodPost, "/search", searchReply(`{"sourceKind":"task","sourceId":"`+far.ID+`","title":"`+far.Title+`"}`))
		all := everyPage(s, ada, "find_task", inAcme.with("reference", "lighthouse certificate"))
		sameTasks(t, "every match, once", all.Matches, tasksWhere(s, func(t sandbox.Task) bool { return strings.Contains(t.Title, "lighthouse") }))
		equal(t, "complete after the boards", all.Complete, true)
	})
}

// checkPagesAroundAFailedBoard has the second page fail to read a board of which the first gave some tasks.
func checkPagesAroundAFailedBoard(s *stack, ada *assistant, want []task) {
	arguments := inAcme.with("limit", 17)
	first := result[taskList](ada, "list_my_tasks", arguments)
	shared := want[17+slices.IndexFunc(want[17:], func(later task) bool {
		return slices.ContainsFunc(first.Tasks, func(t task) bool { return t.BoardID == later.BoardID })
	})].BoardID
	s.tap.on(http.MethodGet, shared+"/tasks", answering(http.StatusBadGateway, "application/json", `{}`))
	page := result[taskList](ada, "list_my_tasks", arguments.with("cursor", first.NextCursor))
	s.tap.off()
	contains(s.t, page.Note, "Not read yet")
	got := slices.Concat(first.Tasks, page.Tasks)
	for page.NextCursor != "" {
		page = result[taskList](ada, "list_my_tasks", arguments.with("cursor", page.NextCursor))
		got = append(got, page.Tasks...)
	}
	id := func(t task) string { return t.ID }
	equal(s.t, "each task once", sortedIDs(got, id), sortedIDs(want, id))
}

// checkKeysOnALongBoard follows a list of the board, which showed the status of each task.
func checkKeysOnALongBoard(s *stack, ada *assistant) {
	boards := s.coline.View(sandbox.Acme, sandbox.Ada).Boards()
	long := boards[slices.IndexFunc(boards, func(b sandbox.Board) bool { return b.Tasks > 120 && b.Tasks < 200 })]
	everyPage(s, ada, "list_tasks", inAcme.with("board_id", long.ID))
	todo := tasksWhere(s, func(t sandbox.Task) bool { return t.BoardID == long.ID && t.Status == "Todo" })
	todo = todo[len(todo)-6:]
	byKeys := inAcme.with("reference", strings.Join(sortedIDs(todo, func(t sandbox.Task) string { return t.Key }), " "))
	s.costing("six keys in one status", 1, 0, func() { sameTasks(s.t, "the six", result[taskList](ada, "find_task", byKeys).Matches, todo) })

	s.changeInColine(http.MethodPatch, "/taskboards/"+long.ID+"/tasks/"+todo[0].ID, `{"statusId":"`+statusIDOn(ada, long.ID, "Backlog")+`"}`)
	s.costing("after one has moved", 2, 0, func() { contains(s.t, ada.call("find_task", byKeys), `"status":"Backlog"`, `"complete":true`) })
}

func statusIDOn(a *assistant, boardID, name string) string {
	_, board, _ := strings.Cut(a.call("list_boards", inAcme), boardID)
	before, _, _ := strings.Cut(board, `"name":"`+name+`"`)
	ids := valuesOf("status_id", before)
	return ids[len(ids)-1]
}

func checkLongBoards(s *stack, ada *assistant) {
	t := s.t
	boards := s.coline.View(sandbox.Acme, sandbox.Ada).Boards()
	slices.SortFunc(boards, func(a, b sandbox.Board) int { return b.Tasks - a.Tasks })
	longest, long := boards[0], boards[slices.IndexFunc(boards, func(b sandbox.Board) bool { return b.Tasks < 200 })]
	onLong := func(wanted func(sandbox.Task) bool) []sandbox.Task {
		return tasksWhere(s, func(t sandbox.Task) bool { return t.BoardID == long.ID && wanted(t) })
	}
	nextWeek := time.Now().UTC().AddDate(0, 0, 7).Truncate(24 * time.Hour)
	for _, c := range []struct {
		arguments args
		wanted    func(sandbox.Task) bool
	}{
		{args{}, func(sandbox.Task) bool { return true }},
		{args{"filter": "open", "priority": "high"}, func(t sandbox.Task) bool { return !t.Completed && t.Priority == "high" }},
		{args{"label": "CAFE"}, func(t sandbox.Task) bool { return slices.Contains(t.Labels, "café") }},
		{args{"due_before": nextWeek.Format(time.DateOnly)}, func(t sandbox.Task) bool { return !t.Due.IsZero() && t.Due.Before(nextWeek) }},
		{args{"query": "“zurich”"}, func(t sandbox.Task) bool { return strings.Contains(t.Title+t.Description, "Zürich") }},
	} {
		list := everyPage(s, ada, "list_tasks", c.arguments.with("workspace", sandbox.Acme, "board_id", long.Name))
		sameTasks(t, fmt.Sprint("a long board with ", c.arguments), list.Tasks, onLong(c.wanted))
		equal(t, "complete", list.Complete, true)
	}

	// One status of this board is over the cap by itself.
	list := everyPage(s, ada, "list_tasks", inAcme.with("board_id", longest.Prefix, "limit", 1000))
	ids := sortedIDs(list.Tasks, func(t task) string { return t.ID })
	t.Logf("%d of the longest board's %d tasks were listed", len(ids), longest.Tasks)
	equal(t, "complete, repeats, and nearly all", []bool{list.Complete, len(slices.Compact(ids)) < len(list.Tasks), len(ids)*100 >= longest.Tasks*95}, []bool{false, false, true})
	contains(t, list.Note, "may have left out more")
}

func TestEightFetchesOfTaskHitsShareOneScan(t *testing.T) {
	t.Parallel()
	bothWays(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large, Boards: 45}, Replicas: 2}, func(t *testing.T, s *stack) {
		token := s.signIn(sandbox.Ada)
		ada := s.connect(sandbox.Ada)
		word := strings.Fields(tasksWhere(s, func(t sandbox.Task) bool { return !strings.HasPrefix(t.Key, "ENG") })[50].Title)[0]
		hits := result[searchPage](ada, "search", inAcme.with("query", word, "types", []string{"task"}, "limit", 8)).Results
		equal(t, "hits", len(hits), 8)
		s.costing("eight fetches at once", 70, 0, func() {
			var running sync.WaitGroup
			for i, hit := range hits {
				running.Go(func() {
					contains(t, s.rpc(token, toolCall(i, "fetch", args{"id": hit.ID})).Body, `"type":"task"`, `"board_id"`)
				})
			}
			running.Wait()
		})
		s.costing("eight fetches, each of another search", 70, 16, func() {
			all := tasksWhere(s, func(sandbox.Task) bool { return true })
			for i := range 8 {
				wanted := all[len(all)-1-i*len(all)/8]
				ids := result[searchPage](ada, "search", inAcme.with("query", wanted.Title, "types", []string{"task"})).ids()
				contains(t, fmt.Sprint(ids), wanted.ID)
				contains(t, ada.call("fetch", args{"id": "task:acme:" + wanted.ID}), wanted.BoardID)
			}
		})
		s.costing("the first eight on another replica", 17, 0, func() {
			for i, hit := range hits {
				contains(t, s.replicas[1].rpc(token, toolCall(i, "fetch", args{"id": hit.URL})).Body, `"type":"task"`, `"board_id"`)
			}
		})
	})
}

func TestFetchesOfTasksKnownOnlyByIDShareOneScan(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large, Boards: 45, TaskListCap: 2000, PublishedOnly: true}})
	ada, all := s.connect(sandbox.Ada), tasksWhere(s, func(sandbox.Task) bool { return true })
	s.costing("eight fetches", 70, 0, func() {
		for i := range 8 {
			wanted := all[len(all)-1-i*len(all)/8]
			contains(t, ada.call("fetch", args{"id": "task:acme:" + wanted.ID}), wanted.BoardID)
		}
	})
}

func TestThreeHundredBoardsAreReadFiftyAtATime(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{Size: sandbox.Huge, Members: 300, Unkind: true}})
	ada, far := s.connect(sandbox.Ada), taskWithID(s, sandbox.FarTask)

	s.costing("find_task by words, where Coline resolves titles", 3, 2, func() {
		contains(t, ada.call("find_task", inAcme.with("reference", "naming debate")), sandbox.CommentedTask, "best hits of Coline's search")
	})
	s.tap.on(http.MethodPost, "/tasks/resolve", answering(http.StatusBadRequest, "application/json", `{"error":{"code":"VALIDATION_ERROR"}}`))
	first := result[taskList](ada, "find_task", inAcme.with("reference", "lighthouse certificate"))
	contains(t, first.Note, "Not read yet", far.Title)
	found := everyPage(s, ada, "find_task", inAcme.with("reference", "lighthouse certificate"))
	sameTasks(t, "the task on the last board", found.Matches, []sandbox.Task{far})
	equal(t, "complete", found.Complete, true)

	var fetched searchedItem
	for pages := 0; pages == 0 || fetched.Unopened && pages < 10; pages++ {
		s.costing("a page of fetch", 50, 0, func() {
			fetched = result[searchedItem](ada, "fetch", args{"id": "task:acme:" + sandbox.RichTask, "cursor": fetched.NextCursor})
		})
	}
	contains(t, fetched.Title, "Match the mock-up")

	want := tasksWhere(s, func(t sandbox.Task) bool { return isAdas(t) && !t.Completed })
	for _, round := range []string{"cold", "warm"} {
		s.costing("every page of my tasks, "+round, 315, 0, func() {
			mine := everyPage(s, ada, "list_my_tasks", args{"limit": 1000})
			sameTasks(t, "my open tasks", mine.Tasks, want)
			equal(t, "complete", mine.Complete, true)
		})
	}
	var again taskList
	hers := tasksWhere(s, isAdas)
	for _, request := range s.tap.during(func() { again = result[taskList](ada, "list_my_tasks", inAcme) })[1:] {
		if !slices.ContainsFunc(hers, func(t sandbox.Task) bool { return strings.Contains(request.Line, t.BoardID) }) {
			t.Fatalf("a board without tasks of hers came early: %s", request.Line)
		}
	}
	equal(t, "complete by memory", again.Complete, false)
}

func TestManyPeopleReadALongMemberListOnceEach(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large, Boards: 4}})
	var tokens []string
	for _, email := range []string{sandbox.Ada, sandbox.Ben, sandbox.Dev} {
		tokens = append(tokens, s.signIn(email))
	}
	seen := s.tap.during(func() {
		for round := range 5 {
			for _, token := range tokens {
				contains(t, s.rpc(token, toolCall(round, "find_people", inAcme.with("query", "muller chloe"))).Body, sandbox.Chloe)
			}
		}
	})
	equal(t, "reads of the members", len(seen), len(tokens))
}

func TestAKeyPastTheCapIsFoundByKnownStatusesAndByANewOne(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	add := func(statusID string) sandbox.Task {
		s.changeInColine(http.MethodPost, "/taskboards/"+sandbox.EngineeringBoard+"/tasks", `{"title":"Filler","statusId":"`+statusID+`"}`)
		fillers := tasksWhere(s, func(t sandbox.Task) bool { return t.Title == "Filler" })
		return fillers[len(fillers)-1]
	}
	find := func(wanted sandbox.Task) {
		equal(t, wanted.Key, result[taskResult](ada, "get_task", inAcme.with("task_id", wanted.Key)).Task.ID, wanted.ID)
	}
	statuses := s.coline.AddStatuses(sandbox.EngineeringBoard, 2)
	var last sandbox.Task
	for i := range 120 {
		last = add(statuses[i/60])
	}
	find(last)

	inKnown := add(statuses[1])
	s.costing("the board, its six statuses and the task", 8, 0, func() { find(inKnown) })
	find(add(s.coline.AddStatuses(sandbox.EngineeringBoard, 1)[0]))
}
