package tools

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// writesAtOnce makes two round trips of the longest list, and lets a refusal by Coline spare the second.
const writesAtOnce = 15

type updateTasksInput struct {
	toolkit.InWorkspace
	TaskIDs []string `json:"task_ids" max:"25" jsonschema:"Keys, ids or links."`
	taskChanges
}

type updatedTasks struct {
	Tasks    []taskOutcome `json:"tasks"`
	Complete bool          `json:"complete" jsonschema:"Whether every task was updated."`
	Note     toolkit.Note  `json:"note,omitzero"`
}

type taskOutcome struct {
	TaskID     string `json:"task_id"`
	Identifier string `json:"identifier,omitzero"`
	Title      string `json:"title"`
	Outcome    string `json:"outcome" enum:"updated,failed,unknown" jsonschema:"After unknown, read the task before you try again."`
	Error      string `json:"error,omitzero"`
	URL        string `json:"url"`
}

const (
	taskUpdated = "updated"
	taskFailed  = "failed"
	taskUnknown = "unknown"
)

// Outcome implements [toolkit.HasOutcome].
func (u *updatedTasks) Outcome() audit.Outcome {
	switch {
	case u.Complete:
		return audit.OK
	case slices.ContainsFunc(u.Tasks, func(t taskOutcome) bool { return t.Outcome == taskUnknown }):
		return audit.Unknown
	}
	return audit.Failed
}

var _ = define(toolkit.Spec{
	Name:        "update_tasks",
	Description: "update_task's change on several tasks, with an outcome for each.",
	Does:        toolkit.Does(upstream.Update, upstream.KindTask),
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Listed:      toolkit.AtMCP,
	Calls:       2,
	MoreCalls:   "A write for each task, and a read for each board; two to add or remove labels or assignees. A read for each task to change descriptions.",
	Examples: []string{
		"update several tasks at once", "bulk edit tickets", "mark all these tasks done", "close multiple issues",
		"reassign all of someone's tasks", "move every card in review to done", "set the same due date on many tasks",
		"batch change the priority", "label these five bugs", "mass assign a list of tickets in one go",
	},
}, func(ctx context.Context, call *toolkit.Call, in updateTasksInput) (updatedTasks, error) {
	if len(in.TaskIDs) == 0 {
		return updatedTasks{}, toolkit.Refuse("task_ids: name at least one task.")
	}
	edit, err := in.edit(ctx, call, in.Workspace)
	if err != nil {
		return updatedTasks{}, err
	}
	tasks, err := findTasks(ctx, call, in.Workspace, "task_ids", "", in.TaskIDs...)
	if err != nil {
		return updatedTasks{}, toolkit.Reword(err, "No task was changed. ", "")
	}
	ctx, unlock, err := lockItems(ctx, call, taskItem, convert(tasks, func(t foundTask) string { return t.ID })...)
	if err != nil {
		return updatedTasks{}, err
	}
	defer unlock()
	writes, err := edit.plan(ctx, call, tasks)
	if err == nil {
		err = call.ReserveWrites(ctx, len(writes))
	}
	if err != nil {
		return updatedTasks{}, toolkit.Reword(err, "No task was changed. ", "")
	}
	return writeTasks(ctx, call, writes)
})

// taskWrite is a change that has passed every check.
type taskWrite struct {
	*foundTask
	input upstream.TaskInput
}

func (e taskEdit) plan(ctx context.Context, call *toolkit.Call, tasks []foundTask) ([]taskWrite, error) {
	if err := e.readCurrent(ctx, call, tasks); err != nil {
		return nil, err
	}
	writes := make([]taskWrite, len(tasks))
	for i := range tasks {
		t := &tasks[i]
		input, err := e.inputFor(ctx, call, t)
		if err != nil {
			var otherwise string
			if input.Description != nil && t.IsFormatted() {
				otherwise = " Only update_task takes discard_formatting."
			}
			return nil, toolkit.Reword(err, "For "+t.name()+", ", otherwise)
		}
		writes[i] = taskWrite{t, input}
	}
	return writes, nil
}

func (t *foundTask) name() string {
	return suggest.Quote(cmp.Or(t.Identifier, t.Title))
}

// readCurrent reads the tasks again now that they are locked, if the change builds on them.
func (e taskEdit) readCurrent(ctx context.Context, call *toolkit.Call, tasks []foundTask) error {
	if !e.needsCurrent() {
		return nil
	}
	lookups := convert(tasks, func(t foundTask) *taskLookup { return lookupByID(t.board, t.ID) })
	if places := placesIn(call, tasks[0].workspace); e.plain.Description != nil {
		places.readEach(ctx, lookups) // a list does not show formatting
	} else {
		places.lookUp(ctx, lookups)
	}
	for i, l := range lookups {
		if errors.Is(l.err, errNoSuchTask) {
			return toolkit.Refuse("task_ids: %s has just been deleted or moved.", tasks[i].name())
		} else if l.err != nil {
			return l.err
		}
		l.task.Identifier = cmp.Or(l.task.Identifier, tasks[i].Identifier)
		tasks[i] = l.task
	}
	return nil
}

// writeTasks fails only if it is sure that no task was changed.
func writeTasks(ctx context.Context, call *toolkit.Call, writes []taskWrite) (updatedTasks, error) {
	var overLimit atomic.Pointer[error]
	outcomes := fanout.EachUpTo(writesAtOnce, writes, func(w taskWrite) (struct{}, error) {
		if err := overLimit.Load(); err != nil {
			return struct{}{}, *err
		}
		err := writeTask(ctx, call, w.foundTask, w.input)
		if upstream.HasStatus(err, http.StatusTooManyRequests) {
			overLimit.Store(&err)
		}
		return struct{}{}, err
	})
	var result updatedTasks
	counts := map[string]int{}
	for i, w := range writes {
		row := taskOutcome{TaskID: w.ID, Identifier: w.Identifier, Title: excerpt(cmp.Or(w.input.Title, w.Title)), Outcome: taskUpdated, URL: w.link(call)}
		if err := outcomes[i].Err; err != nil {
			row.Outcome, row.Error = taskFailed, toolkit.Explain(err).Message
			if failure, ok := errors.AsType[*upstream.Error](err); ok && failure.MayHaveApplied {
				row.Outcome = taskUnknown
			}
		}
		counts[row.Outcome]++
		result.Tasks = append(result.Tasks, row)
	}
	if counts[taskFailed] == len(writes) {
		return result, toolkit.Reword(outcomes[0].Err, "No task was changed. For "+writes[0].name()+": ", "")
	}
	if result.Complete = counts[taskUpdated] == len(writes); !result.Complete {
		result.Note.Add("Only %d of %d tasks are known to be updated. Repeat the call for the others alone.", counts[taskUpdated], len(writes))
	}
	return result, nil
}
