package events

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/upstream"
)

// readTimeout bounds one visit or one check of access.
const readTimeout = 30 * time.Second

// overBudgetError means that a read was not made, and may be after until.
type overBudgetError struct {
	until time.Time
}

func (overBudgetError) Error() string {
	return "the background reads for this minute are used up"
}

// reader is a session for background reads. They share one budget for a person and workspace, and stop
// while Coline's own runs low. The first waits until there is room for all that are needed: reads that are
// broken off are wasted, which would leave still less room.
func (s *Service) reader(access *grant.Access, watchID string, lane schedule.Lane, needed int) *upstream.Session {
	var begun atomic.Bool
	spend := func(ctx context.Context, _ *upstream.Session, _ upstream.Request) (func(upstream.Outcome), error) {
		room := needed
		if begun.Swap(true) {
			room = 1
		}
		retry, err := s.state.SpendRead(ctx, watchID, lane, room, s.settings.BackgroundReads, s.now())
		if !retry.IsZero() {
			return nil, overBudgetError{retry}
		}
		return nil, err
	}
	return s.coline.As(access.PersonID, access).Observing(func(header http.Header) {
		if resetIn, low := upstream.BudgetRunsLow(header); low {
			s.pauseReads(context.Background(), watchID, resetIn)
		}
	}).With(upstream.Hook{Begin: spend}).With(s.availability.Hook())
}

// hasLeft takes Coline's word that the person is not in a workspace only if their list of workspaces agrees,
// since it ends their subscriptions.
func hasLeft(ctx context.Context, coline *upstream.Session, workspaceID string, refusal error) bool {
	if !upstream.LeftWorkspace(refusal) {
		return false
	}
	theirs, err := coline.Workspaces().Read(ctx)
	return err == nil && !slices.ContainsFunc(theirs, func(w upstream.Workspace) bool { return w.ID == workspaceID })
}

func (s *Service) pauseReads(ctx context.Context, watchID string, pause time.Duration) time.Time {
	until := s.now().Add(pause)
	_ = s.state.PauseReads(ctx, watchID, until) // without Valkey, no read gets a budget anyway
	return until
}

// postponement is when to repeat a read that failed for lack of budget. It is zero for any other error.
func (s *Service) postponement(ctx context.Context, watchID string, err error) time.Time {
	if failure, ok := errors.AsType[*upstream.Error](err); ok && failure.Status == http.StatusTooManyRequests {
		return s.pauseReads(ctx, watchID, min(failure.RetryAfter, time.Minute))
	}
	over, _ := errors.AsType[overBudgetError](err)
	return over.until
}
