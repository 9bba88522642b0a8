package caddymodule

import (
	"errors"
	"sync"
	"time"

	"github.com/caddyserver/caddy/v2"
)

// exitTimeout bounds the wait at exit for work that outlives its request, such as storing a
// renewed Coline token while Valkey is down.
const exitTimeout = 20 * time.Second

// closing counts the gateways, of this configuration and earlier ones, that are still finishing.
var closing sync.WaitGroup

// Start begins the background work.
func (a *App) Start() error {
	a.gateway.Start()
	tuneCollector()
	return nil
}

// Stop does nothing: calls in flight still need the gateway, which Cleanup sees to.
func (*App) Stop() error {
	return nil
}

// Cleanup closes the gateway once its work has ended. A reload does not wait for that; an exit does.
func (a *App) Cleanup() error {
	closing.Go(a.release)
	if !caddy.Exiting() {
		a.handOver.finish()
		return nil
	}
	closed := make(chan struct{})
	go func() {
		closing.Wait()
		close(closed)
	}()
	select {
	case <-closed:
		return nil
	case <-time.After(exitTimeout):
		return errors.New("exiting before all work was stored; is Valkey down?")
	}
}

func (a *App) release() {
	if a.gateway != nil {
		a.gateway.Close()
	}
	if a.storeKey != nil {
		_, _ = stores.Delete(*a.storeKey) // closing a store cannot fail
	}
}
