package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	defaultMatches = 5
	maxMatches     = 50
	// fewBoards are scanned at once. On more, Coline's search is worth the write that it costs.
	fewBoards = 8
)

type findTaskInput struct {
	toolkit.InWorkspace
	Reference string `json:"reference" jsonschema:"Keys like COL-42, or title words."`
	BoardID   string `json:"board_id,omitzero" jsonschema:"Look only here."`
	Limit     int    `json:"limit,omitzero" min:"1" max:"50" jsonschema:"Default 5."`
	Cursor    string `json:"cursor,omitzero"`
}

type taskMatches struct {
	Matches []boardTaskRow `json:"matches"`
	listEnd
}

var _ = define(toolkit.Spec{
	Name:        "find_task",
	Description: "Find tasks on any board. If complete is false, one may exist that is not shown.",
	Does:        toolkit.Does(upstream.List, upstream.KindTask),
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       1,
	MoreCalls: "For a key on a long board: one for each status. For words: the boards, then one for each board. " +
		"On more than 8 boards: first a search and a lookup of its hits' boards, which count as writes and usually leave the scan to next_cursor.",
	Examples: []string{
		"find a task by its title", "look up ENG-12", "is there already a ticket for this", "search tasks by keyword",
		"which board is that issue on", "locate the bug about checkout", "which task has this key", "pull up the ticket called onboarding",
		"has anyone reported this bug",
	},
}, func(ctx context.Context, call *toolkit.Call, in findTaskInput) (taskMatches, error) {
	if _, isRef := parseItemRef(in.Reference); isRef || isLink(in.Reference) {
		return in.byLink(ctx, call)
	}
	all, err := call.Coline.Boards(in.Workspace).Consult(ctx, func(known []upstream.Board) bool {
		_, rest := splitKeys(known, in.Reference)
		return !strings.ContainsFunc(strings.Join(rest, ""), unicode.IsDigit) // or it may be the key of a new board
	})
	if err != nil {
		return taskMatches{}, err
	}
	if in.BoardID != "" {
		only, err := findBoard(ctx, call, in.Workspace, in.BoardID)
		if err != nil {
			return taskMatches{}, err
		}
		all = []upstream.Board{*only}
	}
	keys, rest := splitKeys(all, in.Reference)
	if len(keys) > maxMatches {
		return taskMatches{}, toolkit.Refuse("reference: holds %d keys, and the limit is %d.", len(keys), maxMatches)
	}
	found, end, err := in.byKeys(ctx, call, keys)
	title := words.TermsOf(strings.Join(rest, " ")) // as in "COL-42: Write the announcement"
	switch {
	case err != nil, keys != nil && (rest == nil || slices.ContainsFunc(found, func(t foundTask) bool { return title.In(t.Title) })):
	case found != nil && !slices.ContainsFunc(rest, func(word string) bool { return !mayBeKey(word) }):
		end.Note.Add("No board has the prefix of %s.", suggest.Quote(strings.Join(rest, ", ")))
	default:
		var worded []foundTask
		worded, err = in.byWords(ctx, call, all, &end)
		found = append(found, where(worded, func(t foundTask) bool { return !holdsTask(found, t.ID) })...)
	}
	return in.result(ctx, call, found, len(keys), end), err
})

func (in findTaskInput) result(ctx context.Context, call *toolkit.Call, found []foundTask, keys int, end listEnd) taskMatches {
	shown := found[:min(len(found), cmp.Or(in.Limit, max(defaultMatches, keys)))]
	for i := range shown {
		_ = call.Coline.NameTask(ctx, in.Workspace, shown[i].board.ID, &shown[i].Task) // a match is worth having without its key
	}
	rows := boardTaskRows(ctx, call, in.Workspace, shown)
	if rows = rows[:fit.Fill(fit.NewRoom(fit.RoomTokens), rows)]; len(rows) < len(found) {
		end.leaveOut("%d tasks match. Raise limit or give more of the title.", len(found))
	}
	return taskMatches{rows, end}
}

func (in findTaskInput) byLink(ctx context.Context, call *toolkit.Call) (taskMatches, error) {
	found, err := findTasks(ctx, call, in.Workspace, "reference", in.BoardID, in.Reference)
	if err != nil {
		return taskMatches{}, err
	}
	if found[0].board, err = findBoard(ctx, call, in.Workspace, found[0].board.ID); err != nil {
		return taskMatches{}, err
	}
	return in.result(ctx, call, found, 1, endAt("")), nil
}

// byKeys fails only if no key could be looked up.
func (in findTaskInput) byKeys(ctx context.Context, call *toolkit.Call, keys []taskKey) (found []foundTask, end listEnd, err error) {
	if end.Complete = true; in.Cursor != "" {
		return nil, end, nil // the first page gave them
	}
	failed := 0
	for _, l := range placesIn(call, in.Workspace).lookUpKeys(ctx, keys) {
		switch board := boardNames([]*upstream.Board{l.board}); {
		case l.isFound():
			found = append(found, l.task)
		case errors.Is(l.err, errNoSuchTask):
			end.Note.Add("%s has no task %s.", board, l)
		case errors.Is(l.err, errPastTheCap):
			end.leaveOut("%s may exist, but Coline lists only a part of %s. Try words of its title.", l, board)
		default:
			end.leaveOut("%s could not be looked up. %s", l, toolkit.Explain(l.err).Message)
			if failed++; failed == len(keys) {
				return nil, end, l.err
			}
		}
	}
	return found, end, nil
}
