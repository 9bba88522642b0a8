package gateway

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/colineapp/coline-gateway/internal/store"
)

// readinessLife keeps callers, who need no token, from loading Valkey.
const readinessLife = time.Second

func probe(healthy func() bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if !healthy() {
			http.Error(w, "Valkey does not answer", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n") // a prober that has left needs no answer
	}
}

// readiness leaves Coline out: its outage would take every replica out of service at once, and clients
// are better served by the gateway's own errors.
type readiness struct {
	valkey *store.Store

	mu       sync.Mutex
	checked  time.Time
	answered bool
}

func (r *readiness) ready() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.checked) > readinessLife {
		ctx, cancel := context.WithTimeout(context.Background(), readinessLife)
		defer cancel()
		err := r.valkey.Ping(ctx)
		r.checked, r.answered = time.Now(), err == nil
	}
	return r.answered
}
