package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

var (
	inAcme        = args{"workspace": sandbox.Acme}
	onEngineering = inAcme.with("board_id", sandbox.EngineeringBoard)
)

type task struct {
	ID          string   `json:"task_id"`
	BoardID     string   `json:"board_id"`
	Identifier  string   `json:"identifier"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Status      string   `json:"status"`
	Completed   bool     `json:"completed"`
	Priority    string   `json:"priority"`
	DueDate     string   `json:"due_date"`
	Labels      []string `json:"labels"`
	Assignees   []string `json:"assignee_emails"`
	URL         string   `json:"url"`
}

type taskResult struct {
	Task task   `json:"task"`
	Note string `json:"note"`
}

type taskList struct {
	Tasks      []task `json:"tasks"`
	Matches    []task `json:"matches"`
	Complete   bool   `json:"complete"`
	NextCursor string `json:"next_cursor"`
	Note       string `json:"note"`
}

// fullTask creates a task with every field set, and returns it with the arguments that name it.
func fullTask(a *assistant) (task, args) {
	a.t.Helper()
	created := result[taskResult](a, "create_task", onEngineering.with(
		"title", "Rotate the \"signing\" key <now> ✓", "description", "First line\r\n  second line", "status_id", "in PROGRESS",
		"priority", "High", "due_date", "2027-03-15", "labels", []string{"security", "ops"},
		"assignee_emails", []string{"BEN@example.com", " dev.patel@EXAMPLE.com "})).Task
	return created, onEngineering.with("task_id", created.ID)
}

// addTaskInColine makes a task that the gateway does not see being made.
func (s *stack) addTaskInColine(board, title string) {
	s.t.Helper()
	s.changeInColine(http.MethodPost, "/taskboards/"+board+"/tasks", `{"title":"`+title+`"}`)
}

// changeInColine writes as Ada, at a path under her workspace.
func (s *stack) changeInColine(method, path, body string) {
	s.t.Helper()
	request := httptest.NewRequestWithContext(s.t.Context(), method, "/api/v1/workspaces/acme"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+s.coline.IssueToken(sandbox.Ada))
	request.Header.Set("Content-Type", "application/json")
	answer := httptest.NewRecorder()
	s.coline.ServeHTTP(answer, request)
	equal(s.t, "the class of the status", answer.Code/100, 2)
}

func runTaskLifecycle(t testing.TB, ada *assistant) {
	t.Helper()
	created, it := fullTask(ada)
	equal(t, "the new task", created, task{
		ID: created.ID, BoardID: sandbox.EngineeringBoard, Identifier: created.Identifier, URL: created.URL,
		Title: "Rotate the \"signing\" key <now> ✓", Description: "First line\n  second line", Status: "In progress", Priority: "high",
		DueDate: "2027-03-15T10:00:00.000Z", Labels: []string{"security", "ops"}, Assignees: []string{sandbox.Ben, sandbox.Dev},
	})
	for _, reference := range []string{created.Identifier, "rotate the"} {
		found := result[taskList](ada, "find_task", inAcme.with("reference", reference))
		if len(found.Matches) != 1 || found.Matches[0].ID != created.ID || !found.Complete {
			t.Errorf("find_task %q gave %+v", reference, found)
		}
	}
	done := result[taskResult](ada, "update_task", it.with("status_id", "done")).Task
	equal(t, "completed", done.Completed, true)
	contains(t, ada.call("delete_task", it), `"deleted":true`, created.Identifier)
	ada.refused("get_task", it, "TASK_NOT_FOUND", "find_task")
}

func TestOfficialGoClientWorksOnTasksInEveryVersion(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		for _, version := range protocolVersions {
			runTaskLifecycle(t, s.connectTo("/mcp", sandbox.Ada, version))
		}
	})
}

func TestPeopleSeeOnlyWhatIsTheirs(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
		contains(t, ada.call("get_profile", nil), sandbox.Ada, "Ada Okafor")
		contains(t, ben.call("get_profile", nil), sandbox.Ben)
		contains(t, ada.call("list_workspaces", nil), `"slug":"side-project"`, `"url":"`+s.SiteURL+`/acme"`)
		lacks(t, ben.call("list_workspaces", nil), sandbox.SideProject)

		// Ada's directories are cached first, and must not answer for Ben.
		hiring := inAcme.with("board_id", sandbox.HiringBoard)
		contains(t, ada.call("list_boards", inAcme), "Hiring")
		key := result[taskList](ada, "list_tasks", hiring).Tasks[0].Identifier
		ben.refused("list_tasks", hiring.with("status_id", "no such"), "not a board that this person can see")
		ben.refused("list_tasks", hiring, "list_boards")
		lacks(t, ben.call("list_boards", inAcme), "Hiring")
		equal(t, "Ben's matches", len(result[taskList](ben, "find_task", inAcme.with("reference", key)).Matches), 0)
		ben.refused("find_people", args{"workspace": sandbox.SideProject}, "list_workspaces")
	})
}

func TestInputAsPeopleTypeItGivesTheSameResult(t *testing.T) {
	t.Parallel()
	ada := newStack(t, setup{}).connect(sandbox.Ada)
	same := func(tool string, clean args, variants ...args) {
		t.Helper()
		want := ada.call(tool, clean)
		for _, variant := range variants {
			equal(t, fmt.Sprint(tool, variant), ada.call(tool, variant), want)
		}
	}
	same("list_boards", args{"workspace": "side-project"},
		args{"workspace": " Side-Project\n"}, args{"workspace": "Side Project"}, args{"workspace": sandbox.SideProjectID})
	same("find_people", inAcme.with("query", "Chloé"), inAcme.with("query", "muller CHLOE"), inAcme.with("query", "Chloe\u0301"))
	same("find_people", inAcme.with("query", "Ben"),
		inAcme.with("query", "@ben"), inAcme.with("query", "Carter, Ben"), inAcme.with("query", "Ben Carter <ben@example.com>"))
	contains(t, ada.call("find_people", inAcme.with("query", "muller")), sandbox.Chloe)
	same("find_task", inAcme.with("reference", "COL-42"),
		inAcme.with("reference", "col-42"), inAcme.with("reference", "#COL 042"), inAcme.with("reference", "COL–42"),
		inAcme.with("reference", "[COL-42]."), inAcme.with("reference", "ＣＯＬ－４２"), inAcme.with("reference", "COL-42: Write the launch announcement"))
	contains(t, ada.call("find_task", inAcme.with("reference", "COL-42")), sandbox.AnnouncementTask)
	same("list_tasks", onEngineering.with("limit", 2, "status_id", "In progress"),
		onEngineering.with("limit", "2", "status_id", "in_progress", "query", "", "assignee_email", nil, "cursor", []string{}))
	same("list_tasks", onEngineering.with("assignee_email", sandbox.Ben), onEngineering.with("assignee_email", "Ben Carter <BEN@example.com>"))

	_, it := fullTask(ada)
	for _, date := range []string{"2027-04-05", "2027/4/5", "April 5th, 2027", "5 apr 2027", "2027-04-05T12:00:00+02:00", "2027-04-05 10:00 UTC"} {
		ada.call("update_task", it.with("clear", `["due_date"]`))
		equal(t, date, result[taskResult](ada, "update_task", it.with("due_date", date)).Task.DueDate, "2027-04-05T10:00:00.000Z")
	}
}

func TestBadTaskInputNamesItsCauseAndWritesNothing(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	_, it := fullTask(ada)
	for _, c := range []struct {
		arguments args
		message   []string
	}{
		{it.with("due_dat", "2027-01-01"), []string{`"due_dat" is unknown`, `Did you mean "due_date"`, "add_labels"}},
		{it.with("due_date", "01/02/2027"), []string{"due_date", "day or the month"}},
		{it.with("due_date", "2027-02-30"), []string{"due_date", "not a date that exists"}},
		{it.with("due_date", "0027-02-03"), []string{"due_date", "year must be"}},
		{it.with("due_date", "2027-02-03T09:00"), []string{"due_date", "no offset"}},
		{it.with("status_id", "In progres"), []string{"status_id", `Did you mean "In progress"`, "Backlog"}},
		{it.with("priority", "urgnt"), []string{"priority", `Did you mean "urgent"`}},
		{it.with("title", "x", "add_assignee_emails", []string{"bne@example.com"}), []string{"add_assignee_emails", `Did you mean "ben@example.com"`}},
		{it.with("labels", "one"), []string{"labels", "array of strings"}},
		{it.with("labels", []any{"a", 2}), []string{"labels[1]", "string"}},
		{it.with("title", strings.Repeat("é", 1001)), []string{"title", "limit is 1000"}},
		{it.with("description", "x", "clear", []string{"description"}), []string{"clear", "also given"}},
		{it.with("add_labels", []string{"a"}, "remove_labels", []string{"A"}), []string{"remove_labels"}},
		{it.with("title", "", "labels", []string{}, "due_date", nil), []string{"Nothing to change", "clear"}},
		{onEngineering.with("title", "x"), []string{"task_id: is required"}},
		{it.with("title", "x", "workspace", "Acme Inc"), []string{"workspace", "acme, side-project"}},
	} {
		seen := s.tap.during(func() { ada.refused("update_task", c.arguments, c.message...) })
		equal(t, "writes for "+c.message[0], len(seen.withMethod(http.MethodPatch)), 0)
	}
}

func TestUpdateChangesOnlyWhatWasAsked(t *testing.T) {
	t.Parallel()
	for name, flat := range map[string]bool{"nested tasks": false, "flat tasks": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ada := newStack(t, setup{Sandbox: sandbox.Options{FlatTasks: flat}}).connect(sandbox.Ada)
			want, it := fullTask(ada)
			equal(t, "assignees", want.Assignees, []string{sandbox.Ben, sandbox.Dev})
			update := func(changes ...any) {
				t.Helper()
				equal(t, fmt.Sprint(changes...), result[taskResult](ada, "update_task", it.with(changes...)).Task, want)
			}
			want.Title = "Renamed"
			update("title", "Renamed", "description", " ", "status_id", "", "priority", nil, "due_date", "", "labels", []string{},
				"assignee_emails", []string{""}, "clear", nil)
			want.Labels = []string{"security", "q1"}
			update("add_labels", []string{"q1", "SECURITY"}, "remove_labels", []string{"Ops"})
			want.Assignees = []string{sandbox.Dev, sandbox.Chloe}
			update("add_assignee_emails", []string{sandbox.Chloe}, "remove_assignee_emails", []string{"Ben@Example.com"})
			want.Assignees = []string{sandbox.Ada}
			update("assignee_emails", []string{sandbox.Ada})
			want.DueDate, want.Labels = "", nil
			update("clear", []string{"due_date", "labels"})
			want.Description, want.Assignees = "", nil
			update("clear", []string{"description", "assignee_emails"})
		})
	}
}

func TestListsThatColineDidNotReportAreNotOverwritten(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	created, it := fullTask(ada)
	s.tap.on(http.MethodGet, created.ID, answering(http.StatusOK, "application/json", `{"data":{"task":{"id":"t","title":"x"}}}`))
	ada.refused("update_task", it.with("add_labels", []string{"a"}), "could erase others")
	ada.refused("update_task", it.with("add_assignee_emails", []string{sandbox.Ada}), "could erase others")
}

func TestEditsOfOneListAtOnceAllSurvive(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Replicas: 2})
	ada, token := s.connect(sandbox.Ada), s.signIn(sandbox.Ben)
	before, it := fullTask(ada)
	const edits = 12
	var running sync.WaitGroup
	for i := range edits {
		running.Go(func() {
			s.replicas[i%2].rpc(token, toolCall(i, "update_task", it.with("add_labels", []string{fmt.Sprint("label ", i)})))
		})
	}
	running.Wait()
	equal(t, "labels", len(result[taskResult](ada, "get_task", it).Task.Labels), len(before.Labels)+edits)
}

func TestAListThatMayBeCutShortSaysSo(t *testing.T) {
	t.Parallel()
	const silentCap = 20
	s := newStack(t, setup{Sandbox: sandbox.Options{TaskListCap: silentCap}})
	ada := s.connect(sandbox.Ada)
	seeded := result[taskList](ada, "list_tasks", onEngineering)
	equal(t, "a short list is complete", seeded.Complete, true)

	var paged []task
	for cursor := ""; ; {
		page := result[taskList](ada, "list_tasks", onEngineering.with("limit", 3, "cursor", cursor))
		equal(t, "complete", page.Complete, page.NextCursor == "")
		paged = append(paged, page.Tasks...)
		if cursor = page.NextCursor; cursor == "" {
			break
		}
	}
	equal(t, "the pages together", paged, seeded.Tasks)

	var hidden task
	for range silentCap + 1 { // alike, so that no filter tells them apart
		hidden = result[taskResult](ada, "create_task", onEngineering.with("title", "Filler", "status_id", "Backlog")).Task
	}
	inShortStatus := result[taskResult](ada, "create_task", onEngineering.with("title", "Last", "status_id", "Done")).Task

	capped := result[taskList](ada, "list_tasks", onEngineering)
	equal(t, "a full Backlog and the other statuses", len(capped.Tasks), silentCap+7)
	equal(t, "complete", capped.Complete, false)
	contains(t, capped.Note, "may have left out more")

	found := result[taskList](ada, "find_task", inAcme.with("reference", inShortStatus.Identifier))
	equal(t, "a task past the cap is found by its status", len(found.Matches) == 1 && found.Complete, true)
	equal(t, "a task that was seen before is found", result[taskResult](ada, "get_task", inAcme.with("task_id", hidden.Identifier)).Task.ID, hidden.ID)
	s.addTaskInColine(sandbox.EngineeringBoard, "Filler")
	missed := result[taskList](ada, "find_task", inAcme.with("reference", "ENG-31"))
	equal(t, "matches", len(missed.Matches), 0)
	equal(t, "complete", missed.Complete, false)
	contains(t, missed.Note, "Engineering", "may exist")
}

func TestASearchThatMissedABoardSaysSo(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	equal(t, "complete", result[taskList](ada, "find_task", inAcme.with("reference", "zebra")).Complete, true)
	s.tap.on(http.MethodGet, sandbox.LaunchBoard+"/tasks", answering(http.StatusBadGateway, "text/html", "<h1>502</h1>"))
	found := result[taskList](ada, "find_task", inAcme.with("reference", "zebra"))
	equal(t, "complete", found.Complete, false)
	contains(t, found.Note, "Launch")
}

func TestAFailedReadBackIsNotAFailedWrite(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	s.tap.on(http.MethodGet, "", answering(http.StatusInternalServerError, "text/plain", "oops"))
	created := result[taskResult](ada, "create_task", onEngineering.with("title", "Once"))
	contains(t, created.Note, "was created", "Do not repeat")
	updated := result[taskResult](ada, "update_task", onEngineering.with("task_id", created.Task.ID, "priority", "low"))
	contains(t, updated.Note, "was updated")
	s.tap.off()
	equal(t, "priority", result[taskResult](ada, "get_task", onEngineering.with("task_id", created.Task.ID)).Task.Priority, "low")
}

func TestFindTaskTakesTitleWordsInAnyOrder(t *testing.T) {
	t.Parallel()
	const silentCap = 20
	ada := newStack(t, setup{Sandbox: sandbox.Options{TaskListCap: silentCap}}).connect(sandbox.Ada)
	find := func(reference string) (titles []string, complete bool) {
		found := result[taskList](ada, "find_task", inAcme.with("reference", reference))
		for _, match := range found.Matches {
			titles = append(titles, match.Title)
		}
		return titles, found.Complete
	}
	for _, reference := range []string{"login loop", "redirect LOGIN", `"Fix login redirect loop".`, "Safari"} {
		titles, complete := find(reference)
		equal(t, reference, titles, []string{"Fix login redirect loop"})
		equal(t, "complete", complete, true)
	}

	for i := range silentCap + 1 {
		ada.call("create_task", onEngineering.with("title", fmt.Sprintf("Migration %c.", 'a'+i)))
	}
	for _, title := range []string{"Migration a.", "Migration u."} {
		titles, complete := find(title)
		equal(t, "the best match on a list that was cut", titles[:1], []string{title})
		equal(t, "copies", strings.Count(fmt.Sprint(titles), title), 1)
		equal(t, "complete", complete, false)
	}
}

func TestFindTaskOnAListOfBareTasks(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	var bare []string
	for i := range 9 {
		bare = append(bare, fmt.Sprintf(`{"id":"t%d","title":"Tidy up","assigneeUserIds":["usr_who_left"]}`, i))
	}
	s.tap.on(http.MethodGet, sandbox.LaunchBoard+"/tasks", answering(http.StatusOK, "application/json", `{"data":{"tasks":[`+strings.Join(bare, ",")+`]}}`))
	launch := inAcme.with("board_id", sandbox.LaunchBoard)

	sent := s.tap.during(func() {
		equal(t, "matches", len(result[taskList](ada, "find_task", launch.with("reference", "tidy", "limit", 50)).Matches), len(bare))
	})
	equal(t, "calls for the boards, the tasks and the members", len(sent), 3)

	unnumbered := result[taskList](ada, "find_task", inAcme.with("reference", "COL-42"))
	equal(t, "complete, though the list shows no keys", unnumbered.Complete, false)
}

func TestAListAtColinesOwnDefaultLengthIsNotComplete(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	for i := range 3 {
		ada.call("create_task", onEngineering.with("title", fmt.Sprint("Filler ", i)))
	}
	s.tap.on(http.MethodGet, "/tasks", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("limit") {
			answering(http.StatusBadRequest, "application/json", `{"error":{"code":"VALIDATION_ERROR","message":"limit is too large"}}`)(w, r)
			return
		}
		r.URL.RawQuery = "limit=10"
		s.coline.ServeHTTP(w, r)
	})
	list := result[taskList](ada, "list_tasks", onEngineering)
	equal(t, "tasks", len(list.Tasks), 10)
	equal(t, "complete", list.Complete, false)
}

func TestFindPeopleFoldsLettersThatHaveNoAccentToDrop(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	s.tap.on(http.MethodGet, "/members", answering(http.StatusOK, "application/json", `{"data":{"members":[
		{"id":"1","email":"1@example.com","firstName":"Søren","lastName":"Weiß"},
		{"id":"2","email":"2@example.com","firstName":"Łukasz","lastName":"Yıldız"},
		{"id":"3","email":"3@example.com","firstName":"Νίκος","lastName":"Đặng"}]}}`))
	for query, email := range map[string]string{"soren WEISS": "1@", "lukasz YILDIZ": "2@", "ΝΙΚΟΣ dang": "3@"} {
		contains(t, ada.call("find_people", inAcme.with("query", query)), email)
	}
}
