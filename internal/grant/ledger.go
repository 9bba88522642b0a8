package grant

import (
	"context"
	"errors"
	"time"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	accessLifetime = time.Hour
	// maxIssues bounds a grant's access tokens, and the spent refresh tokens that can be in their grace.
	maxIssues = 64
)

// errConflict means that another request changed the grant between reading and writing it.
var errConflict = errors.New("the grant changed meanwhile")

// Tokens are what a client gets for a code or a refresh token.
type Tokens struct {
	Access, Refresh string
	ExpiresIn       time.Duration
	Scopes          scope.Set
}

// ledger records a grant's recent exchanges, oldest first. Each spent what the one before gave out.
type ledger struct {
	// Refresh is the digest of the one refresh token that has not been spent.
	Refresh string  `json:"refresh"`
	Issues  []issue `json:"issues"`
}

// issue is one exchange of a code or refresh token for new tokens.
type issue struct {
	At     int64  `json:"at"`
	Spent  string `json:"spent"`
	Salt   []byte `json:"salt"`
	Access string `json:"access"`
}

func (i issue) after(d time.Duration) time.Time {
	return time.Unix(i.At, 0).Add(d)
}

func (l ledger) latest() *issue {
	return &l.Issues[len(l.Issues)-1]
}

func (s *Store) openLedger(r ref, rec record) (l ledger, err error) {
	err = s.Keys.OpenJSON([]byte(rec[fieldLedger]), sealPurpose(r, fieldLedger), &l)
	return l, s.noteUnreadable(r, fieldLedger, err)
}

// exchange runs decide on the grant as it is stored, and again after each conflict.
func (s *Store) exchange(ctx context.Context, r ref, decide func(record) (Tokens, error)) (Tokens, error) {
	for {
		rec, err := s.read(ctx, r)
		if err != nil {
			return Tokens{}, err
		}
		tokens, err := decide(rec)
		if err == nil {
			// Withholding the tokens would make a slow replica cost the sign-in that a failover only might.
			_ = s.awaitReplicas(ctx, r, "a client's new tokens")
		}
		if !errors.Is(err, errConflict) {
			return tokens, err
		}
	}
}

// rotate spends a code or the current refresh token.
func (s *Store) rotate(ctx context.Context, r ref, rec record, l ledger, spent string, family []byte) (Tokens, error) {
	salt := secret.Bytes(saltSize)
	access, refresh := successors(r, spent, salt, family)
	l.Refresh = secret.Digest(refresh)
	l.Issues = append(l.Issues, issue{Spent: secret.Digest(spent), Salt: salt, Access: secret.Digest(access)})
	if err := s.issueLatest(ctx, r, rec, l, family); err != nil {
		return Tokens{}, err
	}
	s.seen.add(access)
	return Tokens{Access: access, Refresh: refresh, ExpiresIn: accessLifetime, Scopes: rec.terms().Scopes}, nil
}

// issueLatest stores a ledger whose latest issue is being handed out now.
func (s *Store) issueLatest(ctx context.Context, r ref, rec record, l ledger, family []byte) error {
	now, latest := s.Now(), l.latest()
	latest.At = now.Unix()
	fields := record{
		accessFieldPrefix + latest.Access: store.Unix(latest.after(accessLifetime)),
		fieldUnused:                       accessFieldPrefix + latest.Access,
		fieldUsed:                         store.Unix(now),
		fieldFamily:                       secret.Digest(string(family)),
		fieldIdentity:                     "",
	}
	for len(l.Issues) > maxIssues || now.After(l.Issues[0].after(accessLifetime)) {
		fields[accessFieldPrefix+l.Issues[0].Access] = ""
		l.Issues = l.Issues[1:]
	}
	sealed, err := s.Keys.SealJSON(l, sealPurpose(r, fieldLedger))
	if err != nil {
		return err
	}
	fields[fieldLedger] = string(sealed)

	// The index comes first, so that no grant outlives the page on which it can be disconnected.
	if err := s.index(ctx, rec.personID(), r); err != nil {
		return err
	}
	applied, err := s.apply(ctx, r, change{guard: fieldLedger, expected: rec[fieldLedger], set: fields, lifetime: IdleLifetime})
	if err == nil && !applied || errors.Is(err, store.ErrNotFound) {
		return errConflict
	}
	return err
}

// endForReuse ends a grant whose code or refresh token is in two hands, and returns the refusal.
func (s *Store) endForReuse(ctx context.Context, r ref, what string) error {
	if err := s.end(ctx, "its "+what+" was used twice", r); err != nil {
		return err
	}
	return oautherr.New(oautherr.InvalidGrant, "The %s was already used, so the connection has been ended. Sign in again.", what)
}
