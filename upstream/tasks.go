package upstream

import (
	"context"
	"math/bits"
	"net/http"
	"strconv"
)

// Board is a taskboard.
type Board struct {
	ID       string   `json:"id"`
	Name     string   `json:"name"`
	Prefix   string   `json:"identifierPrefix"`
	Statuses []Status `json:"statuses"`
}

// Status is a column of a board.
type Status struct {
	ID          string  `json:"id"`
	Key         string  `json:"key"`
	Name        string  `json:"name"`
	IsDefault   bool    `json:"isDefault"`
	IsCompleted bool    `json:"isCompleted"`
	SortOrder   float64 `json:"sortOrder"`
}

// Boards lists the boards that the person can see.
func (s *Session) Boards(workspace string) Directory[Board] {
	return directory(s, routeBoards, workspace, func(ctx context.Context) ([]Board, error) {
		data, err := fetch[struct {
			Boards []Board `json:"taskboards"`
		}](ctx, s, routeBoards.at(workspace))
		return data.Boards, err
	})
}

// Task is a task without its text. Coline's SDK nests the status and assignees, and its OpenAPI
// description flattens them: the Flat fields are read too, and folded into the nested ones.
type Task struct {
	ID          string     `json:"id"`
	Number      int        `json:"taskNumber"`
	Identifier  string     `json:"identifier"`
	Title       string     `json:"title"`
	Status      TaskStatus `json:"status"`
	Priority    string     `json:"priority"`
	DueDate     string     `json:"dueDate"`
	IsCompleted bool       `json:"isCompleted"`
	// Labels and Assignees are nil where Coline did not report them. An assignee may have only an ID.
	Labels    []string   `json:"labels"`
	Assignees []Assignee `json:"assignees"`

	FlatStatusID    string   `json:"statusId"`
	FlatStatusName  string   `json:"statusName"`
	FlatAssigneeIDs []string `json:"assigneeUserIds"`
}

// TaskStatus is the status that a task is in.
type TaskStatus struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Assignee is a person whom a task is assigned to.
type Assignee struct {
	ID    string `json:"id"`
	Email string `json:"email"`
}

// TaskDetail is a task in full.
type TaskDetail struct {
	Task
	Description string `json:"description"`
	CreatedAt   string `json:"createdAt"`
	UpdatedAt   string `json:"updatedAt"`
}

func (t *Task) foldFlatFields() {
	if t.Status.ID == "" {
		t.Status = TaskStatus{ID: t.FlatStatusID, Name: t.FlatStatusName}
	}
	if t.Assignees == nil && t.FlatAssigneeIDs != nil {
		t.Assignees = make([]Assignee, len(t.FlatAssigneeIDs))
		for i, id := range t.FlatAssigneeIDs {
			t.Assignees[i].ID = id
		}
	}
}

// TaskFilter selects tasks on a board. Empty fields select all.
type TaskFilter struct {
	Words, StatusID, AssigneeID string
	Limit                       int
}

// TaskList is some or all of the tasks that match a filter.
type TaskList struct {
	Tasks []Task
	// MayBeCut means that more tasks may match.
	MayBeCut bool
}

// Tasks lists a board's tasks.
func (s *Session) Tasks(ctx context.Context, workspace, boardID string, filter TaskFilter) (TaskList, error) {
	list := func(limit string) ([]Task, error) {
		data, err := fetch[struct {
			Tasks []Task `json:"tasks"`
		}](ctx, s, routeTasks.at(workspace, boardID).where("limit", limit).
			where("q", filter.Words).where("statusId", filter.StatusID).where("assigneeUserId", filter.AssigneeID))
		return data.Tasks, err
	}
	tasks, err := list(strconv.Itoa(filter.Limit))
	mayBeDefault := false
	if HasStatus(err, http.StatusBadRequest) {
		// Coline's largest limit is not published, and it may refuse a larger one.
		tasks, err = list("")
		mayBeDefault = len(tasks) == 10 || len(tasks) == 15 // usual page sizes below any likely maximum
	}
	for i := range tasks {
		tasks[i].foldFlatFields()
	}
	return TaskList{Tasks: tasks, MayBeCut: len(tasks) >= filter.Limit || mayBeDefault || looksLikeCap(len(tasks))}, err
}

// looksLikeCap reports whether a list's length could be a server's silent maximum. The route gives
// no cursor or total and its maximum is not published, but maximums are round numbers.
func looksLikeCap(length int) bool {
	const smallestLikelyCap = 20
	return length >= smallestLikelyCap && (length%5 == 0 || bits.OnesCount(uint(length)) == 1)
}

// Task reads one task.
func (s *Session) Task(ctx context.Context, workspace, boardID, taskID string) (TaskDetail, error) {
	return s.oneTask(ctx, routeTask.at(workspace, boardID, taskID))
}

// TaskInput sets fields of a task. Zero fields are left as they are; an empty slice that is not nil
// empties its field.
type TaskInput struct {
	Title       string    `json:"title,omitzero"`
	Description *string   `json:"description,omitzero"`
	StatusID    string    `json:"statusId,omitzero"`
	Priority    string    `json:"priority,omitzero"`
	DueDate     Clearable `json:"dueDate,omitzero"`
	Labels      []string  `json:"labels,omitzero"`
	AssigneeIDs []string  `json:"assigneeUserIds,omitzero"`
}

// CreateTask adds a task. Coline's reply has no identifier, number or status name.
func (s *Session) CreateTask(ctx context.Context, workspace, boardID string, input TaskInput) (TaskDetail, error) {
	return s.oneTask(ctx, routeCreateTask.at(workspace, boardID).sending(input))
}

// UpdateTask changes a task. Coline's reply does not show the result.
func (s *Session) UpdateTask(ctx context.Context, workspace, boardID, taskID string, input TaskInput) error {
	_, err := fetch[acknowledgement](ctx, s, routeUpdateTask.at(workspace, boardID, taskID).sending(input))
	return err
}

// DeleteTask removes a task.
func (s *Session) DeleteTask(ctx context.Context, workspace, boardID, taskID string) error {
	_, err := fetch[acknowledgement](ctx, s, routeDeleteTask.at(workspace, boardID, taskID))
	return err
}

func (s *Session) oneTask(ctx context.Context, r request) (TaskDetail, error) {
	data, err := fetch[struct {
		Task TaskDetail `json:"task"`
	}](ctx, s, r)
	data.Task.foldFlatFields()
	return data.Task, err
}
