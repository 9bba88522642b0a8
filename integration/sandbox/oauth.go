package sandbox

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

const (
	authorizePath = apiPrefix + "/oauth/authorize"
	tokenPath     = apiPrefix + "/oauth/token"
	revokePath    = apiPrefix + "/oauth/revoke"
	registerPath  = apiPrefix + "/oauth/register"
	userinfoPath  = apiPrefix + "/oauth/userinfo"
)

// oauthError is a failure in OAuth's error shape.
type oauthError struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
}

var errInvalidClient = &oauthError{"invalid_client", "The client id or secret is wrong."}

func (e *oauthError) Error() string { return e.Code + ": " + e.Description }

func (e *oauthError) reply() reply {
	if e == errInvalidClient {
		return jsonReply(http.StatusUnauthorized, e)
	}
	return jsonReply(http.StatusBadRequest, e)
}

func (s *Server) metadata(*request) reply {
	site := s.opts.URL
	return jsonReply(http.StatusOK, struct {
		Issuer           string   `json:"issuer"`
		Authorize        string   `json:"authorization_endpoint"`
		Token            string   `json:"token_endpoint"`
		Revoke           string   `json:"revocation_endpoint"`
		Register         string   `json:"registration_endpoint"`
		Userinfo         string   `json:"userinfo_endpoint"`
		Scopes           []string `json:"scopes_supported"`
		ResponseTypes    []string `json:"response_types_supported"`
		GrantTypes       []string `json:"grant_types_supported"`
		ChallengeMethods []string `json:"code_challenge_methods_supported"`
		AuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
		SendsIssuer      bool     `json:"authorization_response_iss_parameter_supported"`
	}{
		Issuer:           site,
		Authorize:        site + authorizePath,
		Token:            site + tokenPath,
		Revoke:           site + revokePath,
		Register:         site + registerPath,
		Userinfo:         site + userinfoPath,
		Scopes:           strings.Fields(allScopes),
		ResponseTypes:    []string{"code"},
		GrantTypes:       []string{"authorization_code", "refresh_token"},
		ChallengeMethods: []string{"S256"},
		AuthMethods:      authMethods,
		SendsIssuer:      true,
	})
}

// form reads a form or a flat JSON body. A malformed one reads as empty, and fails for what it lacks.
func (r *request) form() url.Values {
	if !r.hasJSON() {
		params, err := url.ParseQuery(string(r.body))
		if err != nil {
			return url.Values{}
		}
		return params
	}
	params := url.Values{}
	var fields map[string]string
	if json.Unmarshal(r.body, &fields) == nil {
		for name, value := range fields {
			params.Set(name, value)
		}
	}
	return params
}

// client returns the OAuth client that a request proves to be, or nil.
func (s *Server) client(r *request, params url.Values) *oauthClient {
	id, secret := params.Get("client_id"), params.Get("client_secret")
	if user, password, ok := r.BasicAuth(); ok {
		// OAuth form-encodes both halves. One that does not decode becomes empty and fails below.
		id, _ = url.QueryUnescape(user)
		secret, _ = url.QueryUnescape(password)
	}
	client := s.clients[id]
	if client == nil || subtle.ConstantTimeCompare([]byte(secret), []byte(client.Secret)) != 1 {
		return nil
	}
	return client
}

func (s *Server) token(r *request) reply {
	params := r.form()
	var exchange func(*oauthClient, url.Values) *grant
	switch params.Get("grant_type") {
	case "authorization_code":
		exchange = s.redeemCode
	case "refresh_token":
		s.tokens.refreshes++
		exchange = s.refresh
	default:
		return (&oauthError{"unsupported_grant_type", "Use authorization_code or refresh_token."}).reply()
	}
	client := s.client(r, params)
	if client == nil {
		return errInvalidClient.reply()
	}
	if refusal := s.checkResources(params); refusal != nil {
		return refusal.reply()
	}
	g := exchange(client, params)
	if g == nil {
		return (&oauthError{"invalid_grant", "The code or refresh token is wrong, used or expired."}).reply()
	}
	return jsonReply(http.StatusOK, struct {
		AccessToken  string `json:"access_token"`
		TokenType    string `json:"token_type"`
		ExpiresIn    int    `json:"expires_in"`
		RefreshToken string `json:"refresh_token"`
		Scope        string `json:"scope"`
	}{g.access, "Bearer", int(accessLife.Seconds()), g.refresh, g.scope})
}

func (s *Server) redeemCode(client *oauthClient, params url.Values) *grant {
	code, now := params.Get("code"), s.opts.Now()
	c, ok := s.tokens.codes[code]
	delete(s.tokens.codes, code)
	digest := sha256.Sum256([]byte(params.Get("code_verifier")))
	proven := base64.RawURLEncoding.EncodeToString(digest[:]) == c.challenge
	if !ok || c.client != client || !proven || !now.Before(c.expires) || params.Get("redirect_uri") != c.redirectURI {
		return nil
	}
	return s.tokens.issue(client, c.person, c.scope, now)
}

// refresh ends the old access token too. Coline does not say whether it does, so a client must cope.
func (s *Server) refresh(client *oauthClient, params url.Values) *grant {
	token, now := params.Get("refresh_token"), s.opts.Now()
	g := s.tokens.grants[token]
	if g == nil || g.refresh != token || g.client != client || !now.Before(g.refreshExpires) {
		for next := s.tokens.replacedBy[token]; next != nil; next = s.tokens.replacedBy[next.refresh] {
			s.tokens.end(next)
		}
		return nil
	}
	s.tokens.end(g)
	next := s.tokens.issue(client, g.person, g.scope, now)
	if s.opts.Unkind {
		s.tokens.replacedBy[token] = next
	}
	return next
}

func (s *Server) revoke(r *request) reply {
	params := r.form()
	client := s.client(r, params)
	if client == nil {
		return errInvalidClient.reply()
	}
	if params.Get("token") == "" {
		return (&oauthError{"invalid_request", "token is required."}).reply()
	}
	if g := s.tokens.grants[params.Get("token")]; g != nil && g.client == client {
		s.tokens.end(g)
	}
	return jsonReply(http.StatusOK, struct{}{})
}
