package gateway

import (
	"net/http"

	"github.com/colineapp/coline-gateway/internal/agentapi"
)

type agentAPIFeature = *agentapi.Front

func (g *Gateway) mountAgentAPI() error {
	o := g.options
	g.site.agentAPI = agentapi.New(agentapi.Options{Config: o.Config, Store: o.Store, ByAddress: g.limiter, Coline: g.coline, Log: o.Log})
	return nil
}

// ServeAgentAPI answers a request for the Agent API, however its path is spelt, and reports false
// for any other.
func (g *Gateway) ServeAgentAPI(w http.ResponseWriter, r *http.Request, viaTrustedProxy bool) (served bool) {
	handler := g.site.agentAPI.Handler(r.URL, viaTrustedProxy)
	if handler != nil {
		g.serveWithDeadline(handler, w, r)
	}
	return handler != nil
}
