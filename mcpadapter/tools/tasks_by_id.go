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

	// asked holds the boards that were asked for the task ahead of the scan.
	asked map[string]bool
	queue []boardAttempt
	found foundTask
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

// findByID tries a hint first. It gives the task, or else the boards that are left for another call, which passes
// them back. It fails with errNoSuchTask once every board is ruled out.
func (p taskPlaces) findByID(ctx context.Context, id, hint, boardsLeft string) (_ foundTask, rest string, err error) {
	coline, search := p.call.Coline, p.call.Coline.SearchThatFound(id)
	f := taskFinder{taskPlaces: p, id: id, word: words.Longest(search.Words), asked: map[string]bool{"": true}}
	if done, err := f.askFirst(ctx, hint, coline.BoardOfTask(p.workspace, id)); done {
		return f.found, "", err
	}
	// Clients fetch several hits at once, and one scan places them all.
	if lock, err := p.store.Acquire(ctx, "find task "+coline.PersonID()+" "+p.workspace); err == nil {
		defer lock.ReleaseAfter(ctx, 0)
	}
	if done, err := f.askFirst(ctx, coline.BoardOfTask(p.workspace, id), p.recall(ctx, id)[0]); done {
		return f.found, "", err
	}
	if search.Words != "" && boardsLeft == "" {
		// It costs a write, so it must either be likely to work or be the only way to finish in one call.
		if all, _ := coline.Boards(p.workspace).Recent(ctx); search.AmongFew && len(all) > fewBoards || len(all) > p.call.ReadsLeft() {
			coline.PlaceTasks(ctx, p.workspace, search.Words)
		}
		if done, err := f.askFirst(ctx, coline.BoardOfTask(p.workspace, id)); done {
			return f.found, "", err
		}
	}
	all, err := coline.Boards(p.workspace).Current(ctx)
	if err != nil {
		return f.found, "", err
	}
	boards, err := boardSets(all).read(boardsLeft)
	if err != nil {
		return f.found, "", err
	}
	f.plan(ctx, slices.DeleteFunc(boards, func(b *upstream.Board) bool { return f.asked[b.ID] }))
	err = f.run(ctx)
	switch p.save(ctx); {
	case f.found.ID != "":
		return f.found, "", nil
	case len(f.queue) == 0:
		err = cmp.Or(err, errNoSuchTask)
	}
	return f.found, boardSets(all).write(convert(f.queue, func(a boardAttempt) *upstream.Board { return a.board })), err
}

// askFirst is done if it finds the task on one of the boards, or fails.
func (f *taskFinder) askFirst(ctx context.Context, boardIDs ...string) (done bool, err error) {
	for _, boardID := range boardIDs {
		if !f.asked[boardID] && !done {
			f.found, err = f.ask(ctx, boardID)
			f.asked[boardID], done = true, f.found.ID != "" || err != nil
		}
	}
	return done, err
}

// ask gives a task without an id if it is not on the board.
func (f *taskFinder) ask(ctx context.Context, boardID string) (foundTask, error) {
	t := taskWithID(f.workspace, boardID, f.id)
	switch err := t.reread(ctx, f.call); {
	case err == nil:
		return t, nil
	case upstream.ItemHidden(err) && isLasting(err):
		return foundTask{}, nil
	default:
		return foundTask{}, err
	}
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
func (f *taskFinder) run(ctx context.Context) (doubt error) {
	for stop := false; !stop && len(f.queue) > 0 && f.call.ReadsLeft() > 0; {
		slices.SortStableFunc(f.queue, func(a, b boardAttempt) int { return cmp.Compare(a.state, b.state) })
		wave, listAll := f.nextWave()
		for i, tried := range fanout.Each(wave, func(step boardAttempt) (attemptOutcome, error) { return f.try(ctx, step, listAll) }) {
			switch outcome := tried.Result; {
			case toolkit.OutOfReads(tried.Err):
				f.queue, stop = append(f.queue, wave[i]), true
			case tried.Err != nil:
				doubt, stop = cmp.Or(doubt, tried.Err), stop || endsScan(ctx, tried.Err)
			case outcome.found.ID != "":
				f.found, f.learnt, stop = outcome.found, append(f.learnt, f.id, outcome.found.board.ID), true
			case !outcome.ruledOut:
				f.queue = append(f.queue, boardAttempt{wave[i].board, outcome.next})
			}
			f.learnt = append(f.learnt, tried.Result.learnt...)
		}
	}
	return doubt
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
	found    foundTask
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
		outcome.found, err = f.ask(ctx, step.board.ID)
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
			outcome.found = foundTask{f.workspace, step.board, list.Items[i], true}
			_ = outcome.found.reread(ctx, f.call) // a list lacks the task's thread and formatting, but will do if no read is left
		}
	}
	return outcome, nil
}
