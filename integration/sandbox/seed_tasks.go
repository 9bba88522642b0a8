package sandbox

import (
	"cmp"
	"time"
)

// The sample boards' ids. Each has the statuses Backlog (the default), Todo, In progress and Done.
const (
	EngineeringBoard = "brd_2f70a9c41e6b" // in Acme: ENG-1 to ENG-8
	LaunchBoard      = "brd_96e3b15d08a7" // in Acme: COL-40 to COL-43
	HiringBoard      = "brd_d4087c2ef359" // in Acme, and only Ada sees it: HIR-1 and HIR-2
	IdeasBoard       = "brd_6ab5e8130cf2" // in Side Project: two tasks with no identifier
)

// The ids of some sample tasks.
const (
	// LoginBugTask is ENG-1, "Fix login redirect loop". It is in progress, assigned to Ada and Ben,
	// and has a description, labels and a due date.
	LoginBugTask = "task_83c5f1a0d97e"
	// AnnouncementTask is COL-42, "Write the launch announcement", assigned to Chloe.
	AnnouncementTask = "task_1e9d46b7c250"
	// OfferTask is HIR-1, "Prepare the offer for the staff engineer".
	OfferTask = "task_f72a08e3b64c"
	// RecipeTask is "Sketch the recipe importer", on [IdeasBoard].
	RecipeTask = "task_5b04d9f6a831"
)

func (d seeder) seedTasks() {
	statuses := func(b *board) (backlog, todo, doing, done *status) {
		return b.Statuses[0], b.Statuses[1], b.Statuses[2], b.Statuses[3]
	}
	dueIn := func(days int) *time.Time { return new(d.midnight(days).Add(17 * time.Hour)) }

	engineering := d.addBoard(d.acme, EngineeringBoard, "Engineering", "ENG")
	backlog, todo, doing, done := statuses(engineering)
	d.addTasks(engineering, d.ben, []task{
		{
			id: LoginBugTask, title: "Fix login redirect loop", status: doing, priority: "urgent", due: dueIn(1),
			description: "Safari returns to the sign-in page after the session cookie expires.",
			labels:      []string{"bug", "auth"}, assignees: []*person{d.ada, d.ben},
		},
		{
			title: "Add CSV export to reports", status: todo, priority: "medium", due: dueIn(6),
			description: "Finance wants the monthly report as a spreadsheet.",
			labels:      []string{"feature"}, assignees: []*person{d.dev},
		},
		{title: "Upgrade the database to Postgres 18", status: backlog, priority: "low", labels: []string{"infra"}},
		{
			title: "Speed up the dashboard query", status: doing, priority: "high", assignees: []*person{d.ben},
			description: "It takes four seconds for the largest accounts.",
		},
		{title: "Translate the settings page", status: todo, priority: "medium", assignees: []*person{d.chloe}},
		{title: "Retry failed invoice emails", status: todo, priority: "high", labels: []string{"bug"}, assignees: []*person{d.ada}},
		{title: "Remove the old billing flag", status: done, assignees: []*person{d.dev}},
		{title: "Document the on-call rotation", status: backlog},
	})

	launch := d.addBoard(d.acme, LaunchBoard, "Launch", "COL")
	launch.lastNumber = 39
	backlog, todo, doing, done = statuses(launch)
	d.addTasks(launch, d.ada, []task{
		{title: "Choose the launch date", status: done, priority: "high", assignees: []*person{d.ada}},
		{title: "Record the product tour", status: todo, priority: "medium", assignees: []*person{d.dev}},
		{
			id: AnnouncementTask, title: "Write the launch announcement", status: doing, priority: "high", due: dueIn(3),
			description: "One blog post and a short email to customers.", embeds: d.unkindEmbeds(),
			labels: []string{"marketing"}, assignees: []*person{d.chloe},
		},
		{title: "Update the pricing page", status: backlog},
	})

	hiring := d.addBoard(d.acme, HiringBoard, "Hiring", "HIR")
	hiring.audience = audience{d.ada}
	backlog, todo, _, _ = statuses(hiring)
	d.addTasks(hiring, d.ada, []task{
		{id: OfferTask, title: "Prepare the offer for the staff engineer", status: todo, priority: "high", assignees: []*person{d.ada}},
		{title: "Post the designer role", status: backlog},
	})

	ideas := d.addBoard(d.side, IdeasBoard, "Ideas", "")
	backlog, todo, _, _ = statuses(ideas)
	d.addTasks(ideas, d.chloe, []task{
		{id: RecipeTask, title: "Sketch the recipe importer", status: todo, assignees: []*person{d.chloe}},
		{title: "Pick a name", status: backlog},
	})
}

func (d seeder) addBoard(w *workspace, id, name, prefix string) *board {
	b := &board{ID: id, Name: name, DriveID: w.driveID, Prefix: orNull(prefix), CreatedAt: w.created, UpdatedAt: w.created}
	for i, s := range []taskStatus{
		{Key: "backlog", Name: "Backlog", Color: "gray"},
		{Key: "todo", Name: "Todo", Color: "blue"},
		{Key: "in_progress", Name: "In progress", Color: "yellow"},
		{Key: "done", Name: "Done", Color: "green", IsCompleted: true},
	} {
		s.ID = d.newID("sts")
		b.Statuses = append(b.Statuses, &status{taskStatus: s, IsDefault: i == 0, SortOrder: i})
	}
	w.boards = append(w.boards, b)
	return b
}

func (d seeder) addTasks(b *board, creator *person, tasks []task) {
	for i, t := range tasks {
		b.lastNumber++
		t.id, t.priority = cmp.Or(t.id, d.newID("task")), cmp.Or(t.priority, "none")
		t.board, t.number, t.creator = b, b.lastNumber, creator
		t.created = d.midnight(i - 14)
		t.touch(t.created.Add(2 * day))
		b.tasks = append(b.tasks, &t)
	}
}
