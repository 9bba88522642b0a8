package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// taskHits are the tasks that Coline's search found for a title. A hit does not name its board.
type taskHits struct {
	best []upstream.SearchHit
	// more means that others match too.
	more bool
	// placed are those of the best whose boards were remembered.
	placed []boardTask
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
	return taskHits{best: hits[:min(len(hits), most)], more: len(hits) > most || page.NextCursor != ""}
}

// readPlaced reads the hits if the board of each is remembered. Otherwise a scan is needed, and it moves the
// remembered boards to the front.
func (h *taskHits) readPlaced(ctx context.Context, call *toolkit.Call, workspace, phrase string, boards []*upstream.Board) {
	places := placesIn(call, workspace)
	ids := convert(h.best, func(hit upstream.SearchHit) string { return hit.SourceID })
	boardIDs := places.boardsOf(ctx, ids...)
	if slices.Contains(boardIDs, "") {
		call.Coline.PlaceTasks(ctx, workspace, phrase)
		boardIDs = places.boardsOf(ctx, ids...)
	}
	if slices.Contains(boardIDs, "") {
		likeliestFirst(boards, convert(boards, func(b *upstream.Board) string { return b.ID }), func(id string) int {
			return -min(slices.Index(boardIDs, id), 0)
		})
		return
	}
	var lookups []*taskLookup
	for i, id := range ids {
		if at := slices.IndexFunc(boards, func(b *upstream.Board) bool { return b.ID == boardIDs[i] }); at >= 0 {
			lookups = append(lookups, &taskLookup{taskKey: taskKey{board: boards[at]}, id: id})
		}
	}
	places.lookUp(ctx, lookups)
	for _, l := range lookups {
		if l.isFound() {
			h.placed = append(h.placed, boardTask{l.board, l.task})
		}
	}
}

func (h *taskHits) joinedWith(scanned []boardTask) []boardTask {
	return append(slices.DeleteFunc(slices.Clone(h.placed), func(t boardTask) bool { return holdsTask(scanned, t.ID) }), scanned...)
}

func (h *taskHits) missingFrom(scanned []boardTask) []upstream.SearchHit {
	return slices.DeleteFunc(slices.Clone(h.best), func(hit upstream.SearchHit) bool {
		return holdsTask(h.placed, hit.SourceID) || holdsTask(scanned, hit.SourceID)
	})
}

func (h *taskHits) allIn(scanned []boardTask) bool {
	return len(h.missingFrom(scanned)) == 0
}

// unplaced tells that going on is worth it. A later page cannot know which hits the earlier ones gave.
func (h *taskHits) unplaced(scanned []boardTask, firstPage bool) string {
	if missing := h.missingFrom(scanned); firstPage && len(missing) > 0 {
		return " Coline's search shows that " + suggest.Quote(missing[0].Title) + " exists, but not on which board."
	}
	return ""
}

func holdsTask(tasks []boardTask, id string) bool {
	return slices.ContainsFunc(tasks, func(t boardTask) bool { return t.ID == id })
}
