package tools

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const maxAssigneeBoardsRemembered = 2000

// assigneeScan asks for one person's tasks across the boards of a workspace.
type assigneeScan struct {
	workspace, userID string
	// began is when the list was first asked for. An older copy of the boards could lack one.
	began time.Time
	// boards is the rest of an earlier scan. Empty means all.
	boards string
	// likely are the ids of boards that are known to hold a task of theirs.
	likely []string
	// statuses are those whose tasks are needed, if it is set. Others may be found too.
	statuses func(upstream.Status) bool
	// pageSize is how many open tasks the caller can give, if it is set. The boards of any more would be read twice.
	pageSize int
}

// run reads first the boards on which the person had tasks before.
func (s assigneeScan) run(ctx context.Context, call *toolkit.Call) (found scanned, all boardSets, err error) {
	all, err = call.Coline.Boards(s.workspace).ReadSince(ctx, s.began)
	if err != nil {
		return found, nil, err
	}
	boards, err := all.read(s.boards)
	if err != nil {
		return found, nil, err
	}
	// It holds the number of open tasks, and only orders the boards. Each is read before the list is called complete.
	hadTasks := newMemory(call, call.Coline.PersonID(), "assigned", maxAssigneeBoardsRemembered)
	field := func(b *upstream.Board) string { return fingerprint(s.userID, b.ID) }
	had, mayNotFinish := map[*upstream.Board]string{}, len(all) > call.ReadsLeft()/2
	if mayNotFinish {
		for i, count := range hadTasks.recall(ctx, convert(boards, field)...) {
			had[boards[i]] = count
		}
		boards = putFirst(boards, func(b *upstream.Board) bool { return had[b] != "" })
		boards = putFirst(boards, func(b *upstream.Board) bool { return slices.Contains(s.likely, b.ID) })
	}
	var later []*upstream.Board
	if s.pageSize > 0 && len(all) > toolkit.MaxReads {
		boards, later = s.onePage(boards, had)
	}
	found, err = boardScan{
		workspace: s.workspace, filter: upstream.TaskFilter{AssigneeID: s.userID},
		finish: func(b *upstream.Board, list *detailList) error {
			err := list.Extend(ctx, upstream.TaskSearch[upstream.TaskDetail]{Board: b, Wants: s.statuses})
			// Should Coline ignore the filter, other people's tasks must not pass for this one's.
			list.Items = slices.DeleteFunc(list.Items, func(t upstream.TaskDetail) bool {
				return t.Assignees != nil && !slices.ContainsFunc(t.Assignees, func(a upstream.Assignee) bool { return a.ID == s.userID })
			})
			if count := countOpen(list.Items); count != had[b] {
				hadTasks.learn(field(b), count)
			}
			return err
		},
	}.run(ctx, call, boards)
	if found.unread = append(found.unread, later...); mayNotFinish {
		hadTasks.save(ctx)
	}
	return found, all, err
}

// countOpen is empty if there are no tasks at all.
func countOpen(tasks []upstream.TaskDetail) string {
	if len(tasks) == 0 {
		return ""
	}
	return strconv.Itoa(len(where(tasks, func(t upstream.TaskDetail) bool { return !t.IsCompleted })))
}

// onePage puts off the boards whose tasks are likely to overfill the page. A caller who has come for a second page
// wants them all, so from then on spare reads go to the boards that had none.
func (s assigneeScan) onePage(boards []*upstream.Board, had map[*upstream.Board]string) (now, later []*upstream.Board) {
	total := 0
	for _, b := range boards {
		open, _ := strconv.Atoi(had[b]) // nothing means none
		if total += open; total <= s.pageSize || now == nil || open == 0 && s.boards != "" {
			now = append(now, b)
		} else {
			later = append(later, b)
		}
	}
	return now, later
}
