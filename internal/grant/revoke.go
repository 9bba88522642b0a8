package grant

import (
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/fanout"
)

const (
	revokeAttempts = 3
	revokeTimeout  = 5 * time.Second
	revokePause    = time.Second
)

// RevokeAtColine ends a Coline token pair that the gateway has no more use for. It waits for the first
// attempt, and makes any others in the background.
func (s *Store) RevokeAtColine(ctx context.Context, token string) {
	<-s.beginRevoking(ctx, []string{token}).tried
}

// revocation is the background work of revoking tokens at Coline.
type revocation struct {
	// tried closes when every token has had its first attempt, and done when none will have another.
	tried, done chan struct{}
	total       int
	revoked     atomic.Int64
}

// beginRevoking goes on though the caller leaves. It works in rounds, so that the pauses between
// attempts do not add up over many tokens.
func (s *Store) beginRevoking(ctx context.Context, tokens []string) *revocation {
	ctx = context.WithoutCancel(ctx)
	r := &revocation{tried: make(chan struct{}), done: make(chan struct{}), total: len(tokens)}
	s.detached.Go(func() {
		defer close(r.done)
		left, err := s.attemptEach(ctx, r, tokens)
		close(r.tried)
		for made := 1; made < revokeAttempts && len(left) > 0; made++ {
			time.Sleep(revokePause)
			left, err = s.attemptEach(ctx, r, left)
		}
		if err != nil {
			s.Log.Warn("Coline did not revoke tokens; the gateway has dropped them, and they will lapse", zap.Int("count", len(left)), zap.Error(err))
		}
	})
	return r
}

// attemptEach returns the tokens that Coline did not revoke, and one of its errors.
func (s *Store) attemptEach(ctx context.Context, r *revocation, tokens []string) (left []string, failure error) {
	for i, outcome := range fanout.EachUpTo(endWidth, tokens, func(token string) (int64, error) {
		limited, cancel := context.WithTimeout(ctx, revokeTimeout)
		defer cancel()
		if err := s.Coline.Revoke(limited, token); err != nil {
			return 0, err
		}
		return r.revoked.Add(1), nil
	}) {
		if outcome.Err != nil {
			left, failure = append(left, tokens[i]), outcome.Err
		}
	}
	return left, failure
}

// count waits for the revocation to end, up to timeout, and says how its tokens stand.
func (r *revocation) count(timeout time.Duration) (revoked, revoking, notRevoked int) {
	rest := &revoking
	select {
	case <-r.done:
		rest = &notRevoked
	case <-time.After(timeout):
	}
	revoked = int(r.revoked.Load())
	*rest = r.total - revoked
	return revoked, revoking, notRevoked
}
