package tools

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// maxBoardsTried keeps one fetch from using up the person's reads at Coline.
const maxBoardsTried = 60

func (r *itemRef) openTask(ctx context.Context, call *toolkit.Call) (fetchedItem, error) {
	var detail upstream.TaskDetail
	var err error
	if r.within != "" {
		detail, err = call.Coline.Task(ctx, r.workspace, r.within, r.id)
	} else {
		r.within, detail, err = (&taskHunt{call: call, ref: *r, tried: map[string]bool{}}).run(ctx)
	}
	if err != nil {
		return fetchedItem{}, err
	}
	t := onBoard{toolkit.InWorkspace{Workspace: r.workspace}, r.within}.inFull(ctx, call, detail)
	assignees := t.AssigneeEmails
	if t.OtherAssignees > 0 {
		assignees = append(assignees, fmt.Sprintf("%d not named", t.OtherAssignees))
	}
	var text strings.Builder
	writeField(&text, "Status", t.Status)
	writeField(&text, "Priority", t.Priority)
	writeField(&text, "Due", t.DueDate)
	writeField(&text, "Assignees", assignees...)
	writeField(&text, "Labels", t.Labels...)
	if t.Description != "" {
		text.WriteString("\n" + t.Description)
	}
	return fetchedItem{
		Type: string(taskItem), Title: strings.TrimSpace(t.Identifier + " " + t.Title), Text: text.String(), URL: t.URL,
		Metadata: itemMetadata{BoardID: t.BoardID, TaskID: t.TaskID, UpdatedAt: t.UpdatedAt},
	}, nil
}

// writeField writes a line like "Labels: a, b", unless there is no value.
func writeField(text *strings.Builder, name string, values ...string) {
	if value := onOneLine(strings.Join(values, ", ")); value != "" {
		text.WriteString(name + ": " + value + "\n")
	}
}

// taskHunt finds a task whose board a search hit does not name, by asking each board for it. That
// takes a call fewer than listing the boards' tasks, and a list that Coline cuts cannot hide it.
type taskHunt struct {
	call  *toolkit.Call
	ref   itemRef
	tried map[string]bool

	found atomic.Pointer[placedTask]
	// doubt says why a board may hold the task though it was not found.
	doubt error
}

type placedTask struct {
	boardID string
	upstream.TaskDetail
}

func (h *taskHunt) run(ctx context.Context) (boardID string, detail upstream.TaskDetail, err error) {
	boards, err := h.call.Coline.Boards(h.ref.workspace).Consult(ctx, func(known []upstream.Board) bool { return h.try(ctx, known) })
	if err != nil {
		return "", detail, err
	}
	if h.try(ctx, boards) {
		return h.found.Load().boardID, h.found.Load().TaskDetail, nil
	}
	return "", detail, cmp.Or(h.doubt,
		toolkit.Refuse("id: none of the boards that this person can see has that task. It may have been deleted; search again."))
}

// try asks the boards that have not been asked yet, and reports whether the task has been found.
func (h *taskHunt) try(ctx context.Context, boards []upstream.Board) bool {
	var untried []string
	for _, b := range boards {
		switch {
		case h.tried[b.ID]:
		case len(h.tried) == maxBoardsTried:
			h.doubt = errTooManyBoards
		default:
			h.tried[b.ID], untried = true, append(untried, b.ID)
		}
	}
	for _, outcome := range fanout.Each(untried, func(boardID string) (struct{}, error) { return struct{}{}, h.ask(ctx, boardID) }) {
		h.doubt = cmp.Or(h.doubt, outcome.Err)
	}
	return h.found.Load() != nil
}

var errTooManyBoards = toolkit.Refuse("id: the task may exist, but it is not on the first %d boards and no more are tried. "+
	"Call find_task with its title and a board_id from list_boards.", maxBoardsTried)

func (h *taskHunt) ask(ctx context.Context, boardID string) error {
	if h.found.Load() != nil {
		return nil
	}
	detail, err := h.call.Coline.Task(ctx, h.ref.workspace, boardID, h.ref.id)
	if err == nil {
		h.found.Store(&placedTask{boardID, detail})
	} else if upstream.HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}
