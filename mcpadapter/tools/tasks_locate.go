package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxPlacesRemembered = 50_000
	// probesPerSearch is what one call may spend on a status that holds more tasks than Coline lists.
	probesPerSearch = 24
	// usualStatuses is about what it costs to list a long board.
	usualStatuses = 4
)

var (
	errNoSuchTask = errors.New("the board has no such task")
	errPastTheCap = errors.New("the task is not in the part of its board that Coline lists")
)

// taskPlaces says which board holds a task, and which task has a key. A replica notes what any list shows it;
// what took a search to find is shared with the others. A place is only where to look: the task is always read
// with the caller's own credential.
type taskPlaces struct {
	*memory
	call      *toolkit.Call
	workspace string
}

func placesIn(call *toolkit.Call, workspace string) taskPlaces {
	return taskPlaces{newMemory(call, workspace, "places", maxPlacesRemembered), call, workspace}
}

// boardsOf returns a board's id for each task, or "".
func (p taskPlaces) boardsOf(ctx context.Context, taskIDs ...string) []string {
	return p.orRecall(ctx, convert(taskIDs, func(id string) string { return p.call.Coline.BoardOfTask(p.workspace, id) }), taskIDs)
}

func (k taskKey) field() string {
	return k.board.ID + " " + strconv.Itoa(k.number)
}

func (p taskPlaces) orRecall(ctx context.Context, known, fields []string) []string {
	if slices.Contains(known, "") {
		for i, recalled := range p.recall(ctx, fields...) {
			known[i] = cmp.Or(known[i], recalled)
		}
	}
	return known
}

// taskLookup is a task that is sought on one board, by its number, its id or both.
type taskLookup struct {
	taskKey
	id string

	// Either the task is set, or err, which may be errNoSuchTask or errPastTheCap.
	task foundTask
	err  error
}

func lookupByID(board *upstream.Board, id string) *taskLookup {
	return &taskLookup{taskKey: taskKey{board: board}, id: id}
}

func (l *taskLookup) isFound() bool {
	return l.task.ID != ""
}

// tasksOf returns those that were found.
func tasksOf(lookups []*taskLookup) []foundTask {
	return convert(where(lookups, (*taskLookup).isFound), func(l *taskLookup) foundTask { return l.task })
}

func (l *taskLookup) fits(t *upstream.TaskDetail) bool {
	if l.number > 0 && t.Number > 0 {
		return t.Number == l.number
	}
	return t.ID == l.id
}

func (p taskPlaces) lookUpKeys(ctx context.Context, keys []taskKey) []*taskLookup {
	lookups := convert(keys, func(key taskKey) *taskLookup { return &taskLookup{taskKey: key} })
	p.lookUp(ctx, lookups)
	return lookups
}

// lookUp reads the tasks, by lists where that takes fewer reads.
func (p taskPlaces) lookUp(ctx context.Context, lookups []*taskLookup) {
	keyed := where(lookups, func(l *taskLookup) bool { return l.id == "" })
	seen := convert(keyed, func(l *taskLookup) string { return p.call.Coline.TaskWithNumber(p.workspace, l.board.ID, l.number) })
	for i, id := range p.orRecall(ctx, seen, convert(keyed, (*taskLookup).field)) {
		keyed[i].id = id
	}
	boards := distinctBy(lookups, func(l *taskLookup) string { return l.board.ID })
	byBoard := convert(boards, func(first *taskLookup) []*taskLookup {
		return where(lookups, func(l *taskLookup) bool { return l.board.ID == first.board.ID })
	})
	for i, outcome := range fanout.Each(byBoard, func(group []*taskLookup) (struct{}, error) { return struct{}{}, p.lookOnBoard(ctx, group) }) {
		for _, l := range byBoard[i] {
			if !l.isFound() && l.err == nil {
				l.err = outcome.Err
			}
		}
	}
	for _, l := range keyed {
		if l.isFound() && l.task.ID != l.id {
			p.learn(l.field(), l.task.ID)
		}
	}
	p.save(ctx)
}

// lookOnBoard returns why it did not find the tasks that have no error of their own.
func (p taskPlaces) lookOnBoard(ctx context.Context, group []*taskLookup) error {
	board := group[0].board
	allIn := func(tasks []upstream.TaskDetail) (all bool) {
		all = true
		for _, l := range group {
			if i := slices.IndexFunc(tasks, func(t upstream.TaskDetail) bool { return !l.isFound() && l.fits(&t) }); i >= 0 {
				l.task, l.err = foundTask{p.workspace, l.board, tasks[i], false}, nil
			}
			all = all && (l.isFound() || l.err != nil)
		}
		return all
	}
	missing := func() []*taskLookup { return slices.DeleteFunc(slices.Clone(group), (*taskLookup).isFound) }
	// Each task is read by itself at most once.
	askEach := sync.OnceFunc(func() { p.readEach(ctx, missing()) })
	statuses := slices.Compact(slices.Sorted(slices.Values(convert(group, func(l *taskLookup) string { return p.call.Coline.StatusListOfTask(p.workspace, l.id) }))))
	if statuses[0] != "" && len(statuses) < len(group) {
		for _, list := range fanout.Each(statuses, func(status string) (*detailList, error) {
			return p.call.Coline.TaskDetails(ctx, p.workspace, board.ID, upstream.TaskFilter{StatusID: status})
		}) {
			if list.Err == nil { // or what follows meets the failure again
				allIn(list.Result.Items)
			}
		}
	}
	if len(missing()) == 1 || statuses[0] != "" && len(missing()) <= usualStatuses {
		askEach()
	}
	if allIn(nil) {
		return nil
	}
	list, err := p.call.Coline.TaskDetails(ctx, p.workspace, board.ID, upstream.TaskFilter{Eager: true})
	if err != nil || allIn(list.Items) {
		return err
	}
	if len(missing()) <= usualStatuses {
		askEach()
	}
	if err := list.Extend(ctx, upstream.TaskSearch[upstream.TaskDetail]{Probes: probesPerSearch, Enough: allIn}); allIn(list.Items) || err != nil {
		return err
	}
	if askEach(); !list.MayBeCut && !slices.ContainsFunc(list.Items, func(t upstream.TaskDetail) bool { return t.Number == 0 }) {
		return errNoSuchTask
	}
	for _, l := range missing() {
		if l.err == nil { // Coline's filter may match keys too
			byKey, err := p.call.Coline.TaskDetails(ctx, p.workspace, board.ID, upstream.TaskFilter{Words: l.String()})
			if allIn(byKey.Items); err != nil {
				return err
			}
		}
	}
	return errPastTheCap
}

// readEach reads the tasks whose ids are known. A key whose remembered id proves wrong is left to be sought.
func (p taskPlaces) readEach(ctx context.Context, lookups []*taskLookup) {
	known := where(lookups, func(l *taskLookup) bool { return l.id != "" })
	for i, read := range fanout.Each(known, func(l *taskLookup) (upstream.TaskDetail, error) {
		return p.call.Coline.Task(ctx, p.workspace, l.board.ID, l.id)
	}) {
		switch l := known[i]; {
		case read.Err == nil && l.fits(&read.Result):
			if l.task = (foundTask{p.workspace, l.board, read.Result, true}); l.number > 0 && l.task.Number == 0 {
				l.task.Number, l.task.Identifier = l.number, l.String()
			}
		case read.Err != nil && !upstream.ItemHidden(read.Err):
			l.err = read.Err
		case l.number == 0:
			l.err = errNoSuchTask
		}
	}
}
