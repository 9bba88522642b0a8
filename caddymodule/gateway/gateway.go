// Package gateway assembles the product from its parts, as plain net/http.
package gateway

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/agentapi"
	"github.com/colineapp/coline-gateway/internal/events"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
	"github.com/colineapp/coline-gateway/webmcp/inject"
)

// Options are what the gateway takes from the server that hosts it. All but RequestID are required.
type Options struct {
	// Config has been resolved.
	Config config.Config
	Store  *store.Store
	Log    *zap.Logger
	// ClientAddress gives a caller's address, looking through trusted proxies only.
	ClientAddress func(*http.Request) netip.Addr
	// RequestID names a request in the audit log. If it is nil, each request gets a random id.
	RequestID func(*http.Request) string
	Now       func() time.Time
}

// Gateway is one configuration's handlers and background work.
type Gateway struct {
	options    Options
	publicHost string
	traffic    traffic
	readiness  readiness

	grants     *grant.Store
	events     *events.Service
	eventStore *eventstore.Store
	policy     *policy.Policy
	catalog    *catalog.Catalog

	// routes are the MCP host's handlers and siteRoutes the site's, by exact path.
	routes, siteRoutes map[string]http.Handler
	agentAPI           *agentapi.Front
	injector           inject.Injector

	// jobs run from Start until the last request has ended. closers run after them, last first.
	jobs     []func(context.Context)
	closers  []func()
	running  sync.WaitGroup
	stopJobs context.CancelFunc
}

// New touches no network. Its errors name the setting at fault.
func New(options Options) (*Gateway, error) {
	public, err := url.Parse(options.Config.PublicURL)
	if err != nil {
		return nil, err
	}
	if options.RequestID == nil {
		options.RequestID = func(*http.Request) string { return rand.Text() }
	}
	g := &Gateway{options: options, publicHost: public.Hostname(), readiness: readiness{valkey: options.Store}, stopJobs: func() {}}
	if err := g.mount(); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// Start begins the background work. It does not wait for Valkey.
func (g *Gateway) Start() {
	ctx, stop := context.WithCancel(context.Background())
	g.stopJobs = stop
	for _, job := range g.jobs {
		g.running.Go(func() { g.keepRunning(ctx, job) })
	}
}

// keepRunning begins a job again after a panic, which would otherwise end every site that Caddy serves.
func (g *Gateway) keepRunning(ctx context.Context, job func(context.Context)) {
	for {
		err := fanout.Catch(func() { job(ctx) })
		if err == nil {
			return
		}
		g.options.Log.Error("background work failed and will begin again", zap.Error(err))
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// Close returns once the requests in flight, and the work that they began, have ended. The store
// must stay open until then.
func (g *Gateway) Close() {
	g.traffic.waitForNone()
	g.stopJobs()
	g.running.Wait()
	for _, closePart := range slices.Backward(g.closers) {
		if err := fanout.Catch(closePart); err != nil {
			g.options.Log.Error("a part did not close", zap.Error(err))
		}
	}
}

// Collectors measure what is in Valkey. Registering them touches no network.
func (g *Gateway) Collectors() []prometheus.Collector {
	return []prometheus.Collector{eventstore.QueueCollector{Events: g.eventStore, Now: g.options.Now}}
}
