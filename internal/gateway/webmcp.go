package gateway

import (
	"net/http"
	"net/url"

	"github.com/colineapp/coline-gateway/mcpadapter"
	"github.com/colineapp/coline-gateway/webmcp"
	"github.com/colineapp/coline-gateway/webmcp/inject"
	"github.com/colineapp/coline-gateway/webmcp/public"
)

type webMCPFeature struct {
	routes   map[string]http.Handler
	injector inject.Injector
}

func (g *Gateway) mountWebMCP() error {
	o, feature := g.options, &g.site.webMCP
	sources := public.NewSources(o.Config, g.coline, o.Log)
	g.closers = append(g.closers, sources.Close)
	endpoint, err := webmcp.New(webmcp.Options{
		Config: o.Config, WorkspaceTools: g.tools, PublicTools: sources.Tools(),
		Runner: g.runner, Coline: g.coline, Store: o.Store, Limiter: g.limiter, Log: o.Log,
	})
	if err != nil {
		return err
	}
	g.closers = append(g.closers, endpoint.Close)
	feature.routes = endpoint.Routes()
	feature.routes[mcpadapter.CardPath] = g.routes[mcpadapter.CardPath]

	feature.injector.OriginTrial = o.Config.WebMCP.OriginTrial
	if !o.Config.WebMCP.NoInject {
		feature.injector.Script, err = url.Parse(o.Config.SiteURL + webmcp.ScriptPath)
	}
	return err
}

// ServeWebMCP answers the browser's endpoints on the site's host. It has site answer any other
// request, adds the script to pages, and returns site's error.
func (g *Gateway) ServeWebMCP(w http.ResponseWriter, r *http.Request, site func(http.ResponseWriter, *http.Request) error) error {
	if handler := g.site.webMCP.routes[r.URL.Path]; handler != nil {
		g.serveWithDeadline(handler, w, r)
		return nil
	}
	return g.site.webMCP.injector.Serve(w, r, site)
}
