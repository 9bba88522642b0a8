package tools

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// taskFinder finds a task of which only the id is known, as from a search hit. Listing a board shows where its
// other tasks are too, which spares later scans, but a list can be cut. Asking a board for the task is certain
// and teaches nothing. So boards are listed as long as the reads suffice to ask the rest.
type taskFinder struct {
	taskPlaces
	id string
	// word was searched for when the task was found, so its list holds the other hits of that search.
	word string

	queue []boardAttempt
	// learnt are fields and values for the memory.
	learnt []string
}

// boardAttempt is the next thing to try on a board.
type boardAttempt struct {
	board *upstream.Board
	state boardState
}

// boardState is what is known of a board, the most promising first.
type boardState int

const (
	unlisted boardState = iota
	// capped boards have more tasks than a list holds.
	capped
	// cappedByWord boards also have too many tasks with the word.
	cappedByWord
	// listedWithout boards have had a list that should have shown the task.
	listedWithout
)

// locatedTask holds the task, or else the boards that are left for another call.
type locatedTask struct {
	boardID string
	task    upstream.TaskDetail
	rest    string
}

// taskIDQuery needs only the task's id.
type taskIDQuery struct {
	id string
	// hint is a board to try first, and rest what an earlier scan left.
	hint, rest string
	// shortcut may place the task before so many boards are read.
	shortcut func(boards int)
}

// findByID fails with errNoSuchTask once every board is ruled out.
func (p taskPlaces) findByID(ctx context.Context, query taskIDQuery) (locatedTask, error) {
	id, tried := query.id, map[string]bool{"": true}
	askOnce := func(boardID string) (found locatedTask, err error) {
		if !tried[boardID] {
			tried[boardID] = true
			found, err = p.ask(ctx, boardID, id)
		}
		return found, err
	}
	for _, boardID := range []string{query.hint, p.call.Coline.BoardOfTask(p.workspace, id)} {
		if found, err := askOnce(boardID); found.boardID != "" || err != nil {
			return found, err
		}
	}
	// Clients fetch several hits at once, and one scan places them all.
	if lock, err := p.store.Acquire(ctx, "find task "+p.call.Coline.PersonID()+" "+p.workspace); err == nil {
		defer lock.ReleaseAfter(ctx, 0)
	}
	for _, boardID := range []string{p.call.Coline.BoardOfTask(p.workspace, id), p.recall(ctx, id)[0]} {
		if found, err := askOnce(boardID); found.boardID != "" || err != nil {
			return found, err
		}
	}
	all, err := p.call.Coline.Boards(p.workspace).Recent(ctx)
	if err != nil {
		return locatedTask{}, err
	}
	sets := setsOf(all)
	boards, err := sets.read(query.rest)
	if err != nil {
		return locatedTask{}, err
	}
	if query.shortcut != nil && query.rest == "" {
		query.shortcut(len(boards))
		if found, err := askOnce(p.call.Coline.BoardOfTask(p.workspace, id)); found.boardID != "" || err != nil {
			return found, err
		}
	}
	f := taskFinder{taskPlaces: p, id: id, word: words.Longest(p.call.Coline.SearchThatFound(id).Words)}
	f.plan(ctx, slices.DeleteFunc(boards, func(b *upstream.Board) bool { return tried[b.ID] }))
	found, err := f.run(ctx)
	p.keep(ctx, f.learnt...)
	if found.boardID != "" {
		return found, nil
	}
	if err == nil && len(f.queue) == 0 {
		return p.askNewBoards(ctx, id, all)
	}
	return locatedTask{rest: sets.write(convert(f.queue, func(s boardAttempt) *upstream.Board { return s.board }))}, err
}

// askNewBoards covers the boards that a cached list lacked.
func (p taskPlaces) askNewBoards(ctx context.Context, id string, known []upstream.Board) (locatedTask, error) {
	boards, err := p.call.Coline.Boards(p.workspace).Read(ctx)
	for _, b := range boards {
		if upstream.BoardWithID(known, b.ID) == nil {
			if found, err := p.ask(ctx, b.ID, id); found.boardID != "" || err != nil {
				return found, err
			}
		}
	}
	return locatedTask{}, cmp.Or(err, errNoSuchTask)
}

// ask gives no board if the task is not there.
func (p taskPlaces) ask(ctx context.Context, boardID, id string) (locatedTask, error) {
	task, err := p.call.Coline.Task(ctx, p.workspace, boardID, id)
	switch {
	case err == nil:
		return locatedTask{boardID: boardID, task: task}, nil
	case upstream.ItemHidden(err) && isLasting(err):
		return locatedTask{}, nil
	}
	return locatedTask{}, err
}

// listField names what a list of a board came to. It counts until the hour ends, since tasks are added.
func (f *taskFinder) listField(b *upstream.Board, word string) string {
	return fingerprint(b.ID, word, strconv.FormatInt(time.Now().Truncate(time.Hour).Unix(), 10))
}

func (f *taskFinder) plan(ctx context.Context, boards []*upstream.Board) {
	var fields []string
	for _, b := range boards {
		fields = append(fields, f.listField(b, ""), f.listField(b, f.word))
	}
	recalled := f.recall(ctx, fields...)
	for i, b := range boards {
		known, _ := strconv.Atoi(max(recalled[2*i], recalled[2*i+1])) // nothing means unlisted
		f.queue = append(f.queue, boardAttempt{b, boardState(known)})
	}
}

// run returns an error only if it is why the task may not have been found.
func (f *taskFinder) run(ctx context.Context) (found locatedTask, doubt error) {
	for len(f.queue) > 0 && f.call.ReadsLeft() > 0 {
		slices.SortStableFunc(f.queue, func(a, b boardAttempt) int { return cmp.Compare(a.state, b.state) })
		wave, listAll := f.nextWave()
		stop := false
		for i, tried := range fanout.Each(wave, func(step boardAttempt) (attemptOutcome, error) { return f.try(ctx, step, listAll) }) {
			switch outcome := tried.Result; {
			case toolkit.OutOfReads(tried.Err):
				f.queue, stop = append(f.queue, wave[i]), true
			case tried.Err != nil:
				doubt, stop = cmp.Or(doubt, tried.Err), stop || endsScan(ctx, tried.Err)
			case outcome.boardID != "":
				found = outcome.locatedTask
				f.learnt = append(f.learnt, f.id, found.boardID)
			case !outcome.ruledOut:
				f.queue = append(f.queue, boardAttempt{wave[i].board, outcome.next})
			}
			f.learnt = append(f.learnt, tried.Result.learnt...)
		}
		if found.boardID != "" || stop {
			break
		}
	}
	return found, doubt
}

// nextWave takes steps off the queue, and says whether to list all the tasks of their boards.
func (f *taskFinder) nextWave() (wave []boardAttempt, listAll bool) {
	likely := len(f.queue)
	if i := slices.IndexFunc(f.queue, func(s boardAttempt) bool { return s.state == listedWithout }); i > 0 {
		likely = i
	}
	size, spare := min(likely, fanout.Width, f.call.ReadsLeft()), f.call.ReadsLeft()-likely
	if spare > 0 && f.queue[0].state == unlisted {
		size = min(size, spare) // each of these may need a second read
		if f.learnt == nil {
			size = 1 // it shows the others what limit Coline takes
		}
	}
	wave, f.queue = slices.Clone(f.queue[:size]), f.queue[size:]
	return wave, spare > 0 || spare < 0 && f.word == ""
}

type attemptOutcome struct {
	locatedTask
	ruledOut bool
	next     boardState
	learnt   []string
}

func (f *taskFinder) try(ctx context.Context, step boardAttempt, listAll bool) (outcome attemptOutcome, err error) {
	filter, ifFull := upstream.TaskFilter{Eager: f.learnt == nil}, capped
	switch {
	case step.state == unlisted && listAll:
	case step.state <= capped && f.word != "":
		filter.Words, ifFull = f.word, cappedByWord
	default:
		outcome.locatedTask, err = f.ask(ctx, step.board.ID, f.id)
		outcome.ruledOut = true
		return outcome, err
	}
	list, err := f.call.Coline.TaskDetails(ctx, f.workspace, step.board.ID, filter)
	if upstream.ItemHidden(err) {
		return attemptOutcome{ruledOut: true}, nil
	} else if err != nil {
		return outcome, err
	}
	if outcome.next, outcome.ruledOut = listedWithout, list.Proven && filter.Words == ""; list.Full {
		outcome.next = ifFull
	}
	outcome.learnt = []string{f.listField(step.board, filter.Words), strconv.Itoa(int(outcome.next))}
	for i := range list.Items {
		if outcome.learnt = append(outcome.learnt, list.Items[i].ID, step.board.ID); list.Items[i].ID == f.id {
			outcome.locatedTask = locatedTask{boardID: step.board.ID, task: list.Items[i]}
		}
	}
	if outcome.boardID != "" { // a list lacks the task's thread and formatting, but will do if no read is left
		if whole, err := f.call.Coline.Task(ctx, f.workspace, step.board.ID, f.id); err == nil {
			outcome.task = whole
		}
	}
	return outcome, nil
}
