package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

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

// boardTaskRow is a row of a list that spans boards.
type boardTaskRow struct {
	taskRow
	BoardID string `json:"board_id"`
	Board   string `json:"board"`
}

type task struct {
	taskRow
	BoardID     string `json:"board_id"`
	ThreadID    string `json:"thread_id,omitzero" jsonschema:"Its comments, for read_conversation and send_message."`
	Description string `json:"description,omitzero"`
	CreatedAt   string `json:"created_at,omitzero"`
	UpdatedAt   string `json:"updated_at,omitzero"`
}

type taskResult struct {
	Task task         `json:"task"`
	Note toolkit.Note `json:"note,omitzero"`
}

var _ = define(toolkit.Spec{
	Name:        "get_task",
	Description: "One task with its description, and the thread_id of its comments.",
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       1,
	MoreCalls:   "For a task not seen before: a list of its board, or without a key or board_id, one for each board until it is found.",
	Examples: []string{
		"show the details of a task", "read a ticket's description", "open this issue", "who is assigned to this task",
		"when is the ticket due", "what is the status of ENG-12", "see the comments on a task", "tell me more about that bug",
		"who owns this card", "what priority is it", "who is handling or working on ENG-12", "has this task been finished",
	},
}, func(ctx context.Context, call *toolkit.Call, in onTask) (taskResult, error) {
	return withTask(ctx, call, in, func(t foundTask) (taskResult, error) {
		if !t.whole {
			if err := t.reread(ctx, call); err != nil {
				return taskResult{}, err
			}
		}
		// A long description comes in parts, and counts as read with the last.
		markRead(ctx, call, t.text())
		return taskResult{t.inFull(ctx, call), formattingNote(t.IsFormatted(), taskItem)}, nil
	})
})

func (t *foundTask) text() itemText {
	return itemText{taskItem, t.ID, t.Description}
}

func (t *foundTask) inFull(ctx context.Context, call *toolkit.Call) task {
	if t.whole {
		_ = call.Coline.NameTask(ctx, t.workspace, t.board.ID, &t.Task) // the task is worth having without its key
	}
	return task{
		taskRow: t.row(ctx, call),
		BoardID: t.board.ID, ThreadID: t.ThreadID, Description: t.Description, CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt,
	}
}

func (t *foundTask) row(ctx context.Context, call *toolkit.Call) taskRow {
	return boardTaskRows(ctx, call, t.workspace, []foundTask{*t})[0].taskRow
}

func (on onBoard) rows(ctx context.Context, call *toolkit.Call, tasks []upstream.Task) []taskRow {
	_ = call.Coline.NameAssignees(ctx, on.Workspace, tasks) // other_assignees shows the gap
	rows := make([]taskRow, len(tasks))
	for i := range tasks {
		rows[i] = newTaskRow(call, on.Workspace, on.BoardID, &tasks[i])
	}
	return rows
}

func boardTaskRows(ctx context.Context, call *toolkit.Call, workspace string, tasks []foundTask) []boardTaskRow {
	_ = call.Coline.NameAssignees(ctx, workspace, convert(tasks, func(t foundTask) upstream.Task { return t.Task })) // as in rows
	return convert(tasks, func(t foundTask) boardTaskRow {
		return boardTaskRow{newTaskRow(call, workspace, t.board.ID, &t.Task), t.board.ID, t.board.Name}
	})
}

func newTaskRow(call *toolkit.Call, workspace, boardID string, t *upstream.Task) taskRow {
	row := taskRow{
		TaskID: t.ID, Identifier: t.Identifier, Title: t.Title, Status: t.Status.Name,
		Completed: t.IsCompleted, Priority: t.Priority, DueDate: t.DueDate,
		URL: call.Coline.Link(upstream.TaskLink, workspace, boardID, t.ID),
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
