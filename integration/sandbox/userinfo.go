package sandbox

import (
	"net/http"
	"strings"
)

type userinfo struct {
	Subject       string `json:"sub"`
	Scope         string `json:"scope"`
	Email         string `json:"email,omitzero"`
	EmailVerified bool   `json:"email_verified,omitzero"`
	*profileClaims
}

type profileClaims struct {
	Name       string  `json:"name"`
	GivenName  string  `json:"given_name"`
	FamilyName string  `json:"family_name"`
	Picture    *string `json:"picture"`
	Username   string  `json:"preferred_username"`
}

func (s *Server) userinfo(r *request) reply {
	g, refusal := s.authenticate(r)
	if refusal != nil {
		return jsonReply(http.StatusUnauthorized, oauthError{"invalid_token", refusal.Message}).
			with("WWW-Authenticate", `Bearer error="invalid_token"`)
	}
	p := g.person
	info := userinfo{Subject: p.ID, Scope: g.scope}
	if hasWord(g.scope, "email") {
		info.Email, info.EmailVerified = p.Email, true
	}
	if hasWord(g.scope, "profile") {
		info.profileClaims = &profileClaims{
			Name: p.Name(), GivenName: p.FirstName, FamilyName: p.LastName, Username: strings.ToLower(p.FirstName),
		}
	}
	return jsonReply(http.StatusOK, info)
}
