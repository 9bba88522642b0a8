package integration

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// statusCounts makes requests, numbered from 0, sixteen at a time, and counts the statuses.
func statusCounts(requests int, request func(i int) reply) map[int]int {
	return countStatuses(requests, 16, request)
}

// burst is statusCounts with every request made at once.
func burst(requests int, request func(i int) reply) map[int]int {
	return countStatuses(requests, requests, request)
}

func countStatuses(requests, atOnce int, request func(i int) reply) map[int]int {
	var mu sync.Mutex
	var running errgroup.Group
	running.SetLimit(atOnce)
	counts := map[int]int{}
	for i := range requests {
		running.Go(func() error {
			status := request(i).Status
			mu.Lock()
			defer mu.Unlock()
			counts[status]++
			return nil
		})
	}
	_ = running.Wait() // no request returns an error
	return counts
}

// load is clients that read without pause, over keep-alive connections.
type load struct {
	t               testing.TB
	served, refused atomic.Int64
	stopping        atomic.Bool
	running         sync.WaitGroup
}

// steadyLoad fails the test for any reply but the right one or a tolerated status.
func (r *replica) steadyLoad(token string, tolerated ...int) *load {
	l := &load{t: r.t}
	r.t.Cleanup(l.stop)
	for range 4 {
		l.running.Go(func() {
			for end := time.Now().Add(5 * waitTimeout); !l.stopping.Load() && time.Now().Before(end); {
				switch got := r.rpc(token, toolCall(2, "list_boards", inAcme)); {
				case strings.Contains(got.Body, "Engineering"):
					l.served.Add(1)
				case slices.Contains(tolerated, got.Status):
					l.refused.Add(1)
					time.Sleep(10 * time.Millisecond) // as a client backs off
				default:
					r.t.Errorf("a call under load got %d: %s", got.Status, got.Body)
					return
				}
			}
		})
	}
	l.awaitMore()
	return l
}

func (l *load) awaitMore() {
	l.t.Helper()
	before := l.served.Load()
	eventually(l.t, "more calls are served", func() bool { return l.served.Load() > before+20 })
}

func (l *load) stop() {
	l.stopping.Store(true)
	l.running.Wait()
}
