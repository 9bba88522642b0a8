package gateway

import (
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// quietTime without a new request shows that the busy connections have moved.
	quietTime   = 100 * time.Millisecond
	maxHandOver = 2 * time.Second
)

// traffic follows the requests of one configuration to its end. A sync.WaitGroup will not do: a
// request that the old server had already accepted may begin while the others are waited for.
type traffic struct {
	begun, ended atomic.Int64
	handingOver  atomic.Bool
}

func (t *traffic) begin(w http.ResponseWriter) {
	t.begun.Add(1)
	if t.handingOver.Load() {
		w.Header().Set("Connection", "close")
	}
}

func (t *traffic) end() {
	t.ended.Add(1)
}

func (t *traffic) waitForNone() {
	for t.ended.Load() < t.begun.Load() {
		time.Sleep(quietTime)
	}
}

// HandOver moves busy keep-alive connections to the server that replaces this one, by closing each
// after its next reply. Call it while both accept connections.
func (g *Gateway) HandOver() {
	g.traffic.handingOver.Store(true)
	for giveUp := time.Now().Add(maxHandOver); time.Now().Before(giveUp); {
		before := g.traffic.begun.Load()
		time.Sleep(quietTime)
		if g.traffic.begun.Load() == before {
			return
		}
	}
}
