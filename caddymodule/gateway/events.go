package gateway

import (
	"net/http"

	"github.com/colineapp/coline-gateway/internal/events"
	"github.com/colineapp/coline-gateway/upstream"
)

func (a *assembly) mountEvents() error {
	o := a.options
	a.events = events.New(events.Options{
		Config: o.Config, Store: o.Store, Events: a.eventStore, Grants: a.grants, Coline: a.coline, Outbound: a.outbound,
		Policy: a.policy, Availability: a.served, Log: o.Log, Now: o.Now,
	})
	a.runner.Hooks = append(a.runner.Hooks, a.events.WriteHook())
	a.grants.AfterEnd(a.events.EndDisconnected)
	a.jobs = append(a.jobs, a.events.Poll, a.events.Deliver)
	a.closers = append(a.closers, a.events.Close)
	for _, path := range upstream.AppWebhookPaths {
		a.routes[path] = http.HandlerFunc(a.events.ServeAppWebhook)
	}
	return nil
}

// ServeHints has site answer a request to Coline's own host, and tells subscribers' watches of its writes.
func (g *Gateway) ServeHints(w http.ResponseWriter, r *http.Request, site func(http.ResponseWriter, *http.Request) error) error {
	return g.events.ServePassing(w, r, site)
}

// Wake makes the gateway look for due events work now. It is for a host that has put [Options.Now] forward.
func (g *Gateway) Wake() {
	g.events.Wake()
}
