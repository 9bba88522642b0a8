package gateway

import (
	"net/http"

	"github.com/colineapp/coline-gateway/internal/events"
	"github.com/colineapp/coline-gateway/upstream"
)

func (g *Gateway) mountEvents() (err error) {
	o := g.options
	g.events, err = events.New(events.Options{
		Config: o.Config, Store: o.Store, Keys: g.keys, Grants: g.grants, Coline: g.coline, Log: o.Log, Now: o.Now,
	})
	if err != nil {
		return err
	}
	g.coline.SetWitness(g.events.NoteWrite)
	g.grants.AfterEnd(g.events.EndDisconnected)
	g.routes[upstream.AppWebhookPath] = http.HandlerFunc(g.events.ServeAppWebhook)
	g.jobs = append(g.jobs, g.events.Poll, g.events.Deliver)
	g.closers = append(g.closers, g.events.Close)
	return nil
}
