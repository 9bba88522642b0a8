package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const maxAssigneeBoardsRemembered = 2000

// assigneeScan asks for one person's tasks across the boards of a workspace.
type assigneeScan struct {
	workspace, userID string
	// boards is the rest of an earlier scan. Empty means all.
	boards string
	// likely are the ids of boards that are known to hold a task of theirs.
	likely []string
	// spare is how many of the call's reads to leave.
	spare int
	// statuses are those whose tasks are needed, if it is set. Others may be found too.
	statuses func(upstream.Status) bool
}

// assignedTasks is what an [assigneeScan] found.
type assignedTasks struct {
	scanned
	sets boardSets
}

// rest names the boards that a later scan has to read, and is empty if there are none.
func (a *assignedTasks) rest() string {
	return a.sets.write(a.unread)
}

// run reads first the boards on which the person had tasks before.
func (s assigneeScan) run(ctx context.Context, call *toolkit.Call) (assignedTasks, error) {
	all, err := call.Coline.Boards(s.workspace).Read(ctx) // a cached copy could lack a board
	if err != nil {
		return assignedTasks{}, err
	}
	found := assignedTasks{sets: setsOf(all)}
	boards, err := found.sets.read(s.boards)
	if err != nil {
		return found, err
	}
	// This only orders the boards. Each is read before the list is called complete.
	hadTasks := newMemory(call.Store, secret.ID(call.Coline.PersonID()), "assigned", maxAssigneeBoardsRemembered)
	field := func(b *upstream.Board) string { return fingerprint(s.userID, b.ID) }
	mayNotFinish := len(boards) > (call.ReadsLeft()-s.spare)/2
	if mayNotFinish {
		likeliestFirst(boards, hadTasks.recall(ctx, convert(boards, field)...), func(had string) int { return -len(had) })
		likeliestFirst(boards, convert(boards, func(b *upstream.Board) string { return b.ID }), func(id string) int {
			return -min(slices.Index(s.likely, id), 0)
		})
	}
	var seen []string
	found.scanned, err = boardScan{
		workspace: s.workspace, filter: upstream.TaskFilter{AssigneeID: s.userID}, spare: s.spare,
		finish: func(b *upstream.Board, list *detailList) ([]upstream.TaskDetail, error) {
			err := list.Extend(ctx, upstream.TaskSearch[upstream.TaskDetail]{Board: b, Wants: s.statuses})
			if len(list.Items) > 0 {
				seen = append(seen, field(b), "1")
			}
			// Should Coline ignore the filter, other people's tasks must not pass for this one's.
			return slices.DeleteFunc(list.Items, func(t upstream.TaskDetail) bool {
				return t.Assignees != nil && !slices.ContainsFunc(t.Assignees, func(a upstream.Assignee) bool { return a.ID == s.userID })
			}), err
		},
	}.run(ctx, call, boards)
	if mayNotFinish {
		hadTasks.keep(ctx, seen...)
	}
	return found, err
}

// likeliestFirst orders boards by the rank of what is remembered about each, the lowest first.
func likeliestFirst(boards []*upstream.Board, remembered []string, rank func(string) int) {
	ranks := make(map[*upstream.Board]int, len(boards))
	for i, b := range boards {
		ranks[b] = rank(remembered[i])
	}
	slices.SortStableFunc(boards, func(a, b *upstream.Board) int { return cmp.Compare(ranks[a], ranks[b]) })
}
