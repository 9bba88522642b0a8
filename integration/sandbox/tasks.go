package sandbox

import (
	"cmp"
	"slices"
	"time"
)

var errTaskNotFound = notFound("TASK_NOT_FOUND", "Task")

type task struct {
	id, title, description, priority string

	board                       *board
	number                      int
	status                      *status
	labels                      []string
	assignees                   []*person
	creator                     *person
	due                         *time.Time
	created, updated, completed time.Time
	relations                   []*relation
	timeEntries                 []timeEntry
	embeds                      []docNode     // blocks of the description that its text does not show
	comments                    *conversation // its first message is the root of the others
	searchable                  searchText
}

type taskInput struct {
	Title       optional[string]     `json:"title"`
	Description optional[string]     `json:"description"`
	StatusID    optional[string]     `json:"statusId"`
	Priority    optional[string]     `json:"priority"`
	DueDate     optional[*time.Time] `json:"dueDate"`
	Labels      optional[[]string]   `json:"labels"`
	AssigneeIDs optional[[]string]   `json:"assigneeUserIds"`
}

func (c *call) visibleTasks() []*task {
	return gather(c.visibleBoards(), func(b *board) []*task { return b.tasks })
}

func (c *call) listTasks() (any, error) {
	b, err := c.board()
	if err != nil {
		return nil, err
	}
	listCap := c.server.opts.TaskListCap
	limit := listCap
	if c.unkind() {
		limit = publishedDefaultLimit
	}
	limit, err = c.limit(limit)
	if err != nil {
		return nil, err
	}
	words, statusID, assigneeID := c.query.Get("q"), c.query.Get("statusId"), c.query.Get("assigneeUserId")
	isAssignee := func(p *person) bool { return p.ID == assigneeID }
	tasks := filter(b.tasks, func(t *task) bool {
		return (words == "" || containsFold(t.title, words) || containsFold(t.description, words)) &&
			(statusID == "" || t.status.ID == statusID) &&
			(assigneeID == "" || slices.ContainsFunc(t.assignees, isAssignee))
	})
	tasks = tasks[:min(len(tasks), limit, listCap)]
	return named[[]nestedTask]{"tasks": transform(tasks, (*task).nested)}, nil
}

func taskByID(tasks []*task, id string) *task {
	return find(tasks, func(t *task) bool { return t.id == id })
}

func (c *call) task() (*task, error) {
	b, err := c.board()
	if err != nil {
		return nil, err
	}
	t := taskByID(b.tasks, c.PathValue("task"))
	if t == nil {
		return nil, errTaskNotFound
	}
	return t, nil
}

func (c *call) getTask() (any, error) {
	t, err := c.task()
	if err != nil {
		return nil, err
	}
	extras := taskExtras{DescriptionBlocks: c.blocks(t.description, t.embeds), ThreadRootMessageID: orNull(t.threadID())}
	if c.server.opts.FlatTasks {
		return named[flatTaskDetail]{"task": {t.flat(), extras}}, nil
	}
	return named[nestedTaskDetail]{"task": {t.nested(), extras, t.status.ID}}, nil
}

func (c *call) createTask() (any, error) {
	var in taskInput
	b, err := c.board()
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	tasks, err := c.addTasks(b, in)
	if err != nil {
		return nil, err
	}
	return created{named[createdTask]{"task": tasks[0].asCreated()}}, nil
}

// addTasks checks every input before it adds a task.
func (c *call) addTasks(b *board, inputs ...taskInput) ([]*task, error) {
	defaultStatus := find(b.Statuses, func(s *status) bool { return s.IsDefault })
	var tasks []*task
	for _, in := range inputs {
		t, err := c.editedTask(task{board: b, status: defaultStatus, priority: "none", creator: c.person}, in)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	for _, t := range tasks {
		b.lastNumber++
		t.id, t.number, t.created = c.server.newID("task"), b.lastNumber, t.updated
		b.tasks = append(b.tasks, t)
		c.announceTask("created", t)
	}
	return tasks, nil
}

func (c *call) updateTask() (any, error) {
	var in taskInput
	t, err := c.task()
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	edited, err := c.editedTask(*t, in)
	if err != nil {
		return nil, err
	}
	*t = *edited
	c.announceTask("updated", t)
	return acknowledged, nil
}

func (c *call) deleteTask() (any, error) {
	t, err := c.task()
	if err != nil {
		return nil, err
	}
	c.removeTask(t)
	return acknowledged, nil
}

func (c *call) removeTask(t *task) {
	t.board.tasks = without(t.board.tasks, t)
	c.announceTask("deleted", t)
}

// editedTask applies the input to a copy, so that a refused request changes nothing.
func (c *call) editedTask(t task, in taskInput) (*task, error) {
	var err error
	in.Title.applyTo(&t.title)
	in.Description.applyTo(&t.description)
	if in.Description.given {
		t.embeds = nil
	}
	in.Priority.applyTo(&t.priority)
	in.DueDate.applyTo(&t.due)
	in.Labels.applyTo(&t.labels)
	if in.StatusID.given {
		t.status = find(t.board.Statuses, func(s *status) bool { return s.ID == in.StatusID.value })
		if t.status == nil {
			return nil, invalid("statusId", "not a status of this taskboard")
		}
	}
	if in.AssigneeIDs.given {
		t.assignees, err = c.workspace.membersByID("assigneeUserIds", in.AssigneeIDs.value)
	}
	t.touch(c.server.stamp())
	return &t, cmp.Or(err,
		required("title", t.title),
		oneOf("priority", t.priority, "none", "low", "medium", "high", "urgent"))
}

func (t *task) threadID() string {
	if t.comments == nil || len(t.comments.messages) == 0 {
		return ""
	}
	return t.comments.messages[0].ID
}

func (t *task) touch(now time.Time) {
	t.updated = now
	if !t.status.IsCompleted {
		t.completed = time.Time{}
	} else if t.completed.IsZero() {
		t.completed = now
	}
}
