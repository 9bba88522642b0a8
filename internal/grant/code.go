package grant

import (
	"context"
	"maps"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/upstream"
)

const codeLifetime = 5 * time.Minute

var errUnknownCode = oautherr.New(oautherr.InvalidGrant, "The code is unknown or has expired. Sign in again.")

// SignIn is a person's consent together with their sign-in at Coline.
type SignIn struct {
	Terms
	PersonID, Email string
	Coline          upstream.Tokens
	// Challenge is the client's PKCE challenge.
	Challenge string
	// Identity is kept sealed until the code is redeemed, for the ID token.
	Identity []byte
}

// Create stores a grant and returns its code. The grant lapses unless the code is redeemed.
func (s *Store) Create(ctx context.Context, signIn SignIn) (string, error) {
	r := newRef(signIn.PersonID, signIn.ClientID)
	code := codeKind.format(r, secret.Bytes(codeKind.secretSize))
	fields := record{
		fieldCaller:      caller(signIn.Scopes, signIn.ClientID, signIn.PersonID),
		fieldAudience:    signIn.audience(),
		fieldClientName:  signIn.ClientName,
		fieldRedirectURI: signIn.RedirectURI,
		fieldReadOnly:    readOnlyValue(signIn.ReadOnly),
		fieldCreated:     store.Unix(s.Now()),
		fieldCode:        secret.Digest(code),
		fieldChallenge:   signIn.Challenge,
		fieldEmail:       s.seal(r, fieldEmail, []byte(signIn.Email)),
		fieldIdentity:    s.seal(r, fieldIdentity, signIn.Identity),
	}
	maps.Copy(fields, s.colineFields(r, s.newColineAccess(signIn.Coline), signIn.Coline.Refresh, 1))
	if _, err := s.apply(ctx, r, change{set: fields, lifetime: codeLifetime}); err != nil {
		return "", err
	}
	if err := s.index(ctx, signIn.PersonID, r); err != nil {
		return "", err
	}
	if signIn.ReadOnly {
		// The person is speaking of the app, whose earlier sign-ins they cannot tell from this one.
		return code, s.SetReadOnly(ctx, signIn.PersonID, r.principal, true)
	}
	return code, nil
}

// Redeemed reports whether a code has been exchanged for tokens, by a grant that still stands.
func (s *Store) Redeemed(ctx context.Context, code string) (bool, error) {
	r, _, ok := codeKind.parse(code)
	if !ok {
		return false, nil
	}
	rec, err := s.read(ctx, r)
	return rec.redeemed(), err
}

// Redemption is a request to exchange a code.
type Redemption struct {
	Code, ClientID, Verifier string
	// RedirectURI is compared only if it is given, as OAuth 2.1 has it.
	RedirectURI string
	// Check may refuse the request, which then consumes nothing. It may run more than once.
	Check func(terms Terms, identity []byte) error
}

// Redeem exchanges a code for tokens. A second valid request for the same code ends the grant.
func (s *Store) Redeem(ctx context.Context, request Redemption) (Tokens, error) {
	r, _, ok := codeKind.parse(request.Code)
	if !ok {
		return Tokens{}, errUnknownCode
	}
	return s.exchange(ctx, r, func(rec record) (Tokens, error) {
		if err := request.match(rec); err != nil {
			return Tokens{}, err
		}
		if rec.redeemed() {
			return Tokens{}, s.endForReuse(ctx, r, "code")
		}
		if s.Now().After(rec.time(fieldCreated).Add(codeLifetime)) {
			return Tokens{}, errUnknownCode
		}
		identity, err := s.open(r, fieldIdentity, []byte(rec[fieldIdentity]))
		if err != nil {
			return Tokens{}, err
		}
		if err := request.Check(rec.terms(), identity); err != nil {
			return Tokens{}, err
		}
		if err := s.reseal(ctx, r, rec); err != nil {
			return Tokens{}, err
		}
		tokens, err := s.rotate(ctx, r, rec, ledger{}, request.Code, secret.Bytes(familySize))
		if err != nil {
			return Tokens{}, err
		}
		s.Log.Info("grant issued", r.logField(), zap.String("person", rec.personID()), zap.String("client", request.ClientID))
		s.auditGrant(ctx, audit.SignIn, rec, accessInWords(rec.terms().ReadOnly))
		if err := s.trim(context.WithoutCancel(ctx), rec.personID(), r); err != nil {
			s.Log.Warn("surplus grants stay until the person's next sign-in", zap.Error(err))
		}
		return tokens, nil
	})
}

func (request Redemption) match(rec record) error {
	switch terms := rec.terms(); {
	case !secret.Matches(request.Code, rec[fieldCode]):
		return errUnknownCode
	case request.ClientID != terms.ClientID:
		return oautherr.New(oautherr.InvalidGrant, "The code was issued to another client.")
	case request.RedirectURI != "" && request.RedirectURI != terms.RedirectURI:
		return oautherr.New(oautherr.InvalidGrant, "redirect_uri is not the one that the code was issued for.")
	case !secret.Matches(request.Verifier, rec[fieldChallenge]):
		return oautherr.New(oautherr.InvalidGrant, "code_verifier does not match the code_challenge.")
	}
	return nil
}
