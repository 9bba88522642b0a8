package sandbox

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	codeLife    = 10 * time.Minute
	accessLife  = time.Hour
	refreshLife = 90 * 24 * time.Hour

	identityScopes = "openid profile email"
	allScopes      = identityScopes + " workspace.read taskboards.read taskboards.write" +
		" calendar.read calendar.write files.read files.write messages.read messages.write" +
		" mail.read mail.write tools.read tools.write ai.invoke"
)

// grant is one token pair. A refresh replaces both tokens.
type grant struct {
	client                        *oauthClient
	person                        *person
	scope                         string
	access, refresh               string
	accessExpires, refreshExpires time.Time
}

// consent is what an authorization code stands for.
type consent struct {
	authorization
	person  *person
	expires time.Time
}

type tokenStore struct {
	codes      map[string]consent
	grants     map[string]*grant  // under both tokens of each pair
	browsers   map[string]*person // by cookie value
	replacedBy map[string]*grant  // by spent refresh token, when unkind
	secrets    []string
	refreshes  int
}

func newTokenStore() tokenStore {
	return tokenStore{
		codes: map[string]consent{}, grants: map[string]*grant{}, browsers: map[string]*person{}, replacedBy: map[string]*grant{},
	}
}

func (t *tokenStore) newSecret(prefix string) string {
	secret := prefix + rand.Text()
	t.secrets = append(t.secrets, secret)
	return secret
}

func (t *tokenStore) issue(client *oauthClient, p *person, scope string, now time.Time) *grant {
	g := &grant{
		client: client, person: p, scope: scope,
		access: t.newSecret("col_at_"), accessExpires: now.Add(accessLife),
		refresh: t.newSecret("col_rt_"), refreshExpires: now.Add(refreshLife),
	}
	t.grants[g.access], t.grants[g.refresh] = g, g
	return g
}

func (t *tokenStore) end(g *grant) {
	delete(t.grants, g.access)
	delete(t.grants, g.refresh)
}

func (s *Server) authenticate(r *request) (*grant, *apiError) {
	token, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !ok {
		return nil, unauthorized("UNAUTHORIZED", "Sign in, or send a bearer token.")
	}
	g := s.tokens.grants[token]
	if g == nil || g.access != token || !s.opts.Now().Before(g.accessExpires) {
		return nil, unauthorized("INVALID_TOKEN", "The token is unknown or has expired.")
	}
	return g, nil
}

// IssueToken returns an access token with every scope. It panics if no sample person has the email.
func (s *Server) IssueToken(email string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tokens.issue(s.clients[s.opts.ClientID], s.mustPerson(email), allScopes, s.opts.Now()).access
}

// ExpireAccessTokens makes every access token issued so far get a 401. Refresh tokens still work.
func (s *Server) ExpireAccessTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range s.tokens.grants {
		g.accessExpires = time.Time{}
	}
}

// Disconnect ends all of a person's tokens, as disconnecting the app in Coline's Settings does.
func (s *Server) Disconnect(email string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.mustPerson(email)
	maps.DeleteFunc(s.tokens.grants, func(_ string, g *grant) bool { return g.person == p })
	maps.DeleteFunc(s.tokens.codes, func(_ string, c consent) bool { return c.person == p })
}

// Refreshes counts the refresh_token grants received so far, refused ones included.
func (s *Server) Refreshes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.tokens.refreshes
}

// ActiveGrants counts a person's token pairs that are neither revoked nor disconnected.
func (s *Server) ActiveGrants(email string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, count := s.mustPerson(email), 0
	for token, g := range s.tokens.grants {
		if g.person == p && token == g.refresh {
			count++
		}
	}
	return count
}

// Secrets returns every code, token and cookie value ever issued, so that a test can look for leaks.
func (s *Server) Secrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tokens.secrets)
}
