package tools

import (
	"context"
	"errors"
	"strings"
	"unicode"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// withBoard calls use once the argument holds the id of the board that it names. What looks like an id is tried as
// one, which spares the list of boards, and is looked up only if Coline knows no such board. So use may be called
// twice, and must change nothing before that refusal.
func withBoard[Result any](ctx context.Context, call *toolkit.Call, on *onBoard, use func() (Result, error)) (result Result, err error) {
	var refusal error
	if looksLikeID(on.BoardID) {
		if result, refusal = use(); !mayBeUnknownBoard(refusal) {
			return result, refusal
		}
	}
	board, err := findBoard(ctx, call, on.Workspace, on.BoardID)
	_, unknown := errors.AsType[*toolkit.Failure](err)
	switch {
	case refusal != nil && (err != nil && !unknown || err == nil && board.ID == on.BoardID):
		return result, refusal
	case err != nil:
		return result, err
	}
	on.BoardID = board.ID
	return use()
}

func looksLikeID(typed string) bool {
	const shortest = 12
	return len(typed) >= shortest && strings.ContainsFunc(typed, unicode.IsDigit) && !strings.ContainsAny(typed, " :/")
}

var errUnknownBoard = errors.New("no such board")

func mayBeUnknownBoard(err error) bool {
	failure, fromColine := errors.AsType[*upstream.Error](err)
	return errors.Is(err, errUnknownBoard) ||
		fromColine && upstream.ItemHidden(err) && failure.Fault != upstream.BadID && failure.Code != upstream.CodeTaskNotFound
}

// findBoard takes an id, a name, a prefix or a link.
func findBoard(ctx context.Context, call *toolkit.Call, workspace, typed string) (*upstream.Board, error) {
	name, err := itemID(ctx, call, "board_id", typed, workspace, boardItem)
	if err != nil {
		return nil, err
	}
	boards, err := call.Coline.Boards(workspace).Consult(ctx, func(known []upstream.Board) bool { return len(boardsMatching(known, name)) == 1 })
	if err != nil {
		return nil, err
	}
	switch matching := boardsMatching(boards, name); len(matching) {
	case 1:
		return matching[0], nil
	case 0:
		return nil, unknownBoard(name, boards)
	default:
		choices := convert(matching[:min(len(matching), maxNamesShown)], func(b *upstream.Board) string { return b.ID + " " + suggest.Quote(b.Name) })
		return nil, toolkit.Refuse("board_id: %s fits several boards. Pass one id of: %s.", suggest.Quote(name), strings.Join(choices, ", "))
	}
}

// boardsMatching gives both boards where one's name is the other's prefix, rather than guess.
func boardsMatching(boards []upstream.Board, typed string) (matching []*upstream.Board) {
	if b := upstream.BoardWithID(boards, typed); b != nil {
		return []*upstream.Board{b}
	}
	name := words.Query(typed)
	for i := range boards {
		if b := &boards[i]; sameName(b.Name, name) || b.Prefix != "" && strings.EqualFold(b.Prefix, name) {
			matching = append(matching, b)
		}
	}
	return matching
}

// sameName is blind to letter case, accents and what separates words.
func sameName(a, b string) bool {
	return suggest.SameWords(words.Searchable(a), words.Searchable(b))
}

func unknownBoard(typed string, boards []upstream.Board) error {
	return errors.Join(&toolkit.Failure{NotFound: true, Message: "board_id: " + suggest.Quote(typed) + " is not a board that this person can see." +
		suggest.DidYouMean(typed, convert(boards, func(b upstream.Board) string { return b.Name })) + " list_boards gives them."}, errUnknownBoard)
}
