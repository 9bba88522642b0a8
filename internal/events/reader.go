package events

import (
	"context"
	"errors"
	"net/http"
	"time"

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

// metered spends the budget where every request to Coline must pass: in getting its token.
type metered struct {
	upstream.Credential
	spend func(context.Context) error
}

func (m metered) Token(ctx context.Context) (string, error) {
	if err := m.spend(ctx); err != nil {
		return "", err
	}
	return m.Credential.Token(ctx)
}

// reader is a session for background reads. They share one budget for a person and workspace, and stop
// while Coline's own runs low.
func (s *Service) reader(ctx context.Context, access *grant.Access, watchID string, urgent bool) *upstream.Session {
	return s.coline.As(access.PersonID, metered{access, func(ctx context.Context) error {
		retry, err := s.state.SpendRead(ctx, watchID, urgent, s.settings.BackgroundReads, s.now())
		if !retry.IsZero() {
			return overBudgetError{retry}
		}
		return err
	}}).Observing(func(header http.Header) {
		if resetIn, low := upstream.BudgetRunsLow(header); low {
			s.pauseReads(ctx, watchID, resetIn)
		}
	})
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
