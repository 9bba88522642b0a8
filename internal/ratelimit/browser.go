package ratelimit

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

// SpendInBrowser makes all of the charges against the budget that a person's browsers share, or none.
func SpendInBrowser(ctx context.Context, s *store.Store, personID string, charges []Charge) (Verdict, error) {
	return Spend(ctx, s, s.Key(secret.Digest(personID), "browser_rate"), charges)
}
