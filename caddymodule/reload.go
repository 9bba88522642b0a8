package caddymodule

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/modules/caddyevents"

	"github.com/colineapp/coline-gateway/caddymodule/gateway"
)

const idleCloseTime = 100 * time.Millisecond

// handOver gets clients off a configuration's servers before those shut down. net/http drops, without
// an answer, an HTTP/1 request that it reads after that, and a client cannot safely repeat a POST.
type handOver struct {
	gateway *gateway.Gateway
	// unused holds the connections that have carried no request. Clients keep such spares in their
	// pools, and net/http leaves them open at shutdown.
	unused sync.Map
	done   bool
}

// subscribe uses the "stopping" event, which is the one moment when both the new servers and the
// old are sure to be up. Apps start and stop in no fixed order.
func (h *handOver) subscribe(ctx caddy.Context) error {
	events, err := ctx.App("events")
	if err != nil {
		return err
	}
	return events.(*caddyevents.App).On("stopping", h)
}

func (h *handOver) noteState(connection net.Conn, state http.ConnState) {
	if state == http.StateNew {
		h.unused.Store(connection, nil)
	} else {
		h.unused.Delete(connection)
	}
}

func (h *handOver) Handle(context.Context, caddy.Event) error {
	if caddy.Exiting() {
		h.gateway.BeginShutdown()
		return nil
	}
	h.gateway.HandOver()
	h.done = true
	for connection := range h.unused.Range {
		_ = connection.(net.Conn).Close() // its client may have closed it first
	}
	return nil
}

// finish keeps a reload from returning before the old servers have closed their idle connections,
// which they do in the background. A call made right after it could otherwise be sent down one.
func (h *handOver) finish() {
	if h != nil && h.done {
		time.Sleep(idleCloseTime)
	}
}
