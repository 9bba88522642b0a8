package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type onBoard struct {
	toolkit.InWorkspace
	BoardID string `json:"board_id" jsonschema:"Name, prefix or id."`
}

type boardList struct {
	Boards []board `json:"boards"`
}

type board struct {
	BoardID  string   `json:"board_id"`
	Name     string   `json:"name"`
	Prefix   string   `json:"prefix,omitzero" jsonschema:"Begins its tasks' identifiers."`
	Statuses []status `json:"statuses"`
	URL      string   `json:"url"`
}

type status struct {
	StatusID  string `json:"status_id"`
	Name      string `json:"name"`
	Default   bool   `json:"default,omitzero"`
	Completed bool   `json:"completed,omitzero"`
}

var _ = define(toolkit.Spec{
	Name:        "list_boards",
	Description: "The taskboards that the person can see, each with its statuses in order.",
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       1,
	Examples: []string{
		"show our task boards", "which projects are there", "list the kanban boards", "what statuses does this board have",
		"show the workflow stages and columns", "find a board's id", "which trackers can I see",
	},
}, func(ctx context.Context, call *toolkit.Call, in toolkit.InWorkspace) (boardList, error) {
	boards, err := call.Coline.Boards(in.Workspace).Read(ctx)
	return boardList{convert(boards, func(b upstream.Board) board {
		ordered := slices.SortedStableFunc(slices.Values(b.Statuses), func(x, y upstream.Status) int {
			return cmp.Compare(x.SortOrder, y.SortOrder)
		})
		return board{
			BoardID: b.ID, Name: b.Name, Prefix: b.Prefix,
			Statuses: convert(ordered, func(s upstream.Status) status {
				return status{StatusID: s.ID, Name: s.Name, Default: s.IsDefault, Completed: s.IsCompleted}
			}),
			URL: call.Coline.Link(upstream.BoardLink, in.Workspace, b.ID),
		}
	})}, err
})

// statusID resolves a status that is given by id, name or key. An empty one costs no call.
func (on onBoard) statusID(ctx context.Context, call *toolkit.Call, typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	boards, err := call.Coline.Boards(on.Workspace).Consult(ctx, func(known []upstream.Board) bool {
		found := upstream.BoardWithID(known, on.BoardID)
		return found != nil && len(statusesMatching(found.Statuses, typed)) == 1
	})
	if err != nil {
		return "", err
	}
	found := upstream.BoardWithID(boards, on.BoardID)
	if found == nil {
		return "", unknownBoard(on.BoardID, nil)
	}
	switch matching := statusesMatching(found.Statuses, typed); len(matching) {
	case 1:
		return matching[0].ID, nil
	case 0:
		names := convert(found.Statuses, func(s upstream.Status) string { return s.Name })
		return "", toolkit.Refuse("status_id: this board has no status %s.%s It has: %s.",
			suggest.Quote(typed), suggest.DidYouMean(typed, names), strings.Join(names, ", "))
	default:
		return "", toolkit.Refuse("status_id: several statuses are named %s. Pass one id of: %s.",
			suggest.Quote(typed), strings.Join(convert(matching, func(s upstream.Status) string { return s.ID }), ", "))
	}
}

// statusesMatching goes by id, then by name, then by key, which a renamed status may have kept.
func statusesMatching(statuses []upstream.Status, typed string) []upstream.Status {
	for _, fits := range []func(upstream.Status) bool{
		func(s upstream.Status) bool { return s.ID == typed },
		func(s upstream.Status) bool { return sameName(s.Name, typed) },
		func(s upstream.Status) bool { return suggest.SameWords(s.Key, typed) },
	} {
		if matching := where(statuses, fits); len(matching) > 0 {
			return matching
		}
	}
	completed := where(statuses, func(s upstream.Status) bool { return s.IsCompleted })
	if len(completed) == 1 && slices.Contains([]string{"done", "completed", "closed"}, strings.ToLower(typed)) {
		return completed // so that one change can close tasks on boards that name it differently
	}
	return nil
}
