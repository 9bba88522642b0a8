// Package inflight bounds the calls that one replica runs at once, so that a slow Coline cannot fill
// its memory.
package inflight

import (
	"sync"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
)

// share is the part of the bound that one principal may take. By default that is more than any principal's
// rate limit, so a burst within the limit is never refused.
const share = 3

// Principal is one client acting for one person, or any other caller who must not crowd out the rest.
type Principal struct {
	Person, Client string
}

// ID names the principal in Valkey's keys.
func (p Principal) ID() string {
	return secret.ID(p.Person, p.Client)
}

// Gate counts calls in flight.
type Gate struct {
	most, mostEach int

	mu          sync.Mutex
	total       int
	byPrincipal map[Principal]int
}

// NewGate admits up to most calls, and a third of that for one principal.
func NewGate(most int) *Gate {
	return &Gate{most: most, mostEach: max(1, most/share), byPrincipal: map[Principal]int{}}
}

// Enter takes a place, or reports at once that there is none. Each place taken needs a Leave.
func (g *Gate) Enter(principal Principal) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.total >= g.most || g.byPrincipal[principal] >= g.mostEach {
		metrics.Limited.WithLabelValues("in_flight").Inc()
		return false
	}
	g.total++
	g.byPrincipal[principal]++
	metrics.InFlight.Inc()
	return true
}

// Leave gives a place back.
func (g *Gate) Leave(principal Principal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.total--
	if g.byPrincipal[principal]--; g.byPrincipal[principal] == 0 {
		delete(g.byPrincipal, principal)
	}
	metrics.InFlight.Dec()
}
