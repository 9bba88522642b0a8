package gateway

import (
	"sync/atomic"
	"time"
)

const drainPoll = 50 * time.Millisecond

// requestCount counts requests in flight. A sync.WaitGroup will not do: after a reload, a request
// that the old server had already accepted may begin while the count is being waited for.
type requestCount struct {
	atomic.Int64
}

func (c *requestCount) begin() { c.Add(1) }
func (c *requestCount) end()   { c.Add(-1) }

func (c *requestCount) waitForNone() {
	for c.Load() > 0 {
		time.Sleep(drainPoll)
	}
}
