// Package gateway assembles the product from its parts, as plain net/http.
package gateway

import (
	"context"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/cancel"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/oauth"
	"github.com/colineapp/coline-gateway/internal/ratelimit"
	"github.com/colineapp/coline-gateway/internal/seal"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

// Options are what the gateway takes from the server that hosts it. All are required.
type Options struct {
	// Config has been resolved.
	Config config.Config
	Store  *store.Store
	Log    *zap.Logger
	// ClientAddress gives a caller's address, looking through trusted proxies only.
	ClientAddress func(*http.Request) netip.Addr
	Now           func() time.Time
}

// Gateway is one configuration's handlers and background work.
type Gateway struct {
	publicHost string
	deadline   time.Duration
	routes     map[string]http.Handler

	coline *upstream.Client
	grants *grant.Store
	calls  *cancel.Registry
	signIn *oauth.Server

	inFlight       requestCount
	background     sync.WaitGroup
	stopBackground context.CancelFunc
}

// New touches no network. Its errors name the setting at fault.
func New(options Options) (*Gateway, error) {
	cfg := options.Config
	keys, err := seal.NewKeyring(cfg.SecretKey, cfg.PreviousSecretKeys...)
	if err != nil {
		return nil, err
	}
	coline, err := upstream.New(cfg)
	if err != nil {
		return nil, err
	}
	g := &Gateway{
		publicHost:     hostname(cfg.PublicURL),
		deadline:       time.Duration(cfg.Deadline),
		coline:         coline,
		grants:         grant.NewStore(grant.Options{Store: options.Store, Keys: keys, Coline: coline, Log: options.Log, Now: options.Now}),
		calls:          cancel.NewRegistry(options.Store, options.Log),
		stopBackground: func() {},
	}
	if err := g.mount(options, keys); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Gateway) mount(options Options, keys *seal.Keyring) error {
	signIn, err := oauth.New(oauth.Options{
		Config: options.Config, Store: options.Store, Keys: keys, Grants: g.grants, Coline: g.coline,
		Limiter: ratelimit.ByAddress{Store: options.Store, ClientAddress: options.ClientAddress},
		Log:     options.Log, Now: options.Now,
	})
	if err != nil {
		return err
	}
	g.signIn = signIn
	endpoint, err := mcpadapter.NewServer(mcpadapter.Options{
		Config: options.Config, Endpoint: grant.MCP, Tools: tools.All(), Instructions: tools.Instructions,
		Runner: &toolkit.Runner{Store: options.Store, Log: options.Log},
		Grants: g.grants, Coline: g.coline, Calls: g.calls, Challenge: signIn.Challenge, Log: options.Log,
	})
	if err != nil {
		return err
	}
	g.routes = signIn.Routes()
	g.routes[string(grant.MCP)] = endpoint
	return nil
}

// Start begins the background work. It does not wait for Valkey.
func (g *Gateway) Start() {
	ctx, stop := context.WithCancel(context.Background())
	g.stopBackground = stop
	g.background.Go(func() { g.calls.Listen(ctx) })
}

// Close returns once the requests in flight, and the work that they began, have ended. The store
// must stay open until then.
func (g *Gateway) Close() {
	g.inFlight.waitForNone()
	g.stopBackground()
	g.background.Wait()
	g.grants.Wait()
	g.coline.Close()
	if g.signIn != nil {
		g.signIn.Close()
	}
}
