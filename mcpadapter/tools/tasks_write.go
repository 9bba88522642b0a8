package tools

import (
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// Coline stores a due date as an instant. 10:00 UTC is the same calendar day from Hawaii to New
// Zealand in summer, which neither midnight nor noon is.
const plainDueDateTime = 10 * time.Hour

type taskFields struct {
	Description    string   `json:"description,omitzero" max:"100000" jsonschema:"Plain text."`
	StatusID       string   `json:"status_id,omitzero" jsonschema:"A status's id or name."`
	Priority       string   `json:"priority,omitzero" enum:"none,low,medium,high,urgent"`
	DueDate        string   `json:"due_date,omitzero" jsonschema:"2027-01-15, or an ISO 8601 time with offset."`
	Labels         []string `json:"labels,omitzero"`
	AssigneeEmails []string `json:"assignee_emails,omitzero"`
}

// plainInput holds the fields that need nothing looked up.
func (f taskFields) plainInput(title string) (upstream.TaskInput, error) {
	input := upstream.TaskInput{Title: title, Priority: f.Priority}
	if f.Description != "" {
		input.Description = &f.Description
	}
	if f.DueDate == "" {
		return input, nil
	}
	due, err := parseTime("due_date", f.DueDate)
	if err == nil {
		due.Time, err = due.moment(time.UTC)
	}
	switch {
	case err != nil:
		return input, err
	case due.Precision == when.WallClock:
		return input, toolkit.Refuse("due_date: the time has no offset. Add one, as in %s+01:00, or give the date alone.",
			due.Time.Format("2006-01-02T15:04:05"))
	case due.isDate():
		due.Time = due.Time.Add(plainDueDateTime)
	}
	input.DueDate.Value = due.Time.UTC().Format(time.RFC3339Nano)
	return input, nil
}

type createTaskInput struct {
	onBoard
	Title string `json:"title"`
	taskFields
}

var createTask = toolkit.Define(toolkit.Spec{
	Name:        "create_task",
	Title:       "Create task",
	Description: "Add a task to a board, in its default status unless one is given. Each call makes a new task: after a timeout, look with find_task before you retry.",
	Scope:       scope.TaskboardsWrite,
	Hints:       toolkit.Hints{},
	Listed:      toolkit.AtMCP | toolkit.AtAgent,
	Calls:       2,
}, func(ctx context.Context, call *toolkit.Call, in createTaskInput) (taskResult, error) {
	input, err := in.plainInput(in.Title)
	if err != nil {
		return taskResult{}, err
	}
	if len(in.Labels) > 0 {
		input.Labels = edited(nil, in.Labels, nil, strings.EqualFold)
	}
	err = fanout.All(
		func() (err error) { input.StatusID, err = in.statusID(ctx, call, in.StatusID); return err },
		func() (err error) {
			input.AssigneeIDs, err = memberIDs(ctx, call, in.Workspace, "assignee_emails", in.AssigneeEmails)
			return err
		},
	)
	if err != nil {
		return taskResult{}, err
	}
	created, err := call.Coline.CreateTask(ctx, in.Workspace, in.BoardID, input)
	if err != nil {
		return taskResult{}, err
	}
	return in.readBack(ctx, call, created, "created"), nil
})

// readBack reports a task after a write that succeeded, which a failed read does not undo.
func (on onBoard) readBack(ctx context.Context, call *toolkit.Call, known upstream.TaskDetail, done string) taskResult {
	detail, err := call.Coline.Task(ctx, on.Workspace, on.BoardID, known.ID)
	if err != nil {
		return taskResult{
			Task: on.inFull(ctx, call, known),
			Note: "The task was " + done + ", but could not be read back, so fields are missing here. Do not repeat the call; get_task shows it.",
		}
	}
	return taskResult{Task: on.inFull(ctx, call, detail)}
}

type updateTaskInput struct {
	onTask
	Title string `json:"title,omitzero"`
	taskFields
	AddLabels            []string  `json:"add_labels,omitzero"`
	RemoveLabels         []string  `json:"remove_labels,omitzero"`
	AddAssigneeEmails    []string  `json:"add_assignee_emails,omitzero"`
	RemoveAssigneeEmails []string  `json:"remove_assignee_emails,omitzero"`
	Clear                clearList `json:"clear,omitzero" enum:"description,due_date,labels,assignee_emails" jsonschema:"Fields to empty."`
}

var updateTask = toolkit.Define(toolkit.Spec{
	Name:  "update_task",
	Title: "Update task",
	Description: "Change a task. Fields left out or empty stay as they are. labels and assignee_emails replace the whole list; " +
		"the add_ and remove_ forms keep the rest.",
	Scope:     scope.TaskboardsWrite,
	Hints:     toolkit.Hints{Destructive: true, Idempotent: true},
	Listed:    toolkit.AtMCP | toolkit.AtAgent,
	Calls:     2,
	MoreCalls: "One more to add or remove labels or assignees.",
}, func(ctx context.Context, call *toolkit.Call, in updateTaskInput) (taskResult, error) {
	input, err := in.plainChanges()
	if err != nil {
		return taskResult{}, err
	}
	if in.labelChange().asked() || in.assigneeChange().asked() {
		// Coline takes only whole lists, so of two edits at once, one would undo the other.
		unlock, err := call.Store.Lock(ctx, "task "+in.TaskID)
		if err != nil {
			return taskResult{}, err
		}
		defer unlock()
	}
	if err := in.addLookedUpChanges(ctx, call, &input); err != nil {
		return taskResult{}, err
	}
	if reflect.ValueOf(input).IsZero() {
		return taskResult{}, nothingToChange()
	}
	if err := call.Coline.UpdateTask(ctx, in.Workspace, in.BoardID, in.TaskID, input); err != nil {
		return taskResult{}, err
	}
	return in.readBack(ctx, call, upstream.TaskDetail{Task: upstream.Task{ID: in.TaskID, Title: in.Title}}, "updated"), nil
})

func (in updateTaskInput) labelChange() listChange {
	return listChange{"labels", in.Labels, in.AddLabels, in.RemoveLabels, in.Clear.has("labels")}
}

func (in updateTaskInput) assigneeChange() listChange {
	return listChange{"assignee_emails", in.AssigneeEmails, in.AddAssigneeEmails, in.RemoveAssigneeEmails, in.Clear.has("assignee_emails")}
}

func (in updateTaskInput) plainChanges() (upstream.TaskInput, error) {
	err := in.Clear.check(map[string]bool{
		"description": in.Description != "", "due_date": in.DueDate != "",
		"labels": len(in.Labels) > 0, "assignee_emails": len(in.AssigneeEmails) > 0,
	})
	if err != nil {
		return upstream.TaskInput{}, err
	}
	input, err := in.plainInput(in.Title)
	input.DueDate.Clear = in.Clear.has("due_date")
	if in.Clear.has("description") {
		input.Description = new("")
	}
	return input, err
}

func (in updateTaskInput) addLookedUpChanges(ctx context.Context, call *toolkit.Call, input *upstream.TaskInput) error {
	labels, assignees := in.labelChange(), in.assigneeChange()
	var members roster
	var current upstream.TaskDetail
	err := fanout.All(
		func() (err error) { input.StatusID, err = in.statusID(ctx, call, in.StatusID); return err },
		func() (err error) {
			members, err = rosterWithEmails(ctx, call, in.Workspace, assignees.set, assignees.add, assignees.remove)
			return err
		},
		func() (err error) {
			if labels.needsCurrent() || assignees.needsCurrent() {
				current, err = call.Coline.Task(ctx, in.Workspace, in.BoardID, in.TaskID)
			}
			return err
		},
	)
	if err != nil {
		return err
	}
	if input.Labels, err = labels.apply(current.Labels, strings.EqualFold); err != nil {
		return err
	}
	var assigned roster
	if current.Assignees != nil {
		assigned = convert(current.Assignees, func(a upstream.Assignee) upstream.Person { return upstream.Person{ID: a.ID, Email: a.Email} })
	}
	input.AssigneeIDs, err = assignees.applyToPeople(assigned, members)
	return err
}

type deletedTask struct {
	TaskID     string `json:"task_id"`
	Identifier string `json:"identifier,omitzero"`
	Title      string `json:"title"`
	Deleted    bool   `json:"deleted"`
	URL        string `json:"url" jsonschema:"The board that it was on."`
}

var deleteTask = toolkit.Define(toolkit.Spec{
	Name:        "delete_task",
	Title:       "Delete task",
	Description: "Delete a task. To finish one instead, set its status with update_task.",
	Scope:       scope.TaskboardsWrite,
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Listed:      toolkit.AtMCP | toolkit.AtAgent,
	Calls:       2,
}, func(ctx context.Context, call *toolkit.Call, in onTask) (deletedTask, error) {
	detail, err := call.Coline.Task(ctx, in.Workspace, in.BoardID, in.TaskID)
	if err == nil {
		err = call.Coline.DeleteTask(ctx, in.Workspace, in.BoardID, in.TaskID)
	}
	return deletedTask{
		TaskID: in.TaskID, Identifier: detail.Identifier, Title: detail.Title, Deleted: true,
		URL: call.Coline.Link(upstream.BoardLink, in.Workspace, in.BoardID),
	}, err
})
