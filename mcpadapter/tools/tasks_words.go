package tools

import (
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// wordSearch finds a board's tasks by their words. It compares them itself, since Coline may tell "cafe" from
// "café", and leaves to Coline's filter only the part of a board that a list cannot show.
type wordSearch struct {
	workspace string
	// filter is that of the board's first list.
	filter  upstream.TaskFilter
	matches func(*upstream.TaskDetail) bool
	// asks are words for Coline's filter. Each match holds the first; the others only find more when that list is cut.
	asks []string
	// thorough spends reads on the statuses of a long board before it relies on Coline's filter.
	thorough bool
}

// finish returns the matches, and clears the list's MayBeCut if all of the board has been searched.
func (s wordSearch) finish(ctx context.Context, call *toolkit.Call, boardID string, list *detailList) ([]upstream.TaskDetail, error) {
	var extension upstream.TaskSearch[upstream.TaskDetail]
	if s.thorough {
		if err := list.Extend(ctx, extension); err != nil {
			return nil, err
		}
	}
	tasks := list.Items
	for i, ask := range s.asks {
		if filter := s.filter; list.MayBeCut {
			filter.Words = ask
			narrower, err := call.Coline.TaskDetails(ctx, s.workspace, boardID, filter)
			if err == nil {
				err = narrower.Extend(ctx, extension)
			}
			if err != nil {
				return nil, err
			}
			tasks, list.MayBeCut = append(tasks, narrower.Items...), narrower.MayBeCut || i > 0
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(tasks, func(t upstream.TaskDetail) bool {
		unwanted := seen[t.ID] || !s.matches(&t)
		seen[t.ID] = true
		return unwanted
	}), nil
}
