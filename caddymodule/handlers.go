package caddymodule

import (
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/colineapp/coline-gateway/caddymodule/gateway"
)

func init() {
	caddy.RegisterModule(MCP{})
	caddy.RegisterModule(AgentAPI{})
	caddy.RegisterModule(WebMCP{})
	caddy.RegisterModule(Hints{})
}

// handler is what the directives' modules have in common.
type handler struct {
	gateway *gateway.Gateway
}

// Provision finds the coline app, and enrols the handler's server in the hand-over.
func (h *handler) Provision(ctx caddy.Context) error {
	app, err := configuredApp(ctx)
	if err != nil {
		return err
	}
	if server, ok := ctx.Value(caddyhttp.ServerCtxKey).(*caddyhttp.Server); ok {
		server.RegisterConnState(app.handOver.noteState)
	}
	h.gateway = app.gateway
	return nil
}

// MCP serves /mcp, /agent, sign-in and their well-known documents, and passes other requests on. It
// has no settings of its own: they are the coline app's.
type MCP struct {
	handler
}

// CaddyModule returns the Caddy module information.
func (MCP) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.coline_mcp", New: func() caddy.Module { return new(MCP) }}
}

func (m *MCP) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	if m.gateway.ServeMCP(w, r) {
		return nil
	}
	return next.ServeHTTP(w, r)
}

// AgentAPI passes outside agents' calls to Coline within their limits and the deadline, and passes
// other requests on. It has no settings of its own: they are the coline app's.
type AgentAPI struct {
	handler
}

// CaddyModule returns the Caddy module information.
func (AgentAPI) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.coline_agent_api", New: func() caddy.Module { return new(AgentAPI) }}
}

func (a *AgentAPI) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	viaTrustedProxy, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	if a.gateway.ServeAgentAPI(w, r, viaTrustedProxy) {
		return nil
	}
	return next.ServeHTTP(w, r)
}

// WebMCP gives the site's pages tools for an agent in the browser. It adds a script to the pages that
// later handlers serve, and serves /_webmcp/ and the server card itself. It has no settings of its
// own: they are the coline app's.
type WebMCP struct {
	handler
}

// CaddyModule returns the Caddy module information.
func (WebMCP) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.coline_webmcp", New: func() caddy.Module { return new(WebMCP) }}
}

func (m *WebMCP) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	return m.gateway.ServeWebMCP(w, r, next.ServeHTTP)
}

// Hints watches the writes that later handlers pass to Coline, so that subscribers get their events at
// once. It changes no request or reply, and has no settings of its own: they are the coline app's.
type Hints struct {
	handler
}

// CaddyModule returns the Caddy module information.
func (Hints) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.coline_hints", New: func() caddy.Module { return new(Hints) }}
}

func (h *Hints) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	return h.gateway.ServeHints(w, r, next.ServeHTTP)
}

var (
	_ caddy.Provisioner           = (*handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*MCP)(nil)
	_ caddyhttp.MiddlewareHandler = (*AgentAPI)(nil)
	_ caddyhttp.MiddlewareHandler = (*WebMCP)(nil)
	_ caddyhttp.MiddlewareHandler = (*Hints)(nil)
)
