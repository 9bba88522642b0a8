package gateway

import (
	"errors"
	"net/url"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/agentapi"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx/outbound"
	"github.com/colineapp/coline-gateway/internal/oauth"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/availability"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
	"github.com/colineapp/coline-gateway/mcpadapter"
	"github.com/colineapp/coline-gateway/mcpadapter/cancel"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
	"github.com/colineapp/coline-gateway/webmcp"
	"github.com/colineapp/coline-gateway/webmcp/public"
)

// assembly holds the parts that features share, while a gateway is put together.
type assembly struct {
	*Gateway

	keys        *secret.Keyring
	coline      *upstream.Client
	outbound    *outbound.Client
	approvals   *approval.Store
	limiter     ratelimit.ByAddress
	falseTokens *ratelimit.FalseTokens
	calls       *cancel.Registry
	runner      *toolkit.Runner
	served      *availability.Tracker
	signIn      *oauth.Server
}

// mount builds the features in an order that matters. All use the shared parts. Sign-in begins the MCP
// host's routes, events and the three interfaces offer what policy allows, and the site serves the card
// of /mcp.
func (g *Gateway) mount() error {
	a, o := &assembly{Gateway: g}, g.options
	for _, step := range []func() error{a.mountShared, a.mountPolicy, a.mountSignIn, a.mountEvents, a.mountMCP, a.mountCatalog, a.mountWebMCP} {
		if err := step(); err != nil {
			return err
		}
	}
	g.agentAPI = agentapi.New(agentapi.Options{Config: o.Config, Store: o.Store, Limiter: a.limiter, Coline: a.coline, Posted: g.events.AnnounceAgentPost, Log: o.Log})
	g.routes["/healthz"] = probe(func() error { return nil })
	g.routes["/readyz"] = probe(g.readiness.check)
	return nil
}

func (a *assembly) mountShared() (err error) {
	o := a.options
	if a.keys, err = secret.NewKeyring(o.Config.SecretKey, o.Config.PreviousSecretKeys...); err != nil {
		return err
	}
	if a.outbound, err = outbound.New(o.Config.Outbound); err != nil {
		return err
	}
	if a.coline, err = upstream.New(o.Config); err != nil {
		return err
	}
	clients, err := mcpclient.NewPolicy(o.Config)
	if err != nil {
		return err
	}
	a.grants = grant.New(grant.Options{Blocked: clients.Blocks, Store: o.Store, Keys: a.keys, Coline: a.coline, Log: o.Log, Now: o.Now})
	a.approvals = &approval.Store{Valkey: o.Store, Keys: a.keys, PublicURL: o.Config.PublicURL, Now: o.Now, Summarize: tools.Summarizer{Store: o.Store}.Summarize}
	a.eventStore = eventstore.New(o.Store, a.keys)
	a.limiter = ratelimit.ByAddress{Store: o.Store, ClientAddress: o.ClientAddress, Requests: o.Config.Limits.Address}
	a.falseTokens = ratelimit.NewFalseTokens(a.limiter)
	a.calls = cancel.NewRegistry(o.Store, o.Log)
	a.runner = &toolkit.Runner{Store: o.Store, Keys: a.keys, Log: o.Log, Audit: audit.New(o.Log), Gate: inflight.NewGate(o.Config.Limits.InFlight)}
	a.served = availability.New(o.Store, a.coline, o.Log)
	a.runner.Served, a.runner.Hooks = a.served.Serves, append(a.runner.Hooks, a.served.Hook())
	a.jobs = append(a.jobs, a.calls.Listen, a.served.Run)
	a.closers = append(a.closers, a.outbound.Close, a.coline.Close, a.grants.Wait)
	return nil
}

func (a *assembly) mountSignIn() (err error) {
	o := a.options
	a.signIn, err = oauth.New(oauth.Options{
		Config: o.Config, Store: o.Store, Keys: a.keys, Grants: a.grants, Approvals: a.approvals, Events: a.eventStore,
		Policy: a.policy, Served: a.served.Serves,
		Coline: a.coline, Outbound: a.outbound, Limiter: a.limiter, Log: o.Log, Now: o.Now,
	})
	if err == nil {
		a.routes, a.closers = a.signIn.Routes(), append(a.closers, a.signIn.Close)
	}
	return err
}

func (a *assembly) mountPolicy() (err error) {
	o := a.options
	a.policy, err = policy.New(o.Config.Policy, catalog.BuiltIn(), a.approvals)
	if warnings := a.policy.Warnings(); err == nil && warnings != nil {
		o.Log.Warn("policy rules match none of the gateway's tools", zap.Strings("rules", warnings))
	}
	return errors.Join(err, catalog.CheckAreas(o.Config.Catalog))
}

// endpointOptions are what /mcp and /agent have in common.
func (a *assembly) endpointOptions(endpoint grant.Endpoint) mcpadapter.Options {
	return mcpadapter.Options{
		Config: a.options.Config, Endpoint: endpoint, Runner: a.runner, Grants: a.grants, Coline: a.coline,
		Policy: a.policy, Calls: a.calls, FalseTokens: a.falseTokens, Challenge: a.signIn.Challenge, Log: a.options.Log,
	}
}

func (a *assembly) mountMCP() error {
	options := a.endpointOptions(grant.MCP)
	options.Tools, options.Instructions, options.Events = tools.ListedAt(toolkit.AtMCP), tools.Instructions, a.events
	endpoint, err := mcpadapter.NewServer(options)
	if err != nil {
		return err
	}
	a.routes[string(grant.MCP)] = endpoint
	cards, err := endpoint.Cards()
	for path, card := range cards {
		a.routes[path] = a.signIn.Public(card)
	}
	return err
}

func (a *assembly) mountCatalog() (err error) {
	a.catalog = catalog.New(catalog.Options{Config: a.options.Config, Policy: a.policy, Coline: a.coline, Log: a.options.Log})
	a.jobs = append(a.jobs, a.catalog.KeepImporting)
	a.closers = append(a.closers, a.catalog.Close)

	options := a.endpointOptions(grant.Catalog)
	options.Tools, options.Instructions = a.catalog.Tools(), catalog.Instructions
	options.Resources, options.Prompts = a.catalog.Resources(), catalog.Prompts
	a.routes[string(grant.Catalog)], err = mcpadapter.NewServer(options)
	return err
}

func (a *assembly) mountWebMCP() error {
	o := a.options
	sources := public.NewSources(o.Config, a.coline, o.Log)
	a.closers = append(a.closers, sources.Close)
	endpoint, err := webmcp.New(webmcp.Options{
		Config: o.Config, WorkspaceTools: tools.ListedAt(toolkit.AtMCP), PublicTools: sources.Tools(), Policy: a.policy,
		Runner: a.runner, Coline: a.coline, Store: o.Store, Limiter: a.limiter, Log: o.Log,
	})
	if err != nil {
		return err
	}
	a.closers = append(a.closers, endpoint.Close)
	a.siteRoutes = endpoint.Routes()
	a.siteRoutes[mcpadapter.CardPath] = a.routes[mcpadapter.CardPath]

	a.injector.OriginTrial = o.Config.WebMCP.OriginTrial
	if !o.Config.WebMCP.NoInject {
		a.injector.Script, err = url.Parse(o.Config.SiteURL + webmcp.ScriptPath)
	}
	return err
}
