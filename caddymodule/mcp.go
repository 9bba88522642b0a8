package caddymodule

import (
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/colineapp/coline-gateway/internal/gateway"
)

func init() {
	caddy.RegisterModule(MCP{})
}

// MCP serves /mcp, sign-in and their well-known documents, and passes other requests on. It has no
// settings of its own: they are the coline app's.
type MCP struct {
	gateway *gateway.Gateway
}

// CaddyModule returns the Caddy module information.
func (MCP) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.coline_mcp", New: func() caddy.Module { return new(MCP) }}
}

// Provision finds the coline app.
func (m *MCP) Provision(ctx caddy.Context) (err error) {
	m.gateway, err = provisionedGateway(ctx)
	return err
}

func (m *MCP) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	if m.gateway.ServeMCP(w, r) {
		return nil
	}
	return next.ServeHTTP(w, r)
}

var (
	_ caddy.Provisioner           = (*MCP)(nil)
	_ caddyhttp.MiddlewareHandler = (*MCP)(nil)
)
