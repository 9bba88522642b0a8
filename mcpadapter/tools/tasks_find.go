package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// maxListsPerSearch keeps one search from using up the person's reads at Coline.
	maxListsPerSearch = 25
	// wholeBoard is the limit that asks for every task.
	wholeBoard = 2000
)

type findTaskInput struct {
	toolkit.InWorkspace
	Reference string `json:"reference" jsonschema:"A key like COL-42, or words of the title."`
	BoardID   string `json:"board_id,omitzero" jsonschema:"Look on this board only."`
	Limit     int    `json:"limit,omitzero" min:"1" max:"50" jsonschema:"Default 5."`
}

type taskMatches struct {
	Matches  []taskMatch `json:"matches"`
	Complete bool        `json:"complete" jsonschema:"False if more tasks may match."`
	Note     string      `json:"note,omitzero"`
}

type taskMatch struct {
	taskRow
	BoardID string `json:"board_id"`
	Board   string `json:"board"`
}

var findTask = toolkit.Define(toolkit.Spec{
	Name:        "find_task",
	Title:       "Find task",
	Description: "Turn a key like COL-42, or title words, into matching tasks with their task_id and board_id. If complete is false, a task may exist that is not shown.",
	Scope:       scope.TaskboardsRead,
	Hints:       toolkit.Reads,
	Listed:      toolkit.AtMCP | toolkit.AtAgent,
	Calls:       1,
	MoreCalls:   "For words: the boards, then one for each board, up to 25, and again for those left in doubt. For a key on a long board: one for each status.",
}, func(ctx context.Context, call *toolkit.Call, in findTaskInput) (taskMatches, error) {
	boards, err := call.Coline.Boards(in.Workspace).Consult(ctx, func(known []upstream.Board) bool {
		return len(keyedBoards(known, in.Reference)) > 0 && (in.BoardID == "" || boardWithID(known, in.BoardID) != nil)
	})
	if err != nil {
		return taskMatches{}, err
	}
	if in.BoardID != "" {
		only := boardWithID(boards, in.BoardID)
		if only == nil {
			return taskMatches{}, unknownBoard(in.BoardID)
		}
		boards = []upstream.Board{*only}
	}
	var search taskSearch
	key := in.Reference
	if len(keyedBoards(boards, key)) == 0 {
		search, err = searchByWords(ctx, call, in.Workspace, boards, in.Reference)
		key = words.Bare(in.Reference)[0] // as in "COL-42: Write the announcement"
	}
	if keyed := keyedBoards(boards, key); err == nil && len(search.hits) == 0 && len(keyed) > 0 {
		search, err = searchBoards(ctx, call, in.Workspace, keyed, func(b *upstream.Board, t *upstream.Task) bool {
			return strings.EqualFold(t.Identifier, key) || t.Number == numberInKey(b.Prefix, key)
		})
	}
	if err != nil {
		return taskMatches{}, err
	}
	return search.matches(ctx, call, in), nil
})

func keyedBoards(boards []upstream.Board, reference string) []upstream.Board {
	return slices.DeleteFunc(slices.Clone(boards), func(b upstream.Board) bool { return numberInKey(b.Prefix, reference) < 0 })
}

// numberInKey returns 42 for prefix COL and a reference like "COL-42", "col 42" or "#COL42", and
// otherwise -1.
func numberInKey(prefix, reference string) int {
	key := strings.TrimFunc(norm.NFKC.String(reference), unicode.IsPunct)
	rest, ok := strings.CutPrefix(strings.ToUpper(key), strings.ToUpper(prefix))
	number, err := strconv.ParseUint(strings.TrimLeft(rest, " _-‐‑–—"), 10, 31)
	if prefix == "" || !ok || err != nil {
		return -1
	}
	return int(number)
}

// taskSearch is what a look through several lists of tasks found.
type taskSearch struct {
	hits []taskHit
	// unsure holds the boards that may have a match which was not seen.
	unsure []*upstream.Board
}

type taskHit struct {
	board *upstream.Board
	task  upstream.Task
}

type boardQuery struct {
	board  *upstream.Board
	filter upstream.TaskFilter
}

// searchBoards looks for one particular task. Where a board's list may be cut short and lacks it,
// the shorter lists of the board's statuses are tried.
func searchBoards(ctx context.Context, call *toolkit.Call, workspace string, boards []upstream.Board, wanted func(*upstream.Board, *upstream.Task) bool) (taskSearch, error) {
	search, err := runQueries(ctx, call, workspace, queriesFor(boards, upstream.TaskFilter{}), wanted)
	if err == nil && len(search.hits) == 0 {
		var narrower []boardQuery
		for _, b := range search.unsure {
			for _, s := range b.Statuses {
				narrower = append(narrower, boardQuery{b, upstream.TaskFilter{StatusID: s.ID}})
			}
		}
		// A task may have no status, so finding nothing this way leaves the boards in doubt.
		second, _ := runQueries(ctx, call, workspace, narrower, wanted)
		search.hits = second.hits
	}
	if len(search.hits) > 0 {
		search.unsure = slices.DeleteFunc(search.unsure, func(b *upstream.Board) bool {
			return slices.ContainsFunc(search.hits, func(hit taskHit) bool { return hit.board == b })
		})
	}
	return search, err
}

func searchByWords(ctx context.Context, call *toolkit.Call, workspace string, boards []upstream.Board, text string) (taskSearch, error) {
	typed := words.Bare(text)
	terms := words.TermsOf(text)
	// Coline may take several words as one phrase, so it is asked for one and the rest are checked here.
	longest := slices.MaxFunc(typed, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	search, err := runQueries(ctx, call, workspace, queriesFor(boards, upstream.TaskFilter{Words: longest}), func(_ *upstream.Board, t *upstream.Task) bool {
		return len(terms) == 1 || terms.In(t.Title)
	})
	if err == nil && len(terms) > 1 {
		search.addPhraseHits(ctx, call, workspace, strings.Join(strings.Fields(text), " "))
	}

	// Coline matches descriptions too. The closer the title, the earlier; open tasks come first.
	var ranks [6][]taskHit
	for _, hit := range search.hits {
		rank := 4
		switch title := words.Searchable(hit.task.Title); {
		case slices.Equal(words.Bare(title), terms):
			rank = 0
		case terms.In(title):
			rank = 2
		}
		if hit.task.IsCompleted {
			rank++
		}
		ranks[rank] = append(ranks[rank], hit)
	}
	search.hits = slices.Concat(ranks[:]...)
	return search, err
}

// addPhraseHits asks the boards in doubt for a phrase, whose list is shorter than any one word's.
func (s *taskSearch) addPhraseHits(ctx context.Context, call *toolkit.Call, workspace, phrase string) {
	seen := make(map[string]bool, len(s.hits))
	for _, hit := range s.hits {
		seen[hit.task.ID] = true
	}
	queries := convert(s.unsure, func(b *upstream.Board) boardQuery { return boardQuery{b, upstream.TaskFilter{Words: phrase}} })
	// The boards stay in doubt, whatever this gives.
	more, _ := runQueries(ctx, call, workspace, queries, func(_ *upstream.Board, t *upstream.Task) bool { return !seen[t.ID] })
	s.hits = append(s.hits, more.hits...)
}

func queriesFor(boards []upstream.Board, filter upstream.TaskFilter) []boardQuery {
	queries := make([]boardQuery, len(boards))
	for i := range boards {
		queries[i] = boardQuery{&boards[i], filter}
	}
	return queries
}

// runQueries fails only if every list fails; otherwise a failed list leaves its board in doubt.
func runQueries(ctx context.Context, call *toolkit.Call, workspace string, queries []boardQuery, wanted func(*upstream.Board, *upstream.Task) bool) (taskSearch, error) {
	outcomes := fanout.Each(queries[:min(len(queries), maxListsPerSearch)], func(q boardQuery) (*upstream.TaskList[upstream.Task], error) {
		q.filter.Limit = wholeBoard
		return call.Coline.Tasks(ctx, workspace, q.board.ID, q.filter)
	})
	if err := fanout.ErrIfAllFailed(outcomes); err != nil {
		return taskSearch{}, err
	}
	var search taskSearch
	for i, q := range queries {
		if i >= len(outcomes) || outcomes[i].Err != nil {
			search.unsure = append(search.unsure, q.board)
			continue
		}
		list := outcomes[i].Result
		if list.MayBeCut {
			search.unsure = append(search.unsure, q.board)
		}
		for j := range list.Items {
			if wanted(q.board, &list.Items[j]) {
				search.hits = append(search.hits, taskHit{q.board, list.Items[j]})
			}
		}
	}
	return search, nil
}

func (s taskSearch) matches(ctx context.Context, call *toolkit.Call, in findTaskInput) taskMatches {
	shown := s.hits[:min(len(s.hits), cmp.Or(in.Limit, 5))]
	// other_assignees shows any gap.
	_ = call.Coline.NameAssignees(ctx, in.Workspace, convert(shown, func(hit taskHit) upstream.Task { return hit.task }))
	result := taskMatches{Matches: convert(shown, func(hit taskHit) taskMatch {
		row := onBoard{in.InWorkspace, hit.board.ID}.row(call, &hit.task)
		return taskMatch{taskRow: row, BoardID: hit.board.ID, Board: hit.board.Name}
	})}
	switch {
	case len(s.unsure) > 0:
		result.Note = fmt.Sprintf("Not every task on %s could be searched, so a match may exist that is not shown. "+
			"Try other words from the title, or pass board_id.", boardNames(s.unsure))
	case len(shown) < len(s.hits):
		result.Note = fmt.Sprintf("%d tasks match. Raise limit or give more of the title.", len(s.hits))
	default:
		result.Complete = true
	}
	return result
}
