package caddymodule

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// minHeadroom is the least that is allocated between two garbage collections. Go's default is the size of
// the live heap, and the gateway keeps so little that it would collect after every hundred long lists.
const minHeadroom = 48 << 20

// tuneCollector gives back the memory that starting took, and keeps minHeadroom unless the operator has
// set GOGC. The memory limit that Caddy derives from its container still comes first.
var tuneCollector = sync.OnceFunc(func() {
	debug.FreeOSMemory()
	if os.Getenv("GOGC") == "" {
		keepHeadroom(minHeadroom)
	}
})

// keepHeadroom runs again after each collection, so that a large heap gets Go's default.
func keepHeadroom(headroom uint64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(100, int(100*headroom/live[0].Value.Uint64())))
	runtime.AddCleanup(new(*int), keepHeadroom, headroom)
}
