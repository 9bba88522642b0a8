package grant

import (
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/secret"
)

// refreshGrace is how long a spent refresh token still works, for processes that share it.
const refreshGrace = 3 * time.Minute

var errUnknownRefreshToken = oautherr.New(oautherr.InvalidGrant, "The refresh token is unknown, expired or revoked. Sign in again.")

// Refresh exchanges a refresh token. check may refuse the request, which then consumes nothing; it
// may run more than once.
//
// A spent token gets the grant's newest tokens during its grace period. That period does not end while
// its successors have never been used, since the answer that carried them was probably lost. After it,
// the token ends the grant.
func (s *Store) Refresh(ctx context.Context, token, clientID string, check func(Terms) error) (Tokens, error) {
	r, family, ok := parseRefreshToken(token)
	if !ok {
		return Tokens{}, errUnknownRefreshToken
	}
	return s.exchange(ctx, r, func(rec record) (Tokens, error) {
		if !secret.Matches(string(family), rec[fieldFamily]) {
			return Tokens{}, errUnknownRefreshToken
		}
		if rec.terms().ClientID != clientID {
			return Tokens{}, oautherr.New(oautherr.InvalidGrant, "The refresh token was issued to another client.")
		}
		l, err := s.openLedger(r, rec)
		if err != nil {
			return Tokens{}, err
		}
		if s.Now().After(l.latest().after(IdleLifetime)) {
			return Tokens{}, errUnknownRefreshToken
		}
		if err := check(rec.terms()); err != nil {
			return Tokens{}, err
		}
		if err := s.reseal(ctx, r, rec); err != nil {
			return Tokens{}, err
		}
		if secret.Matches(token, l.Refresh) {
			return s.rotate(ctx, r, rec, l, token, family)
		}
		return s.repeat(ctx, r, rec, l, token, family)
	})
}

// repeat answers a refresh token that has been spent.
func (s *Store) repeat(ctx context.Context, r ref, rec record, l ledger, token string, family []byte) (Tokens, error) {
	spentAt := slices.IndexFunc(l.Issues, func(i issue) bool { return secret.Matches(token, i.Spent) })
	switch {
	case spentAt >= 0 && !s.Now().After(l.Issues[spentAt].after(refreshGrace)):
	case spentAt == len(l.Issues)-1 && rec[fieldUnused] != "":
		if err := s.issueLatest(ctx, r, rec, l, family); err != nil {
			return Tokens{}, err
		}
	default:
		return Tokens{}, s.endForReuse(ctx, r, "refresh token")
	}
	tokens := Tokens{Refresh: token, ExpiresIn: l.latest().after(accessLifetime).Sub(s.Now().Truncate(time.Second)), Scopes: rec.terms().Scopes}
	for _, later := range l.Issues[spentAt:] {
		tokens.Access, tokens.Refresh = successors(r, tokens.Refresh, later.Salt, family)
	}
	return tokens, nil
}
