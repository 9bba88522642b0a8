package gateway

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/colineapp/coline-gateway/internal/admin"
	"github.com/colineapp/coline-gateway/internal/eventstore"
)

// ServeAdmin answers an operator's request under [admin.Path], or writes nothing and returns an error.
func (g *Gateway) ServeAdmin(w http.ResponseWriter, r *http.Request) error {
	g.traffic.begin(w)
	defer g.traffic.end()
	return admin.API{Grants: g.grants, Events: eventstore.New(g.options.Store, g.keys)}.Serve(w, r)
}

// Collectors measure what is in Valkey. Registering them touches no network.
func (g *Gateway) Collectors() []prometheus.Collector {
	return []prometheus.Collector{admin.QueueCollector{Events: eventstore.New(g.options.Store, g.keys), Now: g.options.Now}}
}
