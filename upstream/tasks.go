package upstream

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/upstream/richtext"
)

// Board is a taskboard.
type Board struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Prefix    string   `json:"identifierPrefix"`
	Statuses  []Status `json:"statuses"`
	UpdatedAt string   `json:"updatedAt"`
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
	return directory(s, routeBoards.at(workspace))
}

// BoardWithID returns nil if there is none.
func BoardWithID(boards []Board, id string) *Board {
	if i := slices.IndexFunc(boards, func(b Board) bool { return b.ID == id }); i >= 0 {
		return &boards[i]
	}
	return nil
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
	// CreatorID may be empty.
	CreatorID string `json:"createdByUserId"`
	CreatedAt string `json:"createdAt"`
	UpdatedAt string `json:"updatedAt"`
	// Only a task that is read by itself has Blocks, which are its description with any formatting, and may
	// have a ThreadID, which is the root message of its comments.
	Blocks   jsontext.Value `json:"descriptionBlocks" coline:"optional"`
	ThreadID string         `json:"threadRootMessageId" coline:"optional"`
}

// IsFormatted reports whether the description has more than its text, which writing the text would erase.
func (t *TaskDetail) IsFormatted() bool {
	return !richtext.IsPlain(t.Blocks)
}

func (t *Task) foldFlatFields() {
	if t.Number == 0 {
		t.Number, _ = strconv.Atoi(t.Identifier[strings.LastIndexByte(t.Identifier, '-')+1:]) // it stays unknown
	}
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

// NameAssignees fills in the emails of the members whom Coline gave by id alone. If it named them all,
// this costs no call.
func (s *Session) NameAssignees(ctx context.Context, workspace string, tasks []Task) error {
	var unnamed []*Assignee
	var ids []string
	for i := range tasks {
		for j, assignee := range tasks[i].Assignees {
			if assignee.Email == "" {
				unnamed, ids = append(unnamed, &tasks[i].Assignees[j]), append(ids, assignee.ID)
			}
		}
	}
	people, err := s.People(ctx, workspace, ids)
	for _, assignee := range unnamed {
		assignee.Email = people[assignee.ID].Email
	}
	return err
}

// Task reads one task.
func (s *Session) Task(ctx context.Context, workspace, boardID, taskID string) (TaskDetail, error) {
	return s.oneTask(ctx, workspace, boardID, routeTask.at(workspace, boardID, taskID))
}

// NameTask fills in the key of a task that Coline gave in the flat form, which has none. That costs a list,
// unless one has shown the task before.
func (s *Session) NameTask(ctx context.Context, workspace, boardID string, task *Task) error {
	if task.Number != 0 || s.client.taskPlaces(workspace).of(task.ID).listed {
		return nil
	}
	const enoughOfATitle = 100
	list, err := s.Tasks(ctx, workspace, boardID, TaskFilter{Words: words.First(task.Title, enoughOfATitle)})
	if i := slices.IndexFunc(list.Items, func(t Task) bool { return t.ID == task.ID }); i >= 0 {
		task.Number, task.Identifier = list.Items[i].Number, list.Items[i].Identifier
	}
	return err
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
	return s.oneTask(ctx, workspace, boardID, routeCreateTask.at(workspace, boardID).sending(input))
}

// UpdateTask changes a task. Coline's reply does not show the result.
func (s *Session) UpdateTask(ctx context.Context, workspace, boardID, taskID string, input TaskInput) error {
	err := s.perform(ctx, routeUpdateTask.at(workspace, boardID, taskID).sending(input))
	if err == nil && input.StatusID != "" {
		s.client.taskPlaces(workspace).moved(taskID, input.StatusID)
	}
	return err
}

// DeleteTask removes a task.
func (s *Session) DeleteTask(ctx context.Context, workspace, boardID, taskID string) error {
	return s.perform(ctx, routeDeleteTask.at(workspace, boardID, taskID))
}

func (s *Session) oneTask(ctx context.Context, workspace, boardID string, r typedRequest[none, TaskDetail]) (TaskDetail, error) {
	detail, err := fetch(ctx, s, r)
	if err != nil {
		return TaskDetail{}, err
	}
	task := &detail.Task
	task.foldFlatFields()
	// The flat form has no key, which a list may have shown.
	switch known := s.client.taskPlaces(workspace).of(task.ID); {
	case known.boardID == boardID && task.Number == 0:
		task.Number, task.Identifier = known.number, known.identifier
	case known.taskNumber != taskNumber{boardID, task.Number}:
		notePlaces(s.client, workspace, boardID, nil, []Task{*task}, func(t *Task) *Task { return t })
	}
	return detail, nil
}
