package gateway

import (
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/mcpadapter"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
)

func (g *Gateway) mountCatalog() (err error) {
	full := catalog.New(catalog.Options{Config: g.options.Config, Policy: g.policy, Coline: g.coline, Log: g.options.Log})
	g.jobs = append(g.jobs, full.KeepImporting)
	g.closers = append(g.closers, full.Close)

	options := g.endpointOptions(grant.Agent)
	options.Tools, options.Instructions = full.Tools(), catalog.Instructions
	options.Resources, options.Prompts = full.Resources(), catalog.Prompts
	g.routes[string(grant.Agent)], err = mcpadapter.NewServer(options)
	return err
}
