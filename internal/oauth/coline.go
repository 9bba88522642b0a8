package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/oauth/jose"
	"github.com/colineapp/coline-gateway/upstream"
)

// clockSkewSeconds is how far Coline's clock may be behind the gateway's.
const clockSkewSeconds = 10

var errStaleLogin = oautherr.New(oautherr.LoginRequired,
	"Coline did not confirm a sign-in as recent as prompt=login or max_age asks for. Have the person sign out of Coline first, or leave these out.")

// finishAtColine redeems Coline's code, and asks whose it is.
func (s *Server) finishAtColine(ctx context.Context, params url.Values, verifier string) (upstream.Tokens, upstream.Profile, error) {
	if err := s.checkColineResponse(params); err != nil {
		return upstream.Tokens{}, upstream.Profile{}, err
	}
	tokens, err := s.Coline.Exchange(ctx, params.Get("code"), verifier)
	if err != nil {
		return upstream.Tokens{}, upstream.Profile{}, fmt.Errorf("redeeming Coline's code: %w", err)
	}
	profile, err := s.Coline.As("", upstream.FixedToken(tokens.Access)).Profile(ctx)
	if err == nil && profile.ID == "" {
		err = errors.New("the answer has no sub")
	}
	if err != nil {
		s.Grants.RevokeAtColine(ctx, tokens.Access)
		return upstream.Tokens{}, upstream.Profile{}, fmt.Errorf("asking Coline who signed in: %w", err)
	}
	return tokens, profile, nil
}

func (s *Server) checkColineResponse(params url.Values) error {
	switch issuer, code := params.Get("iss"), oautherr.Code(params.Get("error")); {
	case issuer != "" && issuer != s.Config.SiteURL: // older versions of Coline send none
		s.Log.Error("Coline's sign-in answered with an iss that is not site_url", zap.String("iss", fmt.Sprintf("%.200s", issuer)))
	case code == oautherr.AccessDenied:
		return errDenied
	case code == oautherr.LoginRequired:
		return errStaleLogin
	case code != "" || params.Get("code") == "":
		s.Log.Error("Coline refused a sign-in; check client_id and extra_scopes", zap.String("error", fmt.Sprintf("%.40s", code)))
	default:
		return nil
	}
	return oautherr.WithStatus(http.StatusBadGateway, oautherr.ServerError, "Coline did not accept the sign-in. The server's log has the reason.")
}

func (s *Server) createGrant(r *http.Request, login pendingLogin, tokens upstream.Tokens, profile upstream.Profile) (string, error) {
	a := login.Authorization
	terms := a.terms()
	claims := identity{personClaims: claimsOf(profile, terms.Scopes), Nonce: a.Nonce}
	if a.MaxAge != nil {
		// Coline does not promise to act on what it was asked, so only its auth_time counts.
		claims.AuthTime = jose.AuthTime(tokens.ID)
		if claims.AuthTime == 0 || login.Began-claims.AuthTime-clockSkewSeconds > *a.MaxAge {
			return "", errStaleLogin
		}
	}
	encoded, err := json.Marshal(claims)
	if err != nil {
		return "", err
	}
	return s.Grants.Create(r.Context(), grant.SignIn{Terms: terms, PersonID: profile.ID, Email: profile.Email, Coline: tokens, Challenge: a.Challenge, Identity: encoded})
}
