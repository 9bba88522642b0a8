// Package inflight bounds the calls that one replica runs at once, so that a slow Coline cannot fill
// its memory.
package inflight

import (
	"sync"

	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
)

// share is the part of the bound that one agent may take. By default that is more than any agent's
// rate limit, so a burst within the limit is never refused.
const share = 3

// Agent is one client acting for one person, or any other caller who must not crowd out the rest.
type Agent struct {
	Person, Client string
}

// Gate counts calls in flight.
type Gate struct {
	most, mostEach int

	mu      sync.Mutex
	total   int
	byAgent map[Agent]int
}

// NewGate admits up to most calls, and a third of that for one agent.
func NewGate(most int) *Gate {
	return &Gate{most: most, mostEach: max(1, most/share), byAgent: map[Agent]int{}}
}

// Enter takes a place, or reports at once that there is none. Each place taken needs a Leave.
func (g *Gate) Enter(agent Agent) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.total >= g.most || g.byAgent[agent] >= g.mostEach {
		metrics.Limited.WithLabelValues("in_flight").Inc()
		return false
	}
	g.total++
	g.byAgent[agent]++
	metrics.InFlight.Inc()
	return true
}

// Leave gives a place back.
func (g *Gate) Leave(agent Agent) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.total--
	if g.byAgent[agent]--; g.byAgent[agent] == 0 {
		delete(g.byAgent, agent)
	}
	metrics.InFlight.Dec()
}
