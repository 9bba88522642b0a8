package tools

import (
	"cmp"
	"context"
	"errors"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// onTask is embedded in the input of a tool that works on one task.
type onTask struct {
	toolkit.InWorkspace
	TaskID  string `json:"task_id" jsonschema:"Key (COL-42), id or link."`
	BoardID string `json:"board_id,omitzero"`
}

// foundTask is a task whose board is known.
type foundTask struct {
	workspace string
	// board may have only its ID.
	board *upstream.Board
	upstream.TaskDetail
	// whole means that the task has been read by itself. A list lacks its thread and formatting, and otherwise only
	// its id may be known.
	whole bool
}

// taskWithID has not been read.
func taskWithID(workspace, boardID, id string) foundTask {
	return foundTask{workspace: workspace, board: &upstream.Board{ID: boardID}, TaskDetail: upstream.TaskDetail{Task: upstream.Task{ID: id}}}
}

func (t *foundTask) reread(ctx context.Context, call *toolkit.Call) error {
	detail, err := call.Coline.Task(ctx, t.workspace, t.board.ID, t.ID)
	if err == nil {
		detail.ID, detail.Identifier = cmp.Or(detail.ID, t.ID), cmp.Or(detail.Identifier, t.Identifier)
		t.TaskDetail, t.whole = detail, true
	}
	return err
}

func (t *foundTask) link(call *toolkit.Call) string {
	return call.Coline.Link(upstream.TaskLink, t.workspace, t.board.ID, t.ID)
}

// withTask calls use with the task that the arguments name. Given the ids of both task and board, it reads nothing.
func withTask[Result any](ctx context.Context, call *toolkit.Call, on onTask, use func(foundTask) (Result, error)) (result Result, err error) {
	keys, err := keysNamed(ctx, call, on.Workspace, on.TaskID)
	if err != nil {
		return result, err
	}
	if _, isRef := parseItemRef(on.TaskID); on.BoardID != "" && !isRef && !isLink(on.TaskID) && keys == nil {
		board := onBoard{on.InWorkspace, on.BoardID}
		return withBoard(ctx, call, &board, func() (Result, error) { return use(taskWithID(on.Workspace, board.BoardID, on.TaskID)) })
	}
	found, err := findTasks(ctx, call, on.Workspace, "task_id", on.BoardID, on.TaskID)
	if err != nil {
		return result, err
	}
	return use(found[0])
}

// taskName is what an argument says of a task.
type taskName struct {
	typed string
	// lookups are the places where it could be. Without any, it is sought by id.
	lookups []*taskLookup
	id      string
}

// findTasks reads the tasks that keys, ids or links name, each once and in their order. A board may be given.
// It fails unless it finds them all, and then says what is wrong with each.
func findTasks(ctx context.Context, call *toolkit.Call, workspace, field, board string, typed ...string) ([]foundTask, error) {
	places := placesIn(call, workspace)
	names, err := places.readNames(ctx, field, board, typed)
	if err != nil {
		return nil, err
	}
	var lookups []*taskLookup
	for _, name := range names {
		lookups = append(lookups, name.lookups...)
	}
	places.lookUp(ctx, lookups)
	var tasks []foundTask
	var problems toolkit.Note
	for _, name := range names {
		switch task, problem, err := places.pick(ctx, name, board == ""); {
		case problem != "":
			problems.Add("%s %s", suggest.Quote(name.typed), problem)
		case toolkit.OutOfReads(err):
			return nil, toolkit.Reword(err, field+": not every task could be looked up. ", " What was found is remembered, so the same call gets further.")
		case err != nil:
			return nil, err
		case !holdsTask(tasks, task.ID):
			tasks = append(tasks, task)
		}
	}
	if problems != "" {
		return nil, &toolkit.Failure{Message: field + ": " + string(problems), NotFound: true}
	}
	return tasks, nil
}

func (p taskPlaces) readNames(ctx context.Context, field, board string, typed []string) ([]taskName, error) {
	var only *upstream.Board
	if board != "" {
		var err error
		if only, err = findBoard(ctx, p.call, p.workspace, board); err != nil {
			return nil, err
		}
	}
	names := make([]taskName, len(typed))
	for i := range typed {
		ref, err := namedItem(ctx, p.call, field, typed[i], p.workspace, taskItem)
		if err != nil {
			return nil, err
		}
		keys, err := keysNamed(ctx, p.call, p.workspace, ref.id)
		if err != nil {
			return nil, err
		}
		names[i] = taskName{typed: typed[i], id: ref.id}
		for _, key := range keys {
			if names[i].id = ""; only == nil || key.board.ID == only.ID {
				names[i].lookups = append(names[i].lookups, &taskLookup{taskKey: key})
			}
		}
		switch hint := cmp.Or(p.call.Coline.BoardOfTask(p.workspace, ref.id), ref.within); {
		case keys != nil && names[i].lookups == nil:
			return nil, toolkit.Refuse("board_id: %s is a key of the board %s, not of %s. Leave board_id out.",
				keys[0], suggest.Quote(keys[0].board.Name), suggest.Quote(only.Name))
		case keys == nil && (only != nil || hint != ""):
			names[i].lookups = []*taskLookup{lookupByID(cmp.Or(only, &upstream.Board{ID: hint}), ref.id)}
		}
	}
	return names, nil
}

// keysNamed returns nothing for a text that is no board's key. That costs no call unless it looks like one.
func keysNamed(ctx context.Context, call *toolkit.Call, workspace, typed string) ([]taskKey, error) {
	if !mayBeKey(typed) {
		return nil, nil
	}
	boards, err := call.Coline.Boards(workspace).ConsultFor(ctx, func(known []upstream.Board) []string {
		if readKey(known, typed) == nil {
			return []string{typed}
		}
		return nil
	})
	return readKey(boards, typed), err
}

const (
	// These follow a task's name.
	notATask   = "is not the key or id of a task that this person can see. find_task looks by title."
	pastTheCap = "may exist, but Coline lists only a part of its board. Call find_task with words of its title."
)

// pick picks the task from a name's lookups, and scans the boards for one that has moved or was never seen.
// A problem says what is wrong with the name.
func (p taskPlaces) pick(ctx context.Context, name taskName, mayScan bool) (task foundTask, problem string, err error) {
	for _, l := range name.lookups {
		switch {
		case errors.Is(l.err, errPastTheCap):
			return task, pastTheCap, nil
		case !l.isFound() && !errors.Is(l.err, errNoSuchTask) && !upstream.ItemHidden(l.err):
			return task, "", l.err
		}
	}
	switch found := tasksOf(name.lookups); {
	case len(found) > 1:
		return task, "is on each of " + boardNames(convert(name.lookups, func(l *taskLookup) *upstream.Board { return l.board })) + ". Pass board_id.", nil
	case len(found) == 1:
		return found[0], "", nil
	case name.id == "":
		return task, "is no task on the board " + suggest.Quote(name.lookups[0].board.Name) + ". It may have been deleted or moved; find_task looks by title.", nil
	case !mayScan || !mayBeID(name.id):
		return task, notATask, nil
	}
	task, rest, err := p.findByID(ctx, name.id, "", "")
	switch {
	case errors.Is(err, errNoSuchTask):
		problem = notATask
	case err == nil && rest != "":
		problem = "is not on the boards that one call can read. Pass its key or board_id, or call again to read more boards."
	}
	return task, problem, err
}
