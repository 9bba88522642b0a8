package gateway

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/colineapp/coline-gateway/internal/store"
)

// readinessLife keeps callers, who need no token, from loading Valkey.
const readinessLife = time.Second

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n") // a prober that has left needs no answer
	}
}

var (
	errShuttingDown = errors.New("shutting down")
	errNotWritable  = errors.New("Valkey does not take writes")
)

// readiness leaves Coline out: its outage would take every replica out of service at once, and clients
// are better served by the gateway's own errors.
type readiness struct {
	valkey       *store.Store
	shuttingDown atomic.Bool

	mu       sync.Mutex
	checked  time.Time
	writable bool
}

func (r *readiness) check() error {
	if r.shuttingDown.Load() {
		return errShuttingDown
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.checked) > readinessLife {
		ctx, cancel := context.WithTimeout(context.Background(), readinessLife)
		defer cancel()
		err := r.valkey.CheckWritable(ctx)
		r.checked, r.writable = time.Now(), err == nil
	}
	if !r.writable {
		return errNotWritable
	}
	return nil
}

// BeginShutdown makes /readyz fail, so that a load balancer moves on while calls are still served.
func (g *Gateway) BeginShutdown() {
	g.readiness.shuttingDown.Store(true)
}
