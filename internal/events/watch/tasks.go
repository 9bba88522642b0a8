package watch

import (
	"cmp"
	"context"
	"errors"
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
	// maxStatuses are read in one visit, so that it fits the least budget and other sources get their turns.
	maxStatuses = 5
)

var boards = family{
	holds: upstream.KindTask, needsBaseline: true, check: checkBoard, list: (*visit).listBoards, read: remembering((*visit).readBoard),
	recheck: func(ctx context.Context, coline *upstream.Session, workspace, boardID, taskID string) error {
		_, err := coline.Task(ctx, workspace, boardID, taskID)
		return err
	},
}

type boardState struct {
	Tasks map[string]FieldHashes `json:"tasks,omitempty"`
	// Floor is a moment before which a task that first shows now is no news. It stands still while the
	// list is cut.
	Floor time.Time `json:"floor,omitzero"`
	// Capped means that one list does not hold the board, and Round is set while it is being read in parts.
	Capped bool        `json:"capped,omitzero"`
	Round  *boardRound `json:"round,omitzero"`
	// Changes counts those found, to tell one from the same one made again.
	Changes int `json:"changes,omitzero"`
}

// boardRound is a reading of a board that has too many statuses for one visit.
type boardRound struct {
	Began time.Time `json:"began"`
	// Read holds the statuses that have been.
	Read []string `json:"read"`
	Cut  bool     `json:"cut,omitzero"`
}

func assigneeIDs(task *upstream.TaskDetail) []string {
	ids := make([]string, len(task.Assignees))
	for i, assignee := range task.Assignees {
		ids[i] = assignee.ID
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func taskHashes(task *upstream.TaskDetail, personID string) FieldHashes {
	assignees := assigneeIDs(task)
	return FieldHashes{
		"title": hash(task.Title), "description": hash(task.Description), "status": hash(task.Status.ID), "priority": hash(task.Priority),
		"due_date": hash(strconv.FormatInt(moment(task.DueDate).Unix(), 10)), "labels": hash(slices.Compact(slices.Sorted(slices.Values(task.Labels)))...),
		"assignees": hash(assignees...), fieldMine: strconv.FormatBool(slices.Contains(assignees, personID)),
	}
}

func (p FieldHashes) mine() bool {
	return p[fieldMine] == "true"
}

// version is the same for everyone who sees a task in the same state.
func (p FieldHashes) version() string {
	return hash(p["title"], p["description"], p["status"], p["priority"], p["due_date"], p["labels"], p["assignees"])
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

func (v *visit) listBoards(ctx context.Context) error {
	listed, err := v.Coline.Boards(v.Workspace.ID).Read(ctx)
	for _, board := range listed {
		v.Listed[sourceOf(boardKind, board.ID)] = Listing{Stamp: moment(board.UpdatedAt)}
	}
	v.Started, v.Finished = err == nil, err == nil
	return err
}

func (v *visit) readBoard(ctx context.Context, state *boardState) error {
	v.Compared = map[string]bool{}
	v.Unread = slices.DeleteFunc(v.Unread, func(id string) bool {
		return !slices.ContainsFunc(v.Hints, func(hint Hint) bool { return hint.Item == id && hint.Version != state.Tasks[id].version() })
	})
	found := map[string]*upstream.TaskDetail{}
	var readErr error
	began := v.Now
	if state.Round != nil {
		began = state.Round.Began
	}
	// A list says more of a task than the task's own route may, so it is preferred where it is one read too.
	if v.List || len(v.Unread) > 0 && !state.Capped && state.Round == nil {
		readErr = v.listTasks(ctx, state, found)
	}
	if v.Own && readErr == nil {
		readErr = v.listOwnTasks(ctx, state, found)
	}
	whole := v.Finished && !state.Capped
	if readErr == nil || errors.Is(readErr, ErrUnfinished) {
		readErr = cmp.Or(v.lookUp(func(id string) bool { return whole || found[id] != nil }, func(id string) error {
			task, err := v.Coline.Task(ctx, v.Workspace.ID, v.Source.ID(), id)
			if err == nil {
				found[id] = &task
			} else if Hidden(err) && state.Tasks[id].mine() {
				delete(state.Tasks, id) // or it would be looked for after each list
			}
			return err
		}), readErr)
	}
	if len(found) == 0 { // a task that an empty list lacks may be back in the next, and is then not new
		return readErr
	}
	if err := v.compareTasks(ctx, state, found); err != nil {
		return err
	}
	if whole {
		maps.DeleteFunc(state.Tasks, func(id string, _ FieldHashes) bool { return found[id] == nil })
	}
	if v.Finished && !v.Cut {
		state.Floor = when.Latest(state.Floor, when.Earliest(v.Latest, began).Add(-overlap))
	}
	return readErr
}

// listTasks gets round Coline's silent cap as far as its filters allow, and sets Cut if that is not enough.
func (v *visit) listTasks(ctx context.Context, state *boardState, found map[string]*upstream.TaskDetail) error {
	list, err := v.Coline.TaskDetails(ctx, v.Workspace.ID, v.Source.ID(), upstream.TaskFilter{})
	if err != nil {
		return err
	}
	defer keep(found, list)
	round, first := cmp.Or(state.Round, &boardRound{Began: v.Now}), len(list.Items)
	if v.Started = state.Round == nil; list.MayBeCut {
		state.Round = round
		if err := v.readStatuses(ctx, list, round); err != nil {
			return err
		}
	}
	state.Round, state.Capped = nil, round.Cut || len(list.Items) > first || len(round.Read) > 0
	v.Cut, v.Finished = round.Cut, true
	return nil
}

// listOwnTasks reaches the person's tasks however many others their statuses hold. One that has left the list
// is looked up, so that it is news when it comes back.
func (v *visit) listOwnTasks(ctx context.Context, state *boardState, found map[string]*upstream.TaskDetail) error {
	list, err := v.Coline.TaskDetails(ctx, v.Workspace.ID, v.Source.ID(), upstream.TaskFilter{AssigneeID: v.Coline.PersonID()})
	if err != nil {
		return err
	}
	keep(found, list)
	v.OwnRead, v.OwnCut = true, list.Full
	for id, seen := range state.Tasks {
		if seen.mine() && found[id] == nil && !list.Full {
			v.Unread = append(v.Unread, id)
		}
	}
	return nil
}

func keep(found map[string]*upstream.TaskDetail, list *upstream.TaskList[upstream.TaskDetail]) {
	for i := range list.Items {
		found[list.Items[i].ID] = &list.Items[i]
	}
}

// readStatuses extends a list with the next statuses of a round.
func (v *visit) readStatuses(ctx context.Context, list *upstream.TaskList[upstream.TaskDetail], round *boardRound) error {
	// A copy that lacks a new status is gone within a minute, which is well within the overlap.
	all, err := v.Coline.Boards(v.Workspace.ID).Consult(ctx, func(all []upstream.Board) bool { return upstream.BoardWithID(all, v.Source.ID()) != nil })
	search := upstream.TaskSearch[upstream.TaskDetail]{Board: upstream.BoardWithID(all, v.Source.ID())}
	if err != nil || search.Board == nil {
		return cmp.Or(err, errHidden)
	}
	statuses := search.Board.Statuses
	v.Cost = len(statuses) + max((len(statuses)+maxStatuses-1)/maxStatuses, 1)
	var part []string
	if len(statuses) > maxStatuses {
		search.Wants = func(status upstream.Status) bool {
			wanted := len(part) < maxStatuses && !slices.Contains(round.Read, status.ID)
			if wanted {
				part = append(part, status.ID)
			}
			return wanted
		}
	}
	if err := list.Extend(ctx, search); err != nil {
		return err
	}
	round.Read, round.Cut = append(round.Read, part...), round.Cut || list.MayBeCut
	if len(part) == maxStatuses && len(round.Read) < len(statuses) {
		return ErrUnfinished
	}
	return nil
}

func (v *visit) compareTasks(ctx context.Context, state *boardState, found map[string]*upstream.TaskDetail) error {
	own, err := v.ownWrites(ctx)
	if err != nil {
		return err
	}
	if state.Floor = when.Latest(state.Floor, v.From); state.Tasks == nil {
		state.Tasks = map[string]FieldHashes{}
	}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		task := found[id]
		current, updated := taskHashes(task, v.Coline.PersonID()), moment(task.UpdatedAt)
		v.Latest, v.Compared[id] = when.Latest(v.Latest, updated), true
		v.compareTask(ctx, state, task, current, own[id])
		v.Sightings = append(v.Sightings, Hint{
			Source: v.Source, Item: id, Version: current.version(), At: updated, People: assigneeIDs(task), Created: v.Now.Sub(moment(task.CreatedAt)) < SightingLife,
		})
		if v.Interest < AllChanges && !current.mine() {
			current = FieldHashes{fieldMine: current[fieldMine]} // the rest would be most of what is stored
		}
		state.Tasks[id] = current
	}
	state.Changes += len(v.Changes)
	return editJSON(&v.Followed, v.addFormerAssignees)
}

// addFormerAssignees tells those from whom a task was taken, or they would not notice being given it again.
// assigned is the audience's record of who had each task.
func (v *visit) addFormerAssignees(assigned *map[string][]string) error {
	former := *assigned
	if former == nil || v.Finished && !v.Cut && v.Started {
		*assigned = map[string][]string{}
	}
	for i, sighting := range v.Sightings {
		v.Sightings[i].People = append(slices.Clip(sighting.People), former[sighting.Item]...)
		(*assigned)[sighting.Item] = sighting.People
	}
	return nil
}

func (v *visit) compareTask(ctx context.Context, state *boardState, task *upstream.TaskDetail, current FieldHashes, own ownWrites) {
	seen, known := state.Tasks[task.ID]
	created, updated := moment(task.CreatedAt), moment(task.UpdatedAt)
	var reported []*Definition
	// A change that no comparison shows is news only by its time.
	report := func(event *Definition, at time.Time, compared bool, changed []string) {
		if slices.Contains(reported, event) || !compared && !at.After(state.Floor) || event.InterestIn(v.Source) > v.Interest {
			return
		}
		reported = append(reported, event)
		key := task.ID
		if event != TaskCreated {
			key = fmt.Sprint(task.ID, state.Changes, current)
		}
		// The event goes out without emails rather than not at all.
		_ = v.Coline.NameAssignees(ctx, v.Workspace.ID, []upstream.Task{task.Task})
		v.Changes = append(v.Changes, Change{
			Event: event, Key: key, Item: task.ID, Filter: v.Source.ID(), At: at, SinceLastVisit: compared, Data: v.describeTask(task, changed),
		})
	}

	if !known {
		// Its past is known only as far back as the person's first write to it.
		var edited time.Time
		byMe := task.CreatorID == v.Coline.PersonID()
		switch {
		case own.creation() != nil:
			seen, byMe = own.creation(), true
		case len(own) > 0 && own[0].Blind:
			seen, own = current, nil
		case len(own) > 0:
			seen, edited = own[0].Before, own[0].Edited
		default:
			seen, edited = current, editedAt(task)
		}
		if byMe && edited.Sub(created) < creationTime {
			edited = time.Time{}
		}
		if !byMe {
			report(TaskCreated, created, false, nil)
		}
		if seen.mine() {
			report(TaskAssigned, edited, false, nil) // the edit may have been another, but an assignment must not be lost
		}
		if seen.mine() && !byMe {
			report(TaskAssigned, created, false, nil)
		}
		report(TaskUpdated, edited, false, nil)
	}

	changed := own.byOthers(seen, current)
	if slices.Contains(changed, fieldMine) && current.mine() {
		report(TaskAssigned, updated, known, nil)
	}
	if changed = slices.DeleteFunc(changed, func(field string) bool { return field == fieldMine }); len(changed) > 0 {
		report(TaskUpdated, updated, known, changed)
	} else if len(seen) < len(current) && len(own) == 0 { // its fields were not kept until now
		report(TaskUpdated, editedAt(task), false, nil)
	}
}

func (v *visit) describeTask(task *upstream.TaskDetail, changed []string) taskPayload {
	boardID := v.Source.ID()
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
