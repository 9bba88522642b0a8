package watch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// fieldMine is whether the task is assigned to the subscriber.
	fieldMine = "mine"
	// creationTime is how far apart Coline's two stamps may be on a task that nobody has changed.
	creationTime = time.Second
)

var boards = family{
	reader: "get_task", needsBaseline: true, check: checkBoard, list: (*Visit).listBoards, read: remembering((*Visit).readBoard),
	recheck: func(ctx context.Context, coline *upstream.Session, workspace, boardID, taskID string) error {
		_, err := coline.Task(ctx, workspace, boardID, taskID)
		return err
	},
	cut: func(s Source) string {
		return "Coline may be listing only part of " + string(s) + ". Changes to its other tasks can be missed."
	},
}

type boardState struct {
	Tasks map[string]Print `json:"tasks,omitempty"`
	// Floor is a moment before which a task that first shows now is no news. It stands still while the
	// list is cut.
	Floor time.Time `json:"floor,omitzero"`
	// OnlyMine means that the list was cut, but held every task assigned to the subscriber.
	OnlyMine bool `json:"only_mine,omitzero"`
	// Changes counts those found, to tell one from the same one made again.
	Changes int `json:"changes,omitzero"`
}

func taskPrint(task *upstream.TaskDetail, personID string) Print {
	assignees := make([]string, len(task.Assignees))
	for i, assignee := range task.Assignees {
		assignees[i] = assignee.ID
	}
	slices.Sort(assignees)
	return Print{
		"title": hash(task.Title), "description": hash(task.Description), "status": hash(task.Status.ID), "priority": hash(task.Priority),
		"due_date": hash(strconv.FormatInt(moment(task.DueDate).Unix(), 10)), "labels": hash(slices.Compact(slices.Sorted(slices.Values(task.Labels)))...),
		"assignees": hash(slices.Compact(slices.Clone(assignees))...), fieldMine: strconv.FormatBool(slices.Contains(assignees, personID)),
	}
}

func (p Print) mine() bool {
	return p[fieldMine] == "true"
}

// editedAt is zero for a task that is as it was made.
func editedAt(task *upstream.TaskDetail) time.Time {
	if updated := moment(task.UpdatedAt); updated.After(moment(task.CreatedAt)) {
		return updated
	}
	return time.Time{}
}

func checkBoard(ctx context.Context, coline *upstream.Session, workspace, id string) (Source, error) {
	listed, err := coline.Boards(workspace).Read(ctx)
	if err != nil || id == "" {
		return "", err
	}
	return sourceOf(boardKind, id), among(listed, func(b upstream.Board) bool { return b.ID == id })
}

func (v *Visit) listBoards(ctx context.Context) error {
	listed, err := v.Coline.Boards(v.Workspace.ID).Read(ctx)
	for _, board := range listed {
		v.Listed = append(v.Listed, sourceOf(boardKind, board.ID))
	}
	return err
}

func (v *Visit) readBoard(ctx context.Context, state *boardState) error {
	tasks, allMine, err := v.listTasks(ctx)
	if err != nil {
		return err
	}
	if v.Cut { // the note of an own write is spent by this visit, which must therefore see what the write did
		written, err := v.ownWrites(ctx)
		if err != nil {
			return err
		}
		v.Items = slices.AppendSeq(v.Items, maps.Keys(written))
	}
	_, boardID := v.Source.split()
	lookupErr := v.lookUp(maxLookups, func(id string) bool {
		return !v.Cut || slices.ContainsFunc(tasks, func(task upstream.TaskDetail) bool { return task.ID == id })
	}, func(id string) error {
		task, err := v.Coline.Task(ctx, v.Workspace.ID, boardID, id)
		if err == nil {
			tasks = append(tasks, task)
		}
		return err
	})
	own, err := v.ownWrites(ctx)
	if err != nil {
		return err
	}
	prints := make(map[string]Print, len(tasks))
	// A task that a cut or empty list lacks may be back in the next, and is then not new.
	if v.Cut || len(tasks) == 0 {
		maps.Copy(prints, state.Tasks)
	}
	var mayBeNews []upstream.Task
	for i := range tasks {
		task := &tasks[i]
		if prints[task.ID] = taskPrint(task, v.Coline.PersonID()); own[task.ID] != nil || !maps.Equal(prints[task.ID], state.Tasks[task.ID]) {
			mayBeNews = append(mayBeNews, task.Task)
		}
	}
	// Events go out without emails rather than not at all: the tasks that were looked up have left Items.
	_ = v.Coline.NameAssignees(ctx, v.Workspace.ID, mayBeNews)
	state.Floor = when.Latest(state.Floor, v.From)
	for i := range tasks {
		task := &tasks[i]
		v.Latest = when.Latest(v.Latest, moment(task.UpdatedAt))
		v.compareTask(state, task, prints[task.ID], own[task.ID])
	}
	state.Tasks, state.OnlyMine = prints, v.Cut && allMine
	state.Changes += len(v.Changes)
	if !v.Cut {
		state.Floor = when.Latest(state.Floor, v.Latest.Add(-overlap))
	}
	return lookupErr
}

// listTasks gets round Coline's silent cap as far as its filters allow, and sets Cut if that is not enough.
func (v *Visit) listTasks(ctx context.Context) (tasks []upstream.TaskDetail, allMine bool, err error) {
	_, boardID := v.Source.split()
	list, err := v.Coline.TaskDetails(ctx, v.Workspace.ID, boardID, upstream.TaskFilter{})
	if err == nil {
		err = list.Extend(ctx, upstream.TaskSearch[upstream.TaskDetail]{})
	}
	if v.Cut = err == nil && list.MayBeCut; !v.Cut {
		return list.Items, true, err
	}
	mine, err := v.Coline.TaskDetails(ctx, v.Workspace.ID, boardID, upstream.TaskFilter{AssigneeID: v.Coline.PersonID()})
	tasks = slices.Concat(mine.Items, list.Items)
	slices.SortStableFunc(tasks, func(a, b upstream.TaskDetail) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(tasks, func(a, b upstream.TaskDetail) bool { return a.ID == b.ID }), !mine.MayBeCut, err
}

func (v *Visit) compareTask(state *boardState, task *upstream.TaskDetail, current Print, own ownWrites) {
	seen, known := state.Tasks[task.ID]
	created, updated := moment(task.CreatedAt), moment(task.UpdatedAt)
	reported := map[*Definition]bool{}
	report := func(event *Definition, at time.Time, changed []string) {
		if reported[event] || !known && !at.After(state.Floor) {
			return
		}
		reported[event] = true
		key := task.ID
		if event != TaskCreated {
			key = fmt.Sprint(task.ID, state.Changes, current)
		}
		_, boardID := v.Source.split()
		v.Changes = append(v.Changes, Change{Event: event, Key: key, Item: task.ID, Filter: boardID, At: at, Compared: known, Data: v.describeTask(task, changed)})
	}

	if !known {
		// Its past is known only as far back as the person's first write to it.
		var edited time.Time
		byMe := task.CreatorID == v.Coline.PersonID()
		switch {
		case own.creation() != nil:
			seen, byMe = own.creation(), true
		case len(own) > 0:
			seen, edited = own[0].Before, own[0].Edited
		default:
			seen, edited = current, editedAt(task)
		}
		if byMe && edited.Sub(created) < creationTime {
			edited = time.Time{}
		}
		if !byMe {
			report(TaskCreated, created, nil)
		}
		if seen.mine() && state.OnlyMine {
			report(TaskAssigned, edited, nil)
		}
		if seen.mine() && !byMe {
			report(TaskAssigned, created, nil)
		}
		report(TaskUpdated, edited, nil)
	}

	changed := own.byOthers(seen, current)
	if slices.Contains(changed, fieldMine) && current.mine() {
		report(TaskAssigned, updated, nil)
	}
	if changed = slices.DeleteFunc(changed, func(field string) bool { return field == fieldMine }); len(changed) > 0 {
		report(TaskUpdated, updated, changed)
	}
}

func (v *Visit) describeTask(task *upstream.TaskDetail, changed []string) taskPayload {
	_, boardID := v.Source.split()
	var assignees []string
	for _, assignee := range task.Assignees {
		if assignee.Email != "" {
			assignees = append(assignees, assignee.Email)
		}
	}
	return taskPayload{
		Workspace: v.Workspace.Slug, BoardID: boardID, TaskID: task.ID, Identifier: short(task.Identifier), Title: short(task.Title),
		Status: short(task.Status.Name), Priority: short(task.Priority), DueDate: short(task.DueDate), Assignees: shortList(assignees),
		Labels: shortList(task.Labels), Changed: changed, Excerpt: excerpt(task.Description),
		URL: v.Coline.Link(upstream.TaskLink, v.Workspace.Slug, boardID, task.ID),
	}
}
