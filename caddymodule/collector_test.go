package caddymodule

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestASmallHeapGetsTheHeadroomAndALargeOneGosDefault(t *testing.T) {
	t.Setenv("GOGC", "")
	tuneCollector()
	collectUntil := func(what string, holds func(percent, headroom uint64) bool) {
		t.Helper()
		read := []metrics.Sample{{Name: "/gc/gogc:percent"}, {Name: "/gc/heap/goal:bytes"}, {Name: "/gc/heap/live:bytes"}}
		for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); {
			runtime.GC()
			if metrics.Read(read); holds(read[0].Value.Uint64(), read[1].Value.Uint64()-read[2].Value.Uint64()) {
				return
			}
		}
		t.Fatalf("%s: GOGC stayed at %d", what, read[0].Value.Uint64())
	}
	large := make([]byte, 2*minHeadroom)
	collectUntil("a large heap", func(percent, _ uint64) bool { return percent == 100 })
	runtime.KeepAlive(large)
	collectUntil("a small heap", func(percent, headroom uint64) bool { return percent > 100 && headroom > minHeadroom*9/10 })
}
