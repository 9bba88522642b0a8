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
func (in findTaskInput) byWords(ctx context.Context, call *toolkit.Call, all boardSets, end *listEnd) (tasks []foundTask, err error) {
	search := titleSearch{phrase: words.Query(in.Reference), terms: words.TermsOf(in.Reference)}
	boardsLeft, given, _ := strings.Cut(in.Cursor, ".")
	if len(all) > fewBoards && in.Cursor == "" {
		search.findHits(ctx, call, in.Workspace, cmp.Or(in.Limit, defaultMatches))
		search.readHits(ctx, placesIn(call, in.Workspace), all)
		given = strings.Join(convert(search.placed, taskDigest), ".")
	}
	if search.hasAllHits(nil) {
		end.NextCursor = "." + given
		end.leaveOut("These are the best hits of Coline's search. Only if the task is not among them, or every match is needed, go on with next_cursor, which reads the boards.")
		return search.sorted(search.placed), nil
	}
	if in.BoardID == "" {
		if all, err = call.Coline.Boards(in.Workspace).Current(ctx); err != nil {
			return nil, err
		}
	}
	boards, err := all.read(boardsLeft)
	if err != nil {
		return nil, err
	}
	found, err := boardScan{workspace: in.Workspace, spare: 1, enough: search.hasAllHits, finish: func(_ *upstream.Board, list *detailList) error {
		// Coline may take several words as one phrase, so it is asked for one and the rest are checked here.
		err := list.ExtendByWords(ctx, len(boards) <= fewBoards, slices.Compact([]string{words.Longest(search.phrase), search.phrase})...)
		list.Items = where(list.Items, search.matches)
		return err
	}}.run(ctx, call, putFirst(boards, func(b *upstream.Board) bool { return slices.Contains(search.boardIDs, b.ID) }))
	if len(found.unread) > 0 {
		end.NextCursor = all.write(found.unread) + "." + given
	}
	if gaps := found.gaps(); gaps != "" {
		end.leaveOut("%s", gaps)
		if missing := search.hitsMissingFrom(found.tasks); len(missing) > 0 {
			end.Note.Add("Coline's search shows that %s exists, but not on which board.", suggest.Quote(missing[0].Title))
		}
	}
	notGiven := where(found.tasks, func(t foundTask) bool { return !strings.Contains(given, taskDigest(t)) })
	return search.sorted(slices.Concat(search.placed, notGiven)), err
}

func taskDigest(t foundTask) string {
	return fingerprint(t.ID)
}

// titleSearch is a search for the words of a title. A single word may be in the description instead.
type titleSearch struct {
	phrase string
	terms  words.Terms

	// hits are the best tasks that Coline's search found. A hit does not name its board.
	hits []upstream.SearchHit
	// boardIDs are those of the hits, as far as they are known. Once all are, placed has the tasks.
	boardIDs []string
	placed   []foundTask
}

func (s *titleSearch) matches(t upstream.TaskDetail) bool {
	return s.terms.In(t.Title) || len(s.terms) == 1 && s.terms.In(t.Description)
}

// rank is lowest for the closest title.
func (s *titleSearch) rank(title string) int {
	switch {
	case slices.Equal(words.TermsOf(title), s.terms):
		return 0
	case s.terms.In(title):
		return 1
	}
	return 2
}

// sorted puts the closest titles first, and among equals the open tasks.
func (s *titleSearch) sorted(tasks []foundTask) []foundTask {
	ranks := make(map[string]int, len(tasks))
	for _, t := range tasks {
		if ranks[t.ID] = 2 * s.rank(t.Title); t.IsCompleted {
			ranks[t.ID]++
		}
	}
	return slices.SortedStableFunc(slices.Values(tasks), func(a, b foundTask) int { return cmp.Compare(ranks[a.ID], ranks[b.ID]) })
}

// findHits finds nothing if the search fails: a scan of the boards does without it.
func (s *titleSearch) findHits(ctx context.Context, call *toolkit.Call, workspace string, most int) {
	page, _ := call.Coline.Search(ctx, workspace, upstream.SearchQuery{Words: s.phrase, Kinds: []upstream.SourceKind{upstream.TaskSource}, Limit: maxMatches})
	hits := where(distinctBy(page.Hits, sourceID), func(hit upstream.SearchHit) bool {
		return hit.SourceID != "" && hit.Kind == upstream.TaskSource && (len(s.terms) == 1 || s.terms.In(hit.Title))
	})
	slices.SortStableFunc(hits, func(a, b upstream.SearchHit) int { return cmp.Compare(s.rank(a.Title), s.rank(b.Title)) })
	s.hits = hits[:min(len(hits), most)]
}

func sourceID(hit upstream.SearchHit) string { return hit.SourceID }

// readHits reads them if the board of each can be known. Otherwise a scan is needed in any case.
func (s *titleSearch) readHits(ctx context.Context, places taskPlaces, boards []upstream.Board) {
	ids := convert(s.hits, sourceID)
	if s.boardIDs = places.boardsOf(ctx, ids...); slices.Contains(s.boardIDs, "") {
		places.call.Coline.PlaceTasks(ctx, places.workspace, s.phrase)
		s.boardIDs = places.boardsOf(ctx, ids...)
	}
	lookups := make([]*taskLookup, len(ids))
	for i, id := range ids {
		if lookups[i] = lookupByID(upstream.BoardWithID(boards, s.boardIDs[i]), id); lookups[i].board == nil {
			return
		}
	}
	places.lookUp(ctx, lookups)
	s.placed = tasksOf(lookups)
}

func (s *titleSearch) hitsMissingFrom(scanned []foundTask) []upstream.SearchHit {
	return where(s.hits, func(hit upstream.SearchHit) bool {
		return !holdsTask(s.placed, hit.SourceID) && !holdsTask(scanned, hit.SourceID)
	})
}

// hasAllHits is false if there were none.
func (s *titleSearch) hasAllHits(scanned []foundTask) bool {
	return len(s.hits) > 0 && len(s.hitsMissingFrom(scanned)) == 0
}

func holdsTask(tasks []foundTask, id string) bool {
	return slices.ContainsFunc(tasks, func(t foundTask) bool { return t.ID == id })
}
