package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
)

// RFC 7636 §4.1.
const minVerifierLength, maxVerifierLength = 43, 128

type tokenResponse struct {
	AccessToken  string `json:"access_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	RefreshToken string `json:"refresh_token"`
	Scope        string `json:"scope"`
	IDToken      string `json:"id_token,omitempty"`
}

func newTokenResponse(tokens grant.Tokens, idToken string) tokenResponse {
	return tokenResponse{
		AccessToken: tokens.Access, TokenType: "Bearer", ExpiresIn: int(tokens.ExpiresIn / time.Second),
		RefreshToken: tokens.Refresh, Scope: tokens.Scopes.String(), IDToken: idToken,
	}
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) error {
	params, err := readClientParams(w, r, "grant_type")
	if err != nil {
		return err
	}
	var exchange func(context.Context, mcpclient.Client, url.Values) (tokenResponse, error)
	switch params.Get("grant_type") {
	case mcpclient.GrantCode:
		exchange = s.redeem
	case mcpclient.GrantRefresh:
		exchange = s.refresh
	default:
		return oautherr.New(oautherr.UnsupportedGrantType, "grant_type must be %s or %s.", mcpclient.GrantCode, mcpclient.GrantRefresh)
	}
	var response tokenResponse
	client, err := s.authenticate(r, params)
	if err == nil {
		response, err = exchange(r.Context(), client, params)
	}
	metrics.SignIns.WithLabelValues(params.Get("grant_type"), outcomeOf(err)).Inc()
	if err != nil {
		return err
	}
	w.Header().Set("Pragma", "no-cache")
	return httpx.WriteJSON(w, http.StatusOK, response)
}

func outcomeOf(err error) string {
	if refused, ok := errors.AsType[*oautherr.Error](err); ok {
		return string(refused.Code)
	}
	if err != nil {
		return string(oautherr.TemporarilyUnavailable)
	}
	return "ok"
}

func (s *Server) redeem(ctx context.Context, client mcpclient.Client, params url.Values) (tokenResponse, error) {
	if err := require(params, "code", "code_verifier"); err != nil {
		return tokenResponse{}, err
	}
	verifier := params.Get("code_verifier")
	if len(verifier) < minVerifierLength || len(verifier) > maxVerifierLength {
		return tokenResponse{}, oautherr.New(oautherr.InvalidGrant, "code_verifier must have %d to %d characters.", minVerifierLength, maxVerifierLength)
	}
	var idToken string
	tokens, err := s.Grants.Redeem(ctx, grant.Redemption{
		Code: params.Get("code"), ClientID: client.ID, Verifier: verifier, RedirectURI: params.Get("redirect_uri"),
		Check: func(terms grant.Terms, identity []byte) (err error) {
			if err = s.prepareIssue(ctx, client, terms, params); err == nil && terms.Scopes.Has(scope.OpenID) {
				idToken, err = s.signIDToken(ctx, client.ID, identity)
			}
			return err
		},
	})
	return newTokenResponse(tokens, idToken), err
}

func (s *Server) refresh(ctx context.Context, client mcpclient.Client, params url.Values) (tokenResponse, error) {
	if err := require(params, "refresh_token"); err != nil {
		return tokenResponse{}, err
	}
	tokens, err := s.Grants.Refresh(ctx, params.Get("refresh_token"), client.ID, func(terms grant.Terms) error {
		// Clients repeat what they first asked for, which at /agent may name scopes that tools.* replaced.
		if !terms.Scopes.Has(scope.Parse(params.Get("scope")) &^ scope.Workspace) {
			return oautherr.New(oautherr.InvalidScope, "A refresh cannot add scopes. Leave scope out, or sign in again.")
		}
		return s.prepareIssue(ctx, client, terms, params)
	})
	return newTokenResponse(tokens, ""), err
}

// prepareIssue makes the checks that both grant types share, and keeps the client's registration alive.
func (s *Server) prepareIssue(ctx context.Context, client mcpclient.Client, terms grant.Terms, params url.Values) error {
	named, err := namedEndpoint(s.issuer, params["resource"])
	if err != nil {
		return err
	}
	if named != grant.AnyEndpoint && named != terms.Endpoint {
		return oautherr.New(oautherr.InvalidTarget, "This grant is for %s%s.", s.issuer, terms.Endpoint)
	}
	if err := s.clients.Permit(client.ID, terms.RedirectURI); err != nil {
		return err
	}
	return s.clients.Keep(ctx, client)
}

// revoke is RFC 7009's endpoint. A token's prefix says what it is, so token_type_hint is not needed.
func (s *Server) revoke(w http.ResponseWriter, r *http.Request) error {
	params, err := readClientParams(w, r, "token")
	if err != nil {
		return err
	}
	client, err := s.authenticate(r, params)
	if err != nil {
		return err
	}
	return s.Grants.Revoke(r.Context(), params.Get("token"), client.ID)
}

// register is RFC 7591's endpoint.
func (s *Server) register(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(w, r)
	if err != nil {
		return err
	}
	registration, err := s.clients.Register(r.Context(), body)
	if err != nil {
		return err
	}
	return httpx.WriteJSON(w, http.StatusCreated, registration)
}

func readClientParams(w http.ResponseWriter, r *http.Request, required string) (url.Values, error) {
	params, err := readParams(w, r)
	if err != nil {
		return nil, err
	}
	return params, errors.Join(refuseRepeats(params), require(params, required))
}

func (s *Server) authenticate(r *http.Request, params url.Values) (mcpclient.Client, error) {
	credentials := mcpclient.Credentials{
		ID: params.Get("client_id"), Secret: params.Get("client_secret"),
		AssertionType: params.Get("client_assertion_type"), Assertion: params.Get("client_assertion"),
	}
	if user, password, ok := r.BasicAuth(); ok {
		// RFC 6749 §2.3.1 has both escaped. What cannot be unescaped counts as not sent.
		id, _ := url.QueryUnescape(user)
		secret, _ := url.QueryUnescape(password)
		credentials.ID, credentials.Secret = cmp.Or(credentials.ID, id), cmp.Or(credentials.Secret, secret)
		if id != "" && id != credentials.ID || secret != "" && secret != credentials.Secret {
			return mcpclient.Client{}, oautherr.New(oautherr.InvalidRequest, "The Authorization header and the body give different credentials.")
		}
	}
	return s.clients.Authenticate(r.Context(), credentials)
}
