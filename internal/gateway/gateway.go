// Package gateway assembles the product from its parts, as plain net/http.
package gateway

import (
	"context"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/cancel"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/inflight"
	"github.com/colineapp/coline-gateway/internal/oauth"
	"github.com/colineapp/coline-gateway/internal/policy"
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
	options    Options
	publicHost string
	traffic    traffic

	// The parts that features share.
	keys    *seal.Keyring
	coline  *upstream.Client
	grants  *grant.Store
	limiter ratelimit.ByAddress
	calls   *cancel.Registry
	signIn  *oauth.Server
	runner  *toolkit.Runner
	policy  *policy.Policy
	// tools are those of /mcp and the browser, under the operator's policy.
	tools  []*toolkit.Tool
	events *mcpadapter.Events

	// routes are the MCP host's handlers, by exact path.
	routes map[string]http.Handler
	site   siteFeatures

	// jobs run from Start until the last request has ended. closers run after them, last first.
	jobs     []func(context.Context)
	closers  []func()
	running  sync.WaitGroup
	stopJobs context.CancelFunc
}

type siteFeatures struct {
	agentAPI agentAPIFeature
	webMCP   webMCPFeature
}

// New touches no network. Its errors name the setting at fault.
func New(options Options) (*Gateway, error) {
	g := &Gateway{options: options, publicHost: hostname(options.Config.PublicURL), stopJobs: func() {}}
	for _, mount := range []func() error{
		g.mountShared, g.mountSignIn, g.mountPolicy, g.mountEvents, g.mountMCP, g.mountCatalog, g.mountAgentAPI, g.mountWebMCP,
		g.mountHealth,
	} {
		if err := mount(); err != nil {
			g.Close()
			return nil, err
		}
	}
	return g, nil
}

func (g *Gateway) mountShared() (err error) {
	o := g.options
	if g.keys, err = seal.NewKeyring(o.Config.SecretKey, o.Config.PreviousSecretKeys...); err != nil {
		return err
	}
	if g.coline, err = upstream.New(o.Config); err != nil {
		return err
	}
	g.grants = grant.NewStore(grant.Options{Store: o.Store, Keys: g.keys, Coline: g.coline, Log: o.Log, Now: o.Now})
	g.limiter = ratelimit.ByAddress{Store: o.Store, ClientAddress: o.ClientAddress}
	g.calls = cancel.NewRegistry(o.Store, o.Log)
	g.runner = &toolkit.Runner{Store: o.Store, Log: o.Log, Audit: o.Log.Named("audit"), Gate: inflight.NewGate(o.Config.Limits.InFlight)}
	g.jobs = append(g.jobs, g.calls.Listen)
	g.closers = append(g.closers, g.coline.Close, g.grants.Wait)
	return nil
}

func (g *Gateway) mountSignIn() (err error) {
	o := g.options
	g.signIn, err = oauth.New(oauth.Options{
		Config: o.Config, Store: o.Store, Keys: g.keys, Grants: g.grants, Coline: g.coline, Limiter: g.limiter, Log: o.Log, Now: o.Now,
	})
	if err != nil {
		return err
	}
	g.routes = g.signIn.Routes()
	g.closers = append(g.closers, g.signIn.Close)
	return nil
}

// endpointOptions are what /mcp and /agent have in common.
func (g *Gateway) endpointOptions(endpoint grant.Endpoint) mcpadapter.Options {
	return mcpadapter.Options{
		Config: g.options.Config, Endpoint: endpoint, Runner: g.runner, Grants: g.grants, Coline: g.coline,
		Calls: g.calls, Challenge: g.signIn.Challenge, Log: g.options.Log,
	}
}

func (g *Gateway) mountMCP() error {
	options := g.endpointOptions(grant.MCP)
	options.Tools, options.Instructions, options.Events = g.tools, tools.Instructions, g.events
	endpoint, err := mcpadapter.NewServer(options)
	if err != nil {
		return err
	}
	g.routes[string(grant.MCP)] = endpoint
	cards, err := endpoint.Cards()
	for path, card := range cards {
		g.routes[path] = g.signIn.Public(card)
	}
	return err
}

// Start begins the background work. It does not wait for Valkey.
func (g *Gateway) Start() {
	ctx, stop := context.WithCancel(context.Background())
	g.stopJobs = stop
	for _, job := range g.jobs {
		g.running.Go(func() { job(ctx) })
	}
}

// Close returns once the requests in flight, and the work that they began, have ended. The store
// must stay open until then.
func (g *Gateway) Close() {
	g.traffic.waitForNone()
	g.stopJobs()
	g.running.Wait()
	for _, closePart := range slices.Backward(g.closers) {
		closePart()
	}
}
