package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/upstream"
)

const idTokenLifetime = time.Hour

var errBadToken = oautherr.WithStatus(http.StatusUnauthorized, oautherr.InvalidToken, "The access token is unknown, expired or revoked. Refresh it or sign in again.")

var claimNames = []string{
	"iss", "sub", "aud", "exp", "iat", "nonce", "auth_time",
	"email", "email_verified", "name", "given_name", "family_name", "picture", "preferred_username",
}

type personClaims struct {
	Subject       string `json:"sub"`
	Email         string `json:"email,omitempty"`
	EmailVerified *bool  `json:"email_verified,omitempty"`
	Name          string `json:"name,omitempty"`
	GivenName     string `json:"given_name,omitempty"`
	FamilyName    string `json:"family_name,omitempty"`
	Picture       string `json:"picture,omitempty"`
	Handle        string `json:"preferred_username,omitempty"`
}

func claimsOf(profile upstream.Profile, scopes scope.Set) personClaims {
	claims := personClaims{Subject: profile.ID}
	if scopes.Has(scope.Email) {
		claims.Email, claims.EmailVerified = profile.Email, &profile.EmailVerified
	}
	if scopes.Has(scope.Profile) {
		claims.Name, claims.GivenName, claims.FamilyName = profile.Name, profile.GivenName, profile.FamilyName
		claims.Picture, claims.Handle = profile.Picture, profile.Handle
	}
	return claims
}

// identity is the part of an ID token that is known at sign-in.
type identity struct {
	personClaims
	Nonce string `json:"nonce,omitempty"`
	// AuthTime is Coline's, and is given to a client that asked for a recent sign-in.
	AuthTime int64 `json:"auth_time,omitzero"`
}

func (s *Server) signIDToken(ctx context.Context, clientID string, storedIdentity []byte) (string, error) {
	now := s.Now()
	claims := struct {
		identity
		Issuer   string `json:"iss"`
		Audience string `json:"aud"`
		IssuedAt int64  `json:"iat"`
		Expires  int64  `json:"exp"`
	}{Issuer: s.issuer, Audience: clientID, IssuedAt: now.Unix(), Expires: now.Add(idTokenLifetime).Unix()}
	if err := json.Unmarshal(storedIdentity, &claims.identity); err != nil {
		return "", fmt.Errorf("reading a grant's identity: %w", err)
	}
	return s.signer.Sign(ctx, claims)
}

// userInfo asks Coline each time, since the gateway stores no profile. Any token may read all of it,
// as it may through get_profile.
func (s *Server) userInfo(w http.ResponseWriter, r *http.Request) error {
	token, _ := httpx.BearerToken(r.Header)
	if token == "" {
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+s.issuer+`"`)
		return oautherr.WithStatus(http.StatusUnauthorized, oautherr.InvalidToken, "Send the access token in the Authorization header.")
	}
	profile, err := s.profileOf(w, r, token)
	if errors.Is(err, grant.ErrInvalidToken) || errors.Is(err, upstream.ErrSignedOut) {
		w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token", error_description="`+errBadToken.Description+`"`)
		return errBadToken
	}
	if err != nil {
		return err
	}
	return httpx.WriteJSON(w, http.StatusOK, claimsOf(profile, scope.Identity))
}

func (s *Server) profileOf(w http.ResponseWriter, r *http.Request, token string) (upstream.Profile, error) {
	charges := []ratelimit.Charge{{Budget: "userinfo", Count: 1, Limit: s.Config.Limits.Reads}}
	access, verdict, err := s.Grants.Admit(r.Context(), token, grant.AnyEndpoint, charges)
	if err == nil {
		err = enforce(w, verdict)
	}
	if err != nil {
		return upstream.Profile{}, err
	}
	return s.Coline.As(access.PersonID, access).Profile(r.Context())
}
