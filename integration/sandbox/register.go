package sandbox

import (
	"cmp"
	"crypto/rand"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/config"
)

const registrationsAnHour = 30

var authMethods = []string{"client_secret_basic", "client_secret_post", "none"}

// oauthClient is a client in the form of RFC 7591.
type oauthClient struct {
	ID            string   `json:"client_id"`
	Secret        string   `json:"client_secret,omitzero"`
	IssuedAt      int64    `json:"client_id_issued_at"`
	Name          string   `json:"client_name"`
	RedirectURIs  []string `json:"redirect_uris"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
}

type registration struct {
	address string
	at      time.Time
}

// Registrations counts the OAuth clients that have registered themselves.
func (s *Server) Registrations() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.registrations)
}

func (s *Server) register(r *request) reply {
	var client oauthClient
	err := json.Unmarshal(r.body, &client)
	client.Name, client.AuthMethod = cmp.Or(client.Name, "An app"), cmp.Or(client.AuthMethod, authMethods[0])
	address, _, _ := net.SplitHostPort(r.RemoteAddr) // callers without one count as one
	now := s.opts.Now()
	recent := filter(s.registrations, func(made registration) bool { return made.address == address && now.Sub(made.at) < time.Hour })
	switch {
	case err != nil || !slices.Contains(authMethods, client.AuthMethod):
		return (&oauthError{"invalid_client_metadata", "Send a JSON object with a known token_endpoint_auth_method."}).reply()
	case len(client.RedirectURIs) == 0 || slices.ContainsFunc(client.RedirectURIs, isUnsafeRedirect):
		return (&oauthError{"invalid_redirect_uri", "Give redirect_uris that are HTTPS, loopback or a private scheme."}).reply()
	case len(recent) >= registrationsAnHour:
		return errRateLimited.reply()
	}
	client.ID, client.IssuedAt, client.Secret = "col_dyn_"+rand.Text(), now.Unix(), ""
	client.GrantTypes, client.ResponseTypes = []string{"authorization_code", "refresh_token"}, []string{"code"}
	if client.AuthMethod != "none" {
		client.Secret = s.tokens.newSecret("secret_")
	}
	s.clients[client.ID], s.registrations = &client, append(s.registrations, registration{address, now})
	return jsonReply(http.StatusCreated, client)
}

func isUnsafeRedirect(address string) bool {
	u, err := url.Parse(address)
	return err != nil || u.Fragment != "" || slices.Contains([]string{"", "javascript", "data", "file"}, u.Scheme) ||
		u.Scheme == "http" && !config.IsLoopback(u.Hostname())
}
