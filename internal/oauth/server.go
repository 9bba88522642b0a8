// Package oauth is the OAuth 2.1 and OpenID Connect server that MCP clients sign in at, and the pages
// on which people approve their calls and disconnect them.
package oauth

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx/outbound"
	"github.com/colineapp/coline-gateway/internal/oauth/jose"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	pathResourceMetadata = "/.well-known/oauth-protected-resource"
	pathServerMetadata   = "/.well-known/oauth-authorization-server"
	pathOpenIDMetadata   = "/.well-known/openid-configuration"
	pathKeySet           = "/.well-known/jwks.json"
	pathRegister         = "/register"
	pathAuthorize        = "/authorize"
	pathConsent          = "/oauth/consent"
	pathToken            = "/token"
	pathRevoke           = "/revoke"
	pathUserInfo         = "/userinfo"
	pathConnections      = "/connections"
	pathSignIn           = "/connections/sign-in"
	pathSignOut          = "/connections/sign-out"
	pathDisconnect       = "/connections/disconnect"
	pathAccess           = "/connections/access"
	pathApproval         = approval.PagePath
	pathDecide           = pathApproval + "/decide"
)

// Options are what a [Server] works with. All are required, and Config is resolved.
type Options struct {
	Config    config.Config
	Store     *store.Store
	Keys      *secret.Keyring
	Grants    *grant.Store
	Approvals *approval.Store
	Policy    *policy.Policy
	Served    toolkit.Served
	Events    *eventstore.Store
	Coline    *upstream.Client
	Outbound  *outbound.Client
	Limiter   ratelimit.ByAddress
	Log       *zap.Logger
	Now       func() time.Time
}

// Server holds nothing that another replica needs.
type Server struct {
	Options

	issuer  string
	clients *mcpclient.Directory
	signer  *jose.Signer
	cookies cookies
	origins *http.CrossOriginProtection
	audit   audit.Logger
}

// New touches no network. An error names the setting and its remedy.
func New(o Options) (*Server, error) {
	issuer := o.Config.PublicURL
	clients, clientsErr := mcpclient.NewDirectory(mcpclient.Options{
		Config: o.Config, Store: o.Store, Outbound: o.Outbound, Log: o.Log, Now: o.Now,
		Audiences: []string{issuer, issuer + "/", issuer + pathToken, issuer + pathRevoke},
	})
	origins := http.NewCrossOriginProtection()
	if err := errors.Join(clientsErr, origins.AddTrustedOrigin(issuer)); err != nil {
		return nil, err
	}
	s := &Server{
		Options: o,
		issuer:  issuer,
		clients: clients,
		signer:  &jose.Signer{Store: o.Store, Keys: o.Keys, Log: o.Log, Now: o.Now},
		cookies: cookies{secure: strings.HasPrefix(issuer, "https:")},
		origins: origins,
		audit:   audit.New(o.Log),
	}
	o.Grants.AfterEnd(s.cancelApprovals)
	return s, nil
}

// Close drops what is cached.
func (s *Server) Close() {
	s.clients.Close()
}

// Routes returns the handlers by exact path. The caller checks Host and sets the deadline.
func (s *Server) Routes() map[string]http.Handler {
	const get, post = http.MethodGet, http.MethodPost
	resource, server := s.static(s.resourceMetadata(grant.MCP)), s.static(s.serverMetadata())
	mcp, catalog := string(grant.MCP), string(grant.Catalog)
	return map[string]http.Handler{
		pathResourceMetadata:           resource,
		pathResourceMetadata + mcp:     resource,
		pathResourceMetadata + catalog: s.static(s.resourceMetadata(grant.Catalog)),
		pathServerMetadata:             server,
		pathOpenIDMetadata:             server,
		pathKeySet:                     s.api(s.limited(s.keySet), get),
		pathRegister:                   s.api(s.limitedToShare("registrations", s.register), post),
		pathToken:                      s.api(s.limited(s.token), post),
		pathRevoke:                     s.api(s.limited(s.revoke), post),
		pathUserInfo:                   s.api(s.limited(s.userInfo), get, post),

		pathAuthorize:         s.page(s.limited(s.authorize), get, post),
		pathConsent:           s.page(s.limitedToShare(budgetSignIns, s.consent), post),
		upstream.CallbackPath: s.page(s.limited(s.callback), get),
		pathConnections:       s.page(s.limited(s.connections), get),
		pathSignIn:            s.page(s.limitedToShare(budgetSignIns, s.signIn), post),
		pathSignOut:           s.page(s.limited(s.signOut), post),
		pathDisconnect:        s.page(s.limited(s.decide(pathDisconnect)), post),
		pathAccess:            s.page(s.limited(s.decide(pathAccess)), post),
		pathApproval:          s.page(s.limited(s.showApproval), get),
		pathDecide:            s.page(s.limited(s.decide(pathDecide)), post),
	}
}
