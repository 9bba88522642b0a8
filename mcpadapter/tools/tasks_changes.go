package tools

import (
	"context"
	"reflect"
	"strings"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type taskFields struct {
	Description    string   `json:"description,omitzero" max:"100000" jsonschema:"Plain text."`
	StatusID       string   `json:"status_id,omitzero" jsonschema:"Name or id."`
	Priority       string   `json:"priority,omitzero" enum:"none,low,medium,high,urgent"`
	DueDate        string   `json:"due_date,omitzero" jsonschema:"Date, or time with offset."`
	Labels         []string `json:"labels,omitzero"`
	AssigneeEmails []string `json:"assignee_emails,omitzero"`
}

// plainInput holds the fields that need nothing looked up.
func (f taskFields) plainInput(title string) (input upstream.TaskInput, err error) {
	input = upstream.TaskInput{Title: title, Priority: f.Priority}
	if f.Description != "" {
		input.Description = &f.Description
	}
	if f.DueDate != "" {
		input.DueDate.Value, err = storedDueDate(f.DueDate)
	}
	return input, err
}

// taskChanges are the arguments of an update of one task or of many.
type taskChanges struct {
	Title string `json:"title,omitzero"`
	taskFields
	AddLabels            []string  `json:"add_labels,omitzero"`
	RemoveLabels         []string  `json:"remove_labels,omitzero"`
	AddAssigneeEmails    []string  `json:"add_assignee_emails,omitzero"`
	RemoveAssigneeEmails []string  `json:"remove_assignee_emails,omitzero"`
	Clear                clearList `json:"clear,omitzero" enum:"description,due_date,labels,assignee_emails" jsonschema:"Fields to empty."`
}

// taskEdit is [taskChanges] with all that can be checked and looked up before any task is known.
type taskEdit struct {
	plain             upstream.TaskInput
	status            string
	labels, assignees listChange
	members           roster
	// discardFormatting lets a description be replaced that holds more than text.
	discardFormatting bool
}

func (c taskChanges) edit(ctx context.Context, call *toolkit.Call, workspace string) (edit taskEdit, err error) {
	err = c.Clear.check(map[string]bool{
		"description": c.Description != "", "due_date": c.DueDate != "",
		"labels": len(c.Labels) > 0, "assignee_emails": len(c.AssigneeEmails) > 0,
	})
	if err != nil {
		return edit, err
	}
	edit = taskEdit{
		status:    c.StatusID,
		labels:    listChange{"labels", c.Labels, c.AddLabels, c.RemoveLabels, c.Clear.has("labels")},
		assignees: listChange{"assignee_emails", c.AssigneeEmails, c.AddAssigneeEmails, c.RemoveAssigneeEmails, c.Clear.has("assignee_emails")},
	}
	if edit.plain, err = c.plainInput(c.Title); err != nil {
		return edit, err
	}
	edit.plain.DueDate.Clear = c.Clear.has("due_date")
	if c.Clear.has("description") {
		edit.plain.Description = new("")
	}
	if reflect.ValueOf(edit.plain).IsZero() && edit.status == "" && !edit.labels.asked() && !edit.assignees.asked() {
		return edit, nothingToChange()
	}
	if err := spellOutMe(ctx, call, workspace, c.AssigneeEmails, c.AddAssigneeEmails, c.RemoveAssigneeEmails); err != nil {
		return edit, err
	}
	edit.members, err = rosterWithEmails(ctx, call, workspace, c.AssigneeEmails, c.AddAssigneeEmails, c.RemoveAssigneeEmails)
	return edit, err
}

// needsCurrent reports whether the task has to be read under its lock. Coline takes only whole lists and texts.
func (e taskEdit) needsCurrent() bool {
	return e.labels.needsCurrent() || e.assignees.needsCurrent() || e.plain.Description != nil
}

// inputFor makes the write for one task, and refuses one that would lose something.
func (e taskEdit) inputFor(ctx context.Context, call *toolkit.Call, t *foundTask) (upstream.TaskInput, error) {
	input, board := e.plain, onBoard{toolkit.InWorkspace{Workspace: t.workspace}, t.board.ID}
	var assigned roster
	if t.Assignees != nil {
		assigned = convert(t.Assignees, func(a upstream.Assignee) upstream.Person { return upstream.Person{ID: a.ID, Email: a.Email} })
	}
	err := fanout.All(
		func() (err error) { input.StatusID, err = board.statusID(ctx, call, e.status); return err },
		func() (err error) { input.Labels, err = e.labels.apply(t.Labels, strings.EqualFold); return err },
		func() (err error) {
			input.AssigneeIDs, err = e.assignees.applyToPeople(assigned, e.members)
			return err
		},
	)
	switch {
	case err != nil || input.Description == nil:
		return input, err
	case *input.Description == t.Description && t.Description != "" && !e.discardFormatting:
		input.Description = nil // models send back what they read, and that must not cost the formatting
		return input, nil
	case t.IsFormatted() && !e.discardFormatting:
		return input, refuseFormattingLoss("description", taskItem, t.link(call))
	}
	return input, t.text().checkReplace(ctx, call, "description", *input.Description)
}

// writeTask sends a change under the task's lock. One that comes to nothing is not sent.
func writeTask(ctx context.Context, call *toolkit.Call, t *foundTask, input upstream.TaskInput) error {
	if reflect.ValueOf(input).IsZero() {
		return nil
	}
	err := call.Coline.UpdateTask(ctx, t.workspace, t.board.ID, t.ID, input)
	if err == nil && input.Description != nil {
		markRead(ctx, call, itemText{taskItem, t.ID, *input.Description})
	}
	return err
}
