package caddymodule

import (
	"net/http"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyhttp"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/gateway"
)

func init() {
	caddy.RegisterModule(AgentAPI{})
	registerDirective("coline_agent_api", func() caddyhttp.MiddlewareHandler { return new(AgentAPI) })
}

// agentAPISettings reads the block of the global option. Syntax:
//
//	agent_api {
//		reads|posts|unknown_tokens <count>
//	}
func agentAPISettings(c *config.AgentAPI) block {
	return block{"reads": count(&c.Reads), "posts": count(&c.Posts), "unknown_tokens": count(&c.UnknownTokens)}
}

// AgentAPI passes outside agents' calls to Coline within their limits and the deadline, and passes
// other requests on. It has no settings of its own: they are the coline app's.
type AgentAPI struct {
	gateway *gateway.Gateway
}

// CaddyModule returns the Caddy module information.
func (AgentAPI) CaddyModule() caddy.ModuleInfo {
	return caddy.ModuleInfo{ID: "http.handlers.coline_agent_api", New: func() caddy.Module { return new(AgentAPI) }}
}

// Provision finds the coline app.
func (a *AgentAPI) Provision(ctx caddy.Context) (err error) {
	a.gateway, err = provisionedGateway(ctx)
	return err
}

func (a *AgentAPI) ServeHTTP(w http.ResponseWriter, r *http.Request, next caddyhttp.Handler) error {
	viaTrustedProxy, _ := caddyhttp.GetVar(r.Context(), caddyhttp.TrustedProxyVarKey).(bool)
	if a.gateway.ServeAgentAPI(w, r, viaTrustedProxy) {
		return nil
	}
	return next.ServeHTTP(w, r)
}

var (
	_ caddy.Provisioner           = (*AgentAPI)(nil)
	_ caddyhttp.MiddlewareHandler = (*AgentAPI)(nil)
)
