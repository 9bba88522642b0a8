package caddymodule

import (
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig/httpcaddyfile"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/colineapp/coline-gateway/caddymodule/gateway"
)

const mcpDirective = "coline_mcp"

func init() {
	for _, h := range []Handler{
		{name: mcpDirective, serve: serveMCP},
		{name: "coline_agent_api", serve: serveAgentAPI},
		{name: "coline_webmcp", serve: (*gateway.Gateway).ServeWebMCP},
		{name: "coline_hints", serve: (*gateway.Gateway).ServeHints},
	} {
		caddy.RegisterModule(h)
		httpcaddyfile.RegisterHandlerDirective(h.name, h.parseDirective)
		// Any later, and a site's handle block would answer first.
		httpcaddyfile.RegisterDirectiveOrder(h.name, httpcaddyfile.Before, "invoke")
	}
}

// Handler mounts one part of the gateway on a site, and passes other requests on. It has no settings of its own:
// they are the coline app's. There is a module, and a directive, for each part:
//
//   - coline_mcp serves /mcp, /agent, sign-in and their well-known documents.
//   - coline_agent_api passes outside agents' calls to Coline within their limits and the deadline.
//   - coline_webmcp gives the site's pages tools for an agent in the browser. It adds a script to the pages that
//     later handlers serve, and serves /_webmcp/ and the server card itself.
//   - coline_hints watches the writes that later handlers pass to Coline, so that subscribers get their events at
//     once. It changes no request or reply.
type Handler struct {
	name    string
	serve   func(*gateway.Gateway, http.ResponseWriter, *http.Request, nextHandler) error
	gateway *gateway.Gateway
}

type nextHandler = func(http.ResponseWriter, *http.Request) error

// CaddyModule returns the Caddy module information.
func (h Handler) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: caddy.ModuleID("http.handlers." + h.name), New: func() caddy.Module { return &Handler{name: h.name, serve: h.serve} }}
}

func (h Handler) parseDirective(d httpcaddyfile.Helper) (caddyhttp.MiddlewareHandler, error) {
	d.Next()
	if d.NextArg() || d.NextBlock(0) {
		return nil, d.Errf("%s takes no settings; put them in the coline { … } block of the global options", h.name)
	}
	return &h, nil
}

// Provision finds the coline app, and enrols the handler's server in the hand-over.
func (h *Handler) Provision(ctx caddy.Context) error {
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

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	return h.serve(h.gateway, w, r, next.ServeHTTP)
}

func serveMCP(g *gateway.Gateway, w http.ResponseWriter, r *http.Request, next nextHandler) error {
	if g.ServeMCP(w, r) {
		return nil
	}
	return next(w, r)
}

func serveAgentAPI(g *gateway.Gateway, w http.ResponseWriter, r *http.Request, next nextHandler) error {
	viaTrustedProxy, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	if g.ServeAgentAPI(w, r, viaTrustedProxy) {
		return nil
	}
	return next(w, r)
}

var (
	_ caddy.Provisioner           = (*Handler)(nil)
	_ caddyhttp.MiddlewareHandler = (*Handler)(nil)
)
