// Package grant keeps sign-ins. A grant is one person, one MCP client and one Coline token pair, with
// the code and tokens that the client holds for it.
package grant

import (
	"cmp"
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/upstream"
)

// IdleLifetime is how long a grant lasts without a refresh. Coline's refresh token lapses as soon.
const IdleLifetime = 90 * 24 * time.Hour

// Endpoint is the path of a resource that tokens are issued for.
type Endpoint string

// The resources.
const (
	MCP     Endpoint = "/mcp"
	Catalog Endpoint = "/agent"
	// AnyEndpoint admits a token whichever resource it is for.
	AnyEndpoint Endpoint = ""
)

// Terms are what a person agreed to.
type Terms struct {
	ClientID    string
	ClientName  string
	RedirectURI string
	Endpoint    Endpoint
	Scopes      scope.Set
	// ReadOnly is set if the person lets the client change nothing, whatever its scopes.
	ReadOnly bool
}

// audience lists the endpoints at which the grant's tokens work, its own first.
func (t Terms) audience() string {
	if t.Endpoint == MCP && t.Scopes.Has(scope.ToolsRead) {
		return string(MCP + " " + Catalog)
	}
	return string(t.Endpoint)
}

// Options are what a [Store] works with. Log and Now may be left out.
type Options struct {
	// Blocked reports whether the operator has shut a client out. Its grants then work for nothing. It may be nil.
	Blocked func(clientID, redirectURI string) bool

	Store  *store.Store
	Keys   *secret.Keyring
	Coline *upstream.Client
	Log    *zap.Logger
	Now    func() time.Time
}

// Store keeps grants in Valkey. Any number of replicas may share them.
type Store struct {
	Options

	audit    audit.Logger
	afterEnd []func(ctx context.Context, personID string) error

	seen     seenTokens
	renewals singleflight.Group
	detached sync.WaitGroup
}

// New touches no network.
func New(options Options) *Store {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Blocked == nil {
		options.Blocked = func(string, string) bool { return false }
	}
	options.Log = cmp.Or(options.Log, zap.NewNop())
	return &Store{Options: options, audit: audit.New(options.Log)}
}

// AfterEnd adds a function to call when one of a person's grants has ended. It must be added before the
// store is used. A grant that lapses calls nothing.
func (s *Store) AfterEnd(cleanUp func(ctx context.Context, personID string) error) {
	s.afterEnd = append(s.afterEnd, cleanUp)
}

// Wait returns when the work that outlives its request has ended: refreshes and revocations at
// Coline, and writes that are being retried. Closing the Valkey store ends those writes.
func (s *Store) Wait() {
	s.detached.Wait()
}
