package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

const tripLifetime = 10 * time.Minute

var errDenied = oautherr.WithStatus(http.StatusForbidden, oautherr.AccessDenied,
	"The person did not allow access.")

// trip is a browser's visit to Coline's sign-in.
type trip struct {
	Verifier string `json:"verifier"`
	// Authorization is what the person approved. Without it, they are signing in to the gateway's own pages.
	Authorization *authorization `json:"authorization,omitempty"`
	// Approval is the id of the approval that they came to see, if they did.
	Approval string `json:"approval,omitempty"`
}

func (s *Server) tripKey(state string) string {
	return s.valkey.Key(secret.Digest(state), "sign_in")
}

func tripPurpose(state string) string {
	return "sign-in:" + state
}

func (s *Server) beginTrip(w http.ResponseWriter, r *http.Request, browser string, t trip) error {
	t.Verifier = secret.New()
	request := upstream.SignInRequest{State: secret.New(), Verifier: t.Verifier, IdentityOnly: t.Authorization == nil}
	if t.Authorization != nil {
		request.LoginHint = t.Authorization.LoginHint
	}
	wrapped, err := wrap(s, tripPurpose(request.State), browser, tripLifetime, t)
	if err != nil {
		return err
	}
	if err := s.valkey.Set(r.Context(), s.tripKey(request.State), wrapped, tripLifetime); err != nil {
		return err
	}
	return redirect(w, r, s.coline.SignInURL(request))
}

// endTrip works once. Another browser cannot use the trip, nor spoil it.
func (s *Server) endTrip(r *http.Request, state string) (trip, error) {
	wrapped, err := s.valkey.Get(r.Context(), s.tripKey(state))
	if errors.Is(err, store.ErrNotFound) {
		err = errExpired
	}
	if err != nil {
		return trip{}, err
	}
	opened, err := unwrap[trip](s, r, tripPurpose(state), wrapped)
	if err != nil {
		return trip{}, err
	}
	first, err := s.valkey.Delete(r.Context(), s.tripKey(state))
	if err == nil && !first {
		err = errExpired
	}
	return opened.Content, err
}

func (s *Server) callback(w http.ResponseWriter, r *http.Request) error {
	params, err := readParams(w, r)
	if err != nil {
		return err
	}
	t, err := s.endTrip(r, params.Get("state"))
	if err != nil {
		return err
	}
	tokens, profile, err := s.finishAtColine(r.Context(), params, t.Verifier)
	if t.Authorization == nil {
		if err == nil {
			s.grants.RevokeAtColine(r.Context(), tokens.Access) // it has told us who this is, which is all it was for
		}
		return s.finishPageSignIn(w, r, t.Approval, profile, err)
	}

	var code string
	if err == nil {
		if code, err = s.createGrant(r.Context(), *t.Authorization, tokens, profile); err != nil {
			s.grants.RevokeAtColine(r.Context(), tokens.Access)
		}
	}
	if err != nil {
		return redirect(w, r, s.refusalURL(*t.Authorization, s.signInRefusal(r, err)))
	}
	return redirect(w, r, s.responseURL(*t.Authorization, url.Values{"code": {code}}))
}

// signInRefusal is what to say of a trip that failed. It is over, so reloading would not help.
func (s *Server) signInRefusal(r *http.Request, err error) *oautherr.Error {
	if refused, ok := errors.AsType[*oautherr.Error](err); ok {
		return refused
	}
	s.logFailure(r, err)
	return oautherr.WithStatus(http.StatusBadGateway, oautherr.TemporarilyUnavailable, "The sign-in at Coline could not be finished. Try again.")
}

func (s *Server) finishAtColine(ctx context.Context, params url.Values, verifier string) (upstream.Tokens, upstream.Profile, error) {
	if err := s.checkColineResponse(params); err != nil {
		return upstream.Tokens{}, upstream.Profile{}, err
	}
	tokens, err := s.coline.Exchange(ctx, params.Get("code"), verifier)
	if err != nil {
		return upstream.Tokens{}, upstream.Profile{}, fmt.Errorf("redeeming Coline's code: %w", err)
	}
	profile, err := s.coline.As("", upstream.FixedToken(tokens.Access)).Profile(ctx)
	if err == nil && profile.ID == "" {
		err = errors.New("the answer has no sub")
	}
	if err != nil {
		s.grants.RevokeAtColine(ctx, tokens.Access)
		return upstream.Tokens{}, upstream.Profile{}, fmt.Errorf("asking Coline who signed in: %w", err)
	}
	return tokens, profile, nil
}

func (s *Server) checkColineResponse(params url.Values) error {
	switch issuer, code := params.Get("iss"), oautherr.Code(params.Get("error")); {
	case issuer != "" && issuer != s.colineIssuer: // older versions of Coline send none
		s.log.Error("Coline's sign-in answered with an iss that is not site_url", zap.String("iss", fmt.Sprintf("%.200s", issuer)))
	case code == oautherr.AccessDenied:
		return errDenied
	case code != "" || params.Get("code") == "":
		s.log.Error("Coline refused a sign-in; check client_id and extra_scopes", zap.String("error", fmt.Sprintf("%.40s", code)))
	default:
		return nil
	}
	return oautherr.WithStatus(http.StatusBadGateway, oautherr.ServerError, "Coline did not accept the sign-in. The server's log has the reason.")
}

func (s *Server) createGrant(ctx context.Context, a authorization, tokens upstream.Tokens, profile upstream.Profile) (string, error) {
	terms := a.terms()
	identity, err := json.Marshal(identity{personClaims: claimsOf(profile, terms.Scopes), Nonce: a.Nonce})
	if err != nil {
		return "", err
	}
	return s.grants.Create(ctx, grant.SignIn{Terms: terms, PersonID: profile.ID, Coline: tokens, Challenge: a.Challenge, Identity: identity})
}
