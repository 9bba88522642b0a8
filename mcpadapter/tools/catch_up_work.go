package tools

import (
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	invitationDays = 90
	// overdueDays are read too, for their tasks. With them the range is the longest that one request covers.
	overdueDays = 3
)

type changedTask struct {
	taskRow
	BoardID   string `json:"board_id"`
	Board     string `json:"board"`
	UpdatedAt string `json:"updated_at"`
	New       bool   `json:"new,omitzero" jsonschema:"Created since then."`
}

func (c *catchUp) readTasks(ctx context.Context, step catchUpStep) (finishStep, error) {
	found, err := assigneeScan{workspace: c.workspace, userID: c.me, boards: step.Cursor, likely: c.plan.LikelyBoards}.run(ctx, c.call)
	return func() bool {
		isNew := func(stamp string) bool {
			at, err := time.Parse(time.RFC3339, stamp)
			return err != nil || !at.Before(c.plan.Since) // without a time, it may be
		}
		for _, t := range found.tasks {
			if !isNew(t.UpdatedAt) {
				continue
			}
			row := onBoard{toolkit.InWorkspace{Workspace: c.workspace}, t.board.ID}.row(c.call, &t.Task)
			if !giveOnce(c, t.ID, &c.result.Tasks, changedTask{row, t.board.ID, t.board.Name, t.UpdatedAt, t.CreatedAt != "" && isNew(t.CreatedAt)}) {
				return false
			}
		}
		if len(found.cut) > 0 {
			c.leaveOut("Coline lists only a part of %s, so a task may have changed there that is not shown.", boardNames(found.cut))
		}
		if rest := found.rest(); rest != "" {
			c.plan.add(catchUpStep{Kind: ownTasks, Cursor: rest})
		}
		return true
	}, err
}

func (c *catchUp) readInvitations(ctx context.Context) (finishStep, error) {
	now := time.Now()
	events, boardIDs, err := c.call.Coline.Agenda(ctx, c.workspace, now.UTC().AddDate(0, 0, -overdueDays), now.UTC().AddDate(0, 0, invitationDays))
	found := placedIn(c.workspace, events)
	sortOccurrences(found)
	return func() bool {
		c.plan.LikelyBoards = boardIDs
		return !slices.ContainsFunc(found, func(o placedOccurrence) bool {
			return o.MyResponse == upstream.Unanswered && o.takesTime() && o.EndsAt.After(now) &&
				!giveOnce(c, o.ID, &c.result.Invitations, newEventRow(c.call, c.workspace, &o.EventBasics, timesOf(&o.EventBasics), ""))
		})
	}, err
}
