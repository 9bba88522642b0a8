package eventstore

import (
	"context"
	"errors"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/ratelimit"
	"github.com/colineapp/coline-gateway/internal/store"
)

// verifiedLifetime spares a callback a challenge for each of several subscriptions made together.
const verifiedLifetime = 10 * time.Minute

func (s *Store) verifiedKey(agentID string, target Target) string {
	return s.key("verified", Hash(agentID, target.URL, target.Secret))
}

// Verified reports whether a callback has lately answered this agent's challenge under this secret.
func (s *Store) Verified(ctx context.Context, agentID string, target Target) (bool, error) {
	_, err := s.valkey.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Get().Key(s.verifiedKey(agentID, target)).Build() })
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// MarkVerified records a challenge that was answered.
func (s *Store) MarkVerified(ctx context.Context, agentID string, target Target) error {
	_, err := s.valkey.Do(ctx, func(b valkey.Builder) valkey.Completed {
		return b.Set().Key(s.verifiedKey(agentID, target)).Value("1").Ex(verifiedLifetime).Build()
	})
	return err
}

// SpendChallenge counts a challenge that a person has the gateway send to a host.
func (s *Store) SpendChallenge(ctx context.Context, personID, host string, limit int) (ratelimit.Verdict, error) {
	charges := []ratelimit.Charge{{Budget: "challenges", Count: 1, Limit: limit}}
	return ratelimit.Spend(ctx, s.valkey, s.key("challenges", Hash(personID, host)), charges)
}
