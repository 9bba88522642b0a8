package tools

import (
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	invitationDays = 90
	// overdueDays are read too, for their tasks. With them the range is the longest that one request covers.
	overdueDays = 3
)

type changedTask struct {
	boardTaskRow
	UpdatedAt string `json:"updated_at"`
	New       bool   `json:"new,omitzero" jsonschema:"Created since then."`
}

// countBoards reads their list beside the other directories, so that the tasks need not wait for it.
func (c *catchUp) countBoards(ctx context.Context) {
	if c.call.Scopes.Has(scope.TaskboardsRead) && (c.plan.Calls == 0 || slices.ContainsFunc(c.plan.Steps, func(step catchUpStep) bool { return step.Kind == ownTasks })) {
		boards, _ := c.call.Coline.Boards(c.workspace).ReadSince(ctx, c.plan.Began) // readTasks meets any failure again
		c.boardCount = len(boards)
	}
}

func (c *catchUp) readTasks(ctx context.Context, step catchUpStep) (finishStep, error) {
	found, all, err := assigneeScan{workspace: c.workspace, userID: c.me, began: c.plan.Began, boards: step.Cursor, likely: c.plan.LikelyBoards}.run(ctx, c.call)
	isNew := func(stamp string) bool {
		at, err := time.Parse(time.RFC3339, stamp)
		return err != nil || !at.Before(c.plan.Since) // without a time, it may be
	}
	tasks := slices.DeleteFunc(found.tasks, func(t foundTask) bool { return !isNew(t.UpdatedAt) })
	rows := boardTaskRows(ctx, c.call, c.workspace, tasks)
	return func() bool {
		for i, t := range tasks {
			if !giveOnce(c, t.ID, &c.result.Tasks, changedTask{rows[i], t.UpdatedAt, t.CreatedAt != "" && isNew(t.CreatedAt)}) {
				found.unread = append(found.unread, t.board) // only such boards are read again
			}
		}
		if len(found.cut) > 0 {
			c.result.leaveOut("Coline lists only a part of %s, so a task may have changed there that is not shown.", boardNames(found.cut))
		}
		if rest := all.write(found.unread); rest != "" {
			c.plan.add(catchUpStep{Kind: ownTasks, Cursor: rest})
		}
		return true
	}, err
}

func (c *catchUp) readInvitations(ctx context.Context) (finishStep, error) {
	now := time.Now()
	found, boardIDs, err := c.call.Coline.Agenda(ctx, c.workspace, now.UTC().AddDate(0, 0, -overdueDays), now.UTC().AddDate(0, 0, invitationDays))
	sortOccurrences(found)
	return func() bool {
		c.plan.LikelyBoards = boardIDs
		return !slices.ContainsFunc(found, func(o upstream.Occurrence) bool {
			return o.MyResponse == upstream.Unanswered && o.TakesTime() && o.EndsAt.After(now) &&
				!giveOnce(c, o.ID, &c.result.Invitations, newEventRow(c.call, c.workspace, &o.EventBasics, timesOf(&o.EventBasics), ""))
		})
	}, err
}
