package caddymodule

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/gateway"
)

func init() {
	caddy.RegisterModule(WebMCP{})
	registerDirective("coline_webmcp", func() caddyhttp.MiddlewareHandler { return new(WebMCP) })
}

// WebMCP gives the site's pages tools for an agent in the browser. It adds a script to the pages that
// later handlers serve, and serves /_webmcp/ and the server card itself. It has no settings of its
// own: they are the coline app's.
type WebMCP struct {
	gateway *gateway.Gateway
}

// CaddyModule returns the Caddy module information.
func (WebMCP) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.coline_webmcp", New: func() caddy.Module { return new(WebMCP) }}
}

// Provision finds the coline app.
func (m *WebMCP) Provision(ctx caddy.Context) (err error) {
	m.gateway, err = provisionedGateway(ctx)
	return err
}

func (m *WebMCP) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	return m.gateway.ServeWebMCP(w, r, next.ServeHTTP)
}

// webMCPSettings reads:
//
//	webmcp {
//		inject       on|off
//		origin_trial <token>
//		docs         <source...>
//		pricing      <source>
//		status       <source>
//	}
func webMCPSettings(c *config.WebMCP) block {
	return block{
		"inject": single(func(value string) error {
			if c.NoInject = strings.EqualFold(value, "off"); !c.NoInject && !strings.EqualFold(value, "on") {
				return fmt.Errorf("%q is neither on nor off", value)
			}
			return nil
		}),
		"origin_trial": text(&c.OriginTrial),
		"docs":         list(&c.Docs),
		"pricing":      text(&c.Pricing),
		"status":       text(&c.Status),
	}
}

var (
	_ caddy.Provisioner           = (*WebMCP)(nil)
	_ caddyhttp.MiddlewareHandler = (*WebMCP)(nil)
)
