package jobs

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// meter delays each reply of Coline, and counts the requests and the longest chain of them. A request follows
// every one that was answered before it came.
type meter struct {
	next    http.Handler
	latency time.Duration

	mu              sync.Mutex
	requests, chain int
}

func (m *meter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	due := time.Now().Add(m.latency)
	m.mu.Lock()
	m.requests++
	place := m.chain + 1
	m.mu.Unlock()

	reply := httptest.NewRecorder()
	m.next.ServeHTTP(reply, r)
	time.Sleep(time.Until(due))

	m.mu.Lock()
	m.chain = max(m.chain, place)
	m.mu.Unlock()
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()) // the caller's script fails if this does
}

func (m *meter) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests, m.chain = 0, 0
}

func (m *meter) read() (requests, chain int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests, m.chain
}
