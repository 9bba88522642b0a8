package tools

import (
	"cmp"
	"context"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type onTask struct {
	onBoard
	TaskID string `json:"task_id" jsonschema:"From list_tasks or find_task; not a key like COL-42."`
}

type taskRow struct {
	TaskID         string   `json:"task_id"`
	Identifier     string   `json:"identifier,omitzero"`
	Title          string   `json:"title"`
	Status         string   `json:"status,omitzero"`
	Completed      bool     `json:"completed,omitzero"`
	Priority       string   `json:"priority,omitzero"`
	DueDate        string   `json:"due_date,omitzero"`
	Labels         []string `json:"labels,omitzero"`
	AssigneeEmails []string `json:"assignee_emails,omitzero"`
	OtherAssignees int      `json:"other_assignees,omitzero" jsonschema:"Assignees whose email is not known."`
	URL            string   `json:"url"`
}

type task struct {
	taskRow
	BoardID     string `json:"board_id"`
	Description string `json:"description,omitzero"`
	CreatedAt   string `json:"created_at,omitzero"`
	UpdatedAt   string `json:"updated_at,omitzero"`
}

type taskResult struct {
	Task task   `json:"task"`
	Note string `json:"note,omitzero"`
}

type listTasksInput struct {
	onBoard
	Query         string `json:"query,omitzero" jsonschema:"A word or exact phrase in the title or description."`
	StatusID      string `json:"status_id,omitzero" jsonschema:"A status's id or name."`
	AssigneeEmail string `json:"assignee_email,omitzero"`
	Limit         int    `json:"limit,omitzero" min:"1" max:"1000" jsonschema:"Default 100."`
	Cursor        string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type taskList struct {
	Tasks []taskRow `json:"tasks"`
	listEnd
	URL string `json:"url"`
}

var listTasks = toolkit.Define(toolkit.Spec{
	Name:        "list_tasks",
	Title:       "List tasks",
	Description: "Tasks on a board, without descriptions, filtered by status, assignee or words. If complete is false, more may match.",
	Scope:       scope.TaskboardsRead,
	Hints:       toolkit.Reads,
	Listed:      toolkit.AtMCP | toolkit.AtAgent,
	Calls:       1,
}, func(ctx context.Context, call *toolkit.Call, in listTasksInput) (taskList, error) {
	page, err := toolkit.PageAt(in.Cursor, cmp.Or(in.Limit, 100))
	if err != nil {
		return taskList{}, err
	}
	filter, err := in.filter(ctx, call)
	if err != nil {
		return taskList{}, err
	}
	filter.Limit = page.End + 1 // the extra task shows whether there is a next page
	found, err := call.Coline.Tasks(ctx, in.Workspace, in.BoardID, filter)
	if err != nil {
		return taskList{}, err
	}
	tasks, next := toolkit.Cut(found.Items, page)
	list := taskList{in.rows(ctx, call, tasks), endAt(next), call.Coline.Link(upstream.BoardLink, in.Workspace, in.BoardID)}
	if next == "" && found.MayBeCut {
		list.leaveOut("Coline gave %d tasks and may have left out more. Narrow the list by status_id, assignee_email or query.", len(found.Items))
	}
	return list, nil
})

func (in listTasksInput) filter(ctx context.Context, call *toolkit.Call) (upstream.TaskFilter, error) {
	filter := upstream.TaskFilter{Words: in.Query}
	var lookups []func() error
	if in.StatusID != "" {
		lookups = append(lookups, func() (err error) {
			filter.StatusID, err = in.statusID(ctx, call, in.StatusID)
			return err
		})
	}
	if in.AssigneeEmail != "" {
		lookups = append(lookups, func() error {
			ids, err := memberIDs(ctx, call, in.Workspace, "assignee_email", []string{in.AssigneeEmail})
			if err == nil {
				filter.AssigneeID = ids[0]
			}
			return err
		})
	}
	err := fanout.All(lookups...)
	return filter, err
}

var getTask = toolkit.Define(toolkit.Spec{
	Name:        "get_task",
	Title:       "Get task",
	Description: "One task in full, with its description.",
	Scope:       scope.TaskboardsRead,
	Hints:       toolkit.Reads,
	Listed:      toolkit.AtMCP | toolkit.AtAgent,
	Calls:       1,
}, func(ctx context.Context, call *toolkit.Call, in onTask) (taskResult, error) {
	detail, err := call.Coline.Task(ctx, in.Workspace, in.BoardID, in.TaskID)
	if err != nil {
		return taskResult{}, err
	}
	return taskResult{Task: in.inFull(ctx, call, detail)}, nil
})

func (on onBoard) inFull(ctx context.Context, call *toolkit.Call, detail upstream.TaskDetail) task {
	return task{
		taskRow:     on.rows(ctx, call, []upstream.Task{detail.Task})[0],
		BoardID:     on.BoardID,
		Description: detail.Description,
		CreatedAt:   detail.CreatedAt,
		UpdatedAt:   detail.UpdatedAt,
	}
}

func (on onBoard) rows(ctx context.Context, call *toolkit.Call, tasks []upstream.Task) []taskRow {
	_ = call.Coline.NameAssignees(ctx, on.Workspace, tasks) // other_assignees shows the gap
	rows := make([]taskRow, len(tasks))
	for i := range tasks {
		rows[i] = on.row(call, &tasks[i])
	}
	return rows
}

func (on onBoard) row(call *toolkit.Call, t *upstream.Task) taskRow {
	row := taskRow{
		TaskID: t.ID, Identifier: t.Identifier, Title: t.Title, Status: t.Status.Name,
		Completed: t.IsCompleted, Priority: t.Priority, DueDate: t.DueDate,
		URL: call.Coline.Link(upstream.TaskLink, on.Workspace, on.BoardID, t.ID),
	}
	if len(t.Labels) > 0 {
		row.Labels = t.Labels
	}
	for _, assignee := range t.Assignees {
		if assignee.Email != "" {
			row.AssigneeEmails = append(row.AssigneeEmails, assignee.Email)
		} else {
			row.OtherAssignees++
		}
	}
	return row
}
