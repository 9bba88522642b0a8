package eventstore

import (
	"context"
	"time"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
)

// verifiedLifetime spares a callback a challenge for each of several subscriptions made together.
const verifiedLifetime = 10 * time.Minute

func (s *Store) verifiedKey(principalID string, target Target) string {
	return s.key("verified", secret.ID(principalID, target.URL, target.Secret))
}

// Verified reports whether a callback has lately answered this agent's challenge under this secret.
func (s *Store) Verified(ctx context.Context, principalID string, target Target) (bool, error) {
	return s.valkey.Has(ctx, s.verifiedKey(principalID, target))
}

// MarkVerified records a challenge that was answered.
func (s *Store) MarkVerified(ctx context.Context, principalID string, target Target) error {
	return s.valkey.Set(ctx, s.verifiedKey(principalID, target), "1", verifiedLifetime)
}

// SpendChallenge counts a challenge that a person has the gateway send to a host.
func (s *Store) SpendChallenge(ctx context.Context, personID, host string, limit int) (ratelimit.Verdict, error) {
	charges := []ratelimit.Charge{{Budget: "challenges", Count: 1, Limit: limit}}
	return ratelimit.Spend(ctx, s.valkey, s.key("challenges", secret.ID(personID, host)), charges)
}
