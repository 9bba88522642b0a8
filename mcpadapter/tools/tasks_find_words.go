package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// byWords asks Coline's search first if there are many boards. That can lag, or miss another spelling, so only a
// scan of every board is complete. The cursor holds the boards that are left, and digests of the hits that were given.
func (in findTaskInput) byWords(ctx context.Context, call *toolkit.Call, all []upstream.Board) (tasks []boardTask, end listEnd, err error) {
	phrase, titles := words.Query(in.Reference), titleSearch{words.TermsOf(in.Reference)}
	boardsLeft, given, _ := strings.Cut(in.Cursor, ".")
	var hits taskHits
	if len(all) > fewBoards && in.Cursor == "" {
		hits = searchTitles(ctx, call, in.Workspace, phrase, titles, cmp.Or(in.Limit, defaultMatches))
		hits.readPlaced(ctx, call, in.Workspace, phrase, all)
		given = strings.Join(convert(hits.placed, taskDigest), ".")
	}
	if len(hits.best) > 0 && hits.allIn(nil) {
		titles.sort(hits.placed)
		end.NextCursor = "." + given
		end.leaveOut("These are the best hits of Coline's search. Only if the task is not among them, or every match is needed, go on with next_cursor, which reads the boards.")
		return hits.placed, end, nil
	}
	if in.BoardID == "" {
		if all, err = call.Coline.Boards(in.Workspace).Current(ctx); err != nil {
			return nil, end, err
		}
	}
	sets := setsOf(all)
	boards, err := sets.read(boardsLeft)
	if err != nil {
		return nil, end, err
	}
	// Coline may take several words as one phrase, so it is asked for one and the rest are checked here.
	search := wordSearch{workspace: in.Workspace, matches: titles.matches, asks: slices.Compact([]string{words.Longest(phrase), phrase}), thorough: len(boards) <= fewBoards}
	scan := boardScan{workspace: in.Workspace, spare: 1, finish: func(b *upstream.Board, list *detailList) ([]upstream.TaskDetail, error) {
		return search.finish(ctx, call, b.ID, list)
	}}
	if len(hits.best) > 0 {
		scan.enough = hits.allIn
	}
	found, err := scan.run(ctx, call, likeliestFirst(boards, func(b *upstream.Board) bool { return slices.Contains(hits.boardIDs, b.ID) }))
	if end = endAt(""); len(found.unread) > 0 {
		end.NextCursor = sets.write(found.unread) + "." + given
	}
	if gaps := found.gaps(); gaps != "" {
		end.leaveOut("%s", gaps)
	}
	if missing := hits.missingFrom(found.tasks); len(missing) > 0 && !end.Complete {
		end.Note.Add("Coline's search shows that %s exists, but not on which board.", suggest.Quote(missing[0].Title))
	}
	tasks = append(hits.placed, slices.DeleteFunc(found.tasks, func(t boardTask) bool { return strings.Contains(given, taskDigest(t)) })...)
	titles.sort(tasks)
	return tasks, end, err
}

func taskDigest(t boardTask) string {
	return fingerprint(t.ID)
}

// titleSearch is a search for the words of a title. A single word may be in the description instead.
type titleSearch struct {
	terms words.Terms
}

func (s titleSearch) matches(t *upstream.TaskDetail) bool {
	return s.terms.In(t.Title) || len(s.terms) == 1 && s.terms.In(t.Description)
}

// rank is lowest for the closest title.
func (s titleSearch) rank(title string) int {
	switch {
	case slices.Equal(words.TermsOf(title), s.terms):
		return 0
	case s.terms.In(title):
		return 1
	}
	return 2
}

// sort puts the closest titles first, and among equals the open tasks.
func (s titleSearch) sort(tasks []boardTask) {
	ranks := make(map[string]int, len(tasks))
	for _, t := range tasks {
		if ranks[t.ID] = 2 * s.rank(t.Title); t.IsCompleted {
			ranks[t.ID]++
		}
	}
	slices.SortStableFunc(tasks, func(a, b boardTask) int { return cmp.Compare(ranks[a.ID], ranks[b.ID]) })
}

// taskHits are the tasks that Coline's search found for a title. A hit does not name its board.
type taskHits struct {
	best []upstream.SearchHit
	// boardIDs are those of the best, as far as they are known. Once all are, placed has the tasks.
	boardIDs []string
	placed   []boardTask
}

// searchTitles finds nothing if the search fails: a scan of the boards does without it.
func searchTitles(ctx context.Context, call *toolkit.Call, workspace, phrase string, titles titleSearch, most int) taskHits {
	page, _ := call.Coline.Search(ctx, workspace, upstream.SearchQuery{Words: phrase, Kinds: []upstream.SourceKind{upstream.TaskSource}, Limit: maxMatches})
	seen := map[string]bool{"": true}
	hits := slices.DeleteFunc(page.Hits, func(hit upstream.SearchHit) bool {
		unwanted := seen[hit.SourceID] || hit.Kind != upstream.TaskSource || len(titles.terms) > 1 && !titles.terms.In(hit.Title)
		seen[hit.SourceID] = true
		return unwanted
	})
	slices.SortStableFunc(hits, func(a, b upstream.SearchHit) int { return cmp.Compare(titles.rank(a.Title), titles.rank(b.Title)) })
	return taskHits{best: hits[:min(len(hits), most)]}
}

// readPlaced reads the hits if the board of each can be known. Otherwise a scan is needed in any case.
func (h *taskHits) readPlaced(ctx context.Context, call *toolkit.Call, workspace, phrase string, boards []upstream.Board) {
	places, ids := placesIn(call, workspace), convert(h.best, func(hit upstream.SearchHit) string { return hit.SourceID })
	if h.boardIDs = places.boardsOf(ctx, ids...); slices.Contains(h.boardIDs, "") {
		call.Coline.PlaceTasks(ctx, workspace, phrase)
		h.boardIDs = places.boardsOf(ctx, ids...)
	}
	lookups := make([]*taskLookup, len(ids))
	for i, id := range ids {
		if lookups[i] = (&taskLookup{taskKey: taskKey{board: upstream.BoardWithID(boards, h.boardIDs[i])}, id: id}); lookups[i].board == nil {
			return
		}
	}
	places.lookUp(ctx, lookups)
	for _, l := range lookups {
		if l.isFound() {
			h.placed = append(h.placed, boardTask{l.board, l.task})
		}
	}
}

func (h *taskHits) missingFrom(scanned []boardTask) []upstream.SearchHit {
	return slices.DeleteFunc(slices.Clone(h.best), func(hit upstream.SearchHit) bool {
		return holdsTask(h.placed, hit.SourceID) || holdsTask(scanned, hit.SourceID)
	})
}

func (h *taskHits) allIn(scanned []boardTask) bool {
	return len(h.missingFrom(scanned)) == 0
}

func holdsTask(tasks []boardTask, id string) bool {
	return slices.ContainsFunc(tasks, func(t boardTask) bool { return t.ID == id })
}
