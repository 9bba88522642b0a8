package tools

import (
	"context"
	"strings"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type createTaskInput struct {
	onBoard
	Title string `json:"title"`
	taskFields
	repeatable
}

type createdTask struct {
	taskResult
	repeated
}

var _ = define(toolkit.Spec{
	Name:        "create_task",
	Description: "Add a task to a board, in its default status unless one is given.",
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       2,
	Examples: []string{
		"create a task", "add a to-do", "open a new ticket", "report a bug", "put a card on the board", "log an issue for the crash",
		"make an action item for a colleague", "remind me to do something by Friday", "add this to the backlog",
		"turn this message into a task", "raise a feature request", "track this as a follow-up", "new todo with a due date",
		"I need to remember to pay a bill", "file an issue and assign it to a teammate", "add a chore to my todo list",
	},
}, func(ctx context.Context, call *toolkit.Call, in createTaskInput) (createdTask, error) {
	input, err := in.plainInput(in.Title)
	if err != nil {
		return createdTask{}, err
	}
	if len(in.Labels) > 0 {
		input.Labels = edited(nil, in.Labels, nil, strings.EqualFold)
	}
	if in.ClientRequestID != "" { // a name that was tried as an id would make a retry look like another request
		board, err := findBoard(ctx, call, in.Workspace, in.BoardID)
		if err != nil {
			return createdTask{}, err
		}
		in.BoardID = board.ID
	}
	return withBoard(ctx, call, &in.onBoard, func() (createdTask, error) {
		err := fanout.All(
			func() (err error) { input.StatusID, err = in.statusID(ctx, call, in.StatusID); return err },
			func() (err error) {
				input.AssigneeIDs, err = memberIDs(ctx, call, in.Workspace, "assignee_emails", in.AssigneeEmails)
				return err
			},
		)
		if err != nil {
			return createdTask{}, err
		}
		return in.create(ctx, call, input)
	})
})

func (in createTaskInput) create(ctx context.Context, call *toolkit.Call, input upstream.TaskInput) (createdTask, error) {
	t := taskWithID(in.Workspace, in.BoardID, "")
	repeat, err := in.createOnce(ctx, call, "task", in, func(ctx context.Context) (id string, err error) {
		t.TaskDetail, err = call.Coline.CreateTask(ctx, in.Workspace, in.BoardID, input)
		return t.ID, err
	}, func(id string) error {
		t.ID = id
		return t.reread(ctx, call)
	})
	switch {
	case err != nil:
		return createdTask{}, err
	case repeat.Repeat:
		return createdTask{taskResult{Task: t.inFull(ctx, call)}, repeat}, nil
	}
	markRead(ctx, call, t.text())
	return createdTask{taskResult: t.readBack(ctx, call, "created")}, nil
}

// readBack reports a task after a write that succeeded, which a failed read does not undo.
func (t *foundTask) readBack(ctx context.Context, call *toolkit.Call, done string) (result taskResult) {
	if err := t.reread(ctx, call); err != nil {
		result.Note.Add("The task was %s, but could not be read back, so fields are missing here. Do not repeat the call; get_task shows it.", done)
	}
	result.Task = t.inFull(ctx, call)
	return result
}

type updateTaskInput struct {
	onTask
	taskChanges
	DiscardFormatting bool `json:"discard_formatting,omitzero"`
}

var _ = define(toolkit.Spec{
	Name:        "update_task",
	Description: "Change a task. Empty fields stay as they are. labels and assignee_emails replace the list; add_ and remove_ keep the rest.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       2,
	MoreCalls:   "One more for a description, or to add or remove labels or assignees. To find the task, as get_task.",
	Examples: []string{
		"change a task's due date", "mark a ticket complete", "close this issue", "assign the bug to a colleague",
		"move the card to in progress", "set the priority to high", "add a label to a task", "rename a ticket", "reopen the task",
		"push the deadline back", "edit a task's description", "reassign it to me", "tick off a to-do I finished",
		"hand this ticket over to someone else", "unassign me from ENG-12", "resolve the bug as fixed", "ENG-12 is done",
		"extend the deadline to Monday", "put ENG-12 in review", "make this task urgent",
	},
}, func(ctx context.Context, call *toolkit.Call, in updateTaskInput) (taskResult, error) {
	edit, err := in.edit(ctx, call, in.Workspace)
	if err != nil {
		return taskResult{}, err
	}
	edit.discardFormatting = in.DiscardFormatting
	return withTask(ctx, call, in.onTask, func(t foundTask) (taskResult, error) {
		if err := edit.apply(ctx, call, &t); err != nil {
			return taskResult{}, err
		}
		// What was read before the write no longer holds.
		t.TaskDetail, t.whole = upstream.TaskDetail{Task: upstream.Task{ID: t.ID, Identifier: t.Identifier, Title: in.Title}}, false
		return t.readBack(ctx, call, "updated"), nil
	})
})

func (e taskEdit) apply(ctx context.Context, call *toolkit.Call, t *foundTask) error {
	ctx, unlock, err := lockItems(ctx, call, taskItem, t.ID)
	if err != nil {
		return err
	}
	defer unlock()
	if e.needsCurrent() {
		if err := t.reread(ctx, call); err != nil {
			return err
		}
	}
	input, err := e.inputFor(ctx, call, t)
	if err != nil {
		return err
	}
	return writeTask(ctx, call, t, input)
}

type deletedTask struct {
	TaskID     string `json:"task_id"`
	Identifier string `json:"identifier,omitzero"`
	Title      string `json:"title"`
	Deleted    bool   `json:"deleted"`
	URL        string `json:"url" jsonschema:"The board that it was on."`
}

var _ = define(toolkit.Spec{
	Name:        "delete_task",
	Description: "Delete a task. To finish one instead, set its status with update_task.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       2,
	MoreCalls:   "To find the task, as get_task.",
	Examples: []string{
		"delete a task", "remove this ticket permanently", "get rid of the duplicate issue", "erase a card from the board",
		"drop a to-do made by mistake", "trash that bug report", "scrap ENG-12",
	},
}, func(ctx context.Context, call *toolkit.Call, in onTask) (deletedTask, error) {
	return withTask(ctx, call, in, func(t foundTask) (deletedTask, error) {
		if t.Title == "" {
			if err := t.reread(ctx, call); err != nil {
				return deletedTask{}, err
			}
		}
		return deletedTask{
			TaskID: t.ID, Identifier: t.Identifier, Title: t.Title, Deleted: true, URL: call.Coline.Link(upstream.BoardLink, t.workspace, t.board.ID),
		}, call.Coline.DeleteTask(ctx, t.workspace, t.board.ID, t.ID)
	})
})
