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

// taskHunt finds a task of which only the id is known, as from a search hit. Listing a board shows where its
// other tasks are too, which spares later hunts, but a list can be cut. Asking a board for the task is certain
// and teaches nothing. So boards are listed as long as the reads suffice to ask the rest.
type taskHunt struct {
	taskPlaces
	id string
	// word was searched for when the task was found, so its list holds the other hits of that search.
	word string

	queue []huntStep
	// learnt are fields and values for the memory.
	learnt []string
}

// huntStep is the next thing to try on a board.
type huntStep struct {
	board *upstream.Board
	prospect
}

// prospect is what is known of a board, the most promising first.
type prospect int

const (
	unlisted prospect = iota
	// capped boards have more tasks than a list holds.
	capped
	// cappedByWord boards also have too many tasks with the word.
	cappedByWord
	// listedWithout boards have had a list that should have shown the task.
	listedWithout
)

// hunted holds the task, or else the boards that are left for another call.
type hunted struct {
	boardID string
	task    upstream.TaskDetail
	rest    string
}

// huntQuery needs only the task's id.
type huntQuery struct {
	id string
	// hint is a board to try first, and rest what an earlier hunt left.
	hint, rest string
	// shortcut may place the task before so many boards are read.
	shortcut func(boards int)
}

// hunt fails with errNoSuchTask once every board is ruled out.
func (p taskPlaces) hunt(ctx context.Context, query huntQuery) (hunted, error) {
	id, tried := query.id, map[string]bool{"": true}
	askOnce := func(boardID string) (found hunted, err error) {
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
	// Clients fetch several hits at once, and one hunt places them all.
	if lock, err := p.store.Acquire(ctx, "hunt "+p.call.Coline.PersonID()+" "+p.workspace); err == nil {
		defer lock.ReleaseAfter(ctx, 0)
	}
	for _, boardID := range []string{p.call.Coline.BoardOfTask(p.workspace, id), p.recall(ctx, id)[0]} {
		if found, err := askOnce(boardID); found.boardID != "" || err != nil {
			return found, err
		}
	}
	all, err := p.call.Coline.Boards(p.workspace).Recent(ctx)
	if err != nil {
		return hunted{}, err
	}
	sets := setsOf(all)
	boards, err := sets.read(query.rest)
	if err != nil {
		return hunted{}, err
	}
	if query.shortcut != nil && query.rest == "" {
		query.shortcut(len(boards))
		if found, err := askOnce(p.call.Coline.BoardOfTask(p.workspace, id)); found.boardID != "" || err != nil {
			return found, err
		}
	}
	h := taskHunt{taskPlaces: p, id: id, word: words.Longest(p.call.Coline.SearchThatFound(id).Words)}
	h.plan(ctx, slices.DeleteFunc(boards, func(b *upstream.Board) bool { return tried[b.ID] }))
	found, err := h.run(ctx)
	p.keep(ctx, h.learnt...)
	if found.boardID != "" {
		return found, nil
	}
	if err == nil && len(h.queue) == 0 {
		return p.askNewBoards(ctx, id, all)
	}
	return hunted{rest: sets.write(convert(h.queue, func(s huntStep) *upstream.Board { return s.board }))}, err
}

// askNewBoards covers the boards that a cached list lacked.
func (p taskPlaces) askNewBoards(ctx context.Context, id string, known []upstream.Board) (hunted, error) {
	boards, err := p.call.Coline.Boards(p.workspace).Read(ctx)
	for _, b := range boards {
		if upstream.BoardWithID(known, b.ID) == nil {
			if found, err := p.ask(ctx, b.ID, id); found.boardID != "" || err != nil {
				return found, err
			}
		}
	}
	return hunted{}, cmp.Or(err, errNoSuchTask)
}

// ask gives no board if the task is not there.
func (p taskPlaces) ask(ctx context.Context, boardID, id string) (hunted, error) {
	task, err := p.call.Coline.Task(ctx, p.workspace, boardID, id)
	switch {
	case err == nil:
		return hunted{boardID: boardID, task: task}, nil
	case upstream.ItemHidden(err) && isLasting(err):
		return hunted{}, nil
	}
	return hunted{}, err
}

// listField names what a list of a board came to. It counts until the hour ends, since tasks are added.
func (h *taskHunt) listField(b *upstream.Board, word string) string {
	return fingerprint(b.ID, word, strconv.FormatInt(time.Now().Truncate(time.Hour).Unix(), 10))
}

func (h *taskHunt) plan(ctx context.Context, boards []*upstream.Board) {
	var fields []string
	for _, b := range boards {
		fields = append(fields, h.listField(b, ""), h.listField(b, h.word))
	}
	recalled := h.recall(ctx, fields...)
	for i, b := range boards {
		known, _ := strconv.Atoi(max(recalled[2*i], recalled[2*i+1])) // nothing means unlisted
		h.queue = append(h.queue, huntStep{b, prospect(known)})
	}
}

// run returns an error only if it is why the task may not have been found.
func (h *taskHunt) run(ctx context.Context) (found hunted, doubt error) {
	for len(h.queue) > 0 && h.call.ReadsLeft() > 0 {
		slices.SortStableFunc(h.queue, func(a, b huntStep) int { return cmp.Compare(a.prospect, b.prospect) })
		wave, listAll := h.nextWave()
		stop := false
		for i, tried := range fanout.Each(wave, func(step huntStep) (huntOutcome, error) { return h.try(ctx, step, listAll) }) {
			switch outcome := tried.Result; {
			case toolkit.OutOfReads(tried.Err):
				h.queue, stop = append(h.queue, wave[i]), true
			case tried.Err != nil:
				doubt, stop = cmp.Or(doubt, tried.Err), stop || endsScan(ctx, tried.Err)
			case outcome.boardID != "":
				found = outcome.hunted
				h.learnt = append(h.learnt, h.id, found.boardID)
			case !outcome.ruledOut:
				h.queue = append(h.queue, huntStep{wave[i].board, outcome.next})
			}
			h.learnt = append(h.learnt, tried.Result.learnt...)
		}
		if found.boardID != "" || stop {
			break
		}
	}
	return found, doubt
}

// nextWave takes steps off the queue, and says whether to list all the tasks of their boards.
func (h *taskHunt) nextWave() (wave []huntStep, listAll bool) {
	likely := len(h.queue)
	if i := slices.IndexFunc(h.queue, func(s huntStep) bool { return s.prospect == listedWithout }); i > 0 {
		likely = i
	}
	size, spare := min(likely, fanout.Width, h.call.ReadsLeft()), h.call.ReadsLeft()-likely
	if spare > 0 && h.queue[0].prospect == unlisted {
		size = min(size, spare) // each of these may need a second read
		if h.learnt == nil {
			size = 1 // it shows the others what limit Coline takes
		}
	}
	wave, h.queue = slices.Clone(h.queue[:size]), h.queue[size:]
	return wave, spare > 0 || spare < 0 && h.word == ""
}

type huntOutcome struct {
	hunted
	ruledOut bool
	next     prospect
	learnt   []string
}

func (h *taskHunt) try(ctx context.Context, step huntStep, listAll bool) (outcome huntOutcome, err error) {
	filter, ifFull := upstream.TaskFilter{Eager: h.learnt == nil}, capped
	switch {
	case step.prospect == unlisted && listAll:
	case step.prospect <= capped && h.word != "":
		filter.Words, ifFull = h.word, cappedByWord
	default:
		outcome.hunted, err = h.ask(ctx, step.board.ID, h.id)
		outcome.ruledOut = true
		return outcome, err
	}
	list, err := h.call.Coline.TaskDetails(ctx, h.workspace, step.board.ID, filter)
	if upstream.ItemHidden(err) {
		return huntOutcome{ruledOut: true}, nil
	} else if err != nil {
		return outcome, err
	}
	if outcome.next, outcome.ruledOut = listedWithout, list.Proven && filter.Words == ""; list.Full {
		outcome.next = ifFull
	}
	outcome.learnt = []string{h.listField(step.board, filter.Words), strconv.Itoa(int(outcome.next))}
	for i := range list.Items {
		if outcome.learnt = append(outcome.learnt, list.Items[i].ID, step.board.ID); list.Items[i].ID == h.id {
			outcome.hunted = hunted{boardID: step.board.ID, task: list.Items[i]}
		}
	}
	if outcome.boardID != "" { // a list lacks the task's thread and formatting, but will do if no read is left
		if whole, err := h.call.Coline.Task(ctx, h.workspace, step.board.ID, h.id); err == nil {
			outcome.task = whole
		}
	}
	return outcome, nil
}
