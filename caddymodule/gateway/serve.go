package gateway

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/caddymodule/admin"
	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/telemetry/tracing"
)

// largeBody is as much of an unread body as net/http reads in order to keep a connection.
const largeBody = 256 << 10

// interfaceAt names the MCP endpoints for the audit log. The host's other paths belong to sign-in.
var interfaceAt = map[string]string{string(grant.MCP): "mcp", string(grant.Catalog): "agent"}

// ServeMCP answers a request for the MCP host's endpoints, and reports false for any other path.
func (g *Gateway) ServeMCP(w http.ResponseWriter, r *http.Request) (served bool) {
	// Clients that are redirected from /mcp/ to /mcp give up or drop their token.
	path := strings.TrimSuffix(r.URL.Path, "/")
	handler := g.routes[path]
	switch {
	case handler == nil && !isDiscoveryProbe(path):
		return false
	case handler == nil:
		http.NotFound(w, r)
	case !g.answersTo(r.Host):
		http.Error(w, "This is not the host in the gateway's public_url. A proxy in front must pass Host on unchanged.", http.StatusForbidden)
	default:
		g.serveWithDeadline(cmp.Or(interfaceAt[path], "oauth"), handler, w, r)
	}
	return true
}

// isDiscoveryProbe matches the places where clients look for metadata. Left to the site's other
// handlers, those could get a login page or an empty 200, which clients take for an answer.
func isDiscoveryProbe(path string) bool {
	return strings.Contains(path, "/.well-known/oauth-") || strings.Contains(path, "/.well-known/openid-")
}

// answersTo guards against DNS rebinding, which needs a name that the attacker controls.
func (g *Gateway) answersTo(host string) bool {
	name := strings.TrimSuffix((&url.URL{Host: host}).Hostname(), ".")
	if strings.EqualFold(name, g.publicHost) {
		return true
	}
	_, err := netip.ParseAddr(name)
	return err == nil || config.IsLoopback(name)
}

func (g *Gateway) serveWithDeadline(iface string, handler http.Handler, w http.ResponseWriter, r *http.Request) {
	g.traffic.begin(w)
	defer g.traffic.end()

	deadline := time.Now().Add(time.Duration(g.options.Config.Deadline))
	ctx := audit.WithOrigin(r.Context(), &audit.Origin{RequestID: g.options.RequestID(r), ClientIP: g.options.ClientAddress(r), Interface: iface})
	ctx, cancel := context.WithDeadline(tracing.FromHeader(ctx, r.Header), deadline)
	defer cancel()
	if r.ContentLength != 0 {
		// A context does not interrupt a read. Every connection that Caddy accepts supports this.
		_ = http.NewResponseController(w).SetReadDeadline(deadline)
	}
	if r.ContentLength > largeBody && r.ProtoMajor == 1 {
		// Behind Caddy's wrapper, net/http would wait for more of an unread body before sending a refusal.
		w.Header().Set("Connection", "close")
	}
	handler.ServeHTTP(w, r.WithContext(ctx))
}

// ServeAgentAPI answers a request for the Agent API, however its path is spelt, and reports false
// for any other.
func (g *Gateway) ServeAgentAPI(w http.ResponseWriter, r *http.Request, viaTrustedProxy bool) (served bool) {
	handler := g.agentAPI.Handler(r.URL, viaTrustedProxy)
	if handler != nil {
		g.serveWithDeadline("agent_api", handler, w, r)
	}
	return handler != nil
}

// ServeWebMCP answers the browser's endpoints on the site's host. It has site answer any other
// request, adds the script to pages, and returns site's error.
func (g *Gateway) ServeWebMCP(w http.ResponseWriter, r *http.Request, site func(http.ResponseWriter, *http.Request) error) error {
	if handler := g.siteRoutes[r.URL.Path]; handler != nil {
		g.serveWithDeadline("webmcp", handler, w, r)
		return nil
	}
	return g.injector.Serve(w, r, site)
}

// ServeAdmin answers an operator's request under [admin.Path], or writes nothing and returns an error.
func (g *Gateway) ServeAdmin(w http.ResponseWriter, r *http.Request) error {
	g.traffic.begin(w)
	defer g.traffic.end()
	return g.Admin().Serve(w, r)
}

// Admin holds the parts that an operator inspects.
func (g *Gateway) Admin() admin.API {
	return admin.API{Grants: g.grants, Events: g.eventStore, Policy: g.policy, Catalog: g.catalog, Audit: audit.New(g.options.Log)}
}
