// Package cache keeps values in memory, for a short time and up to a total weight.
package cache

import (
	"time"

	"github.com/maypok86/otter/v2"
)

// Cache is safe for concurrent use.
type Cache[Key comparable, Value any] struct {
	// One pair of type arguments serves all caches: each further one adds 150 KB of otter's code.
	entries *otter.Cache[any, entry]
}

type entry struct {
	value  any
	weight uint32
	life   time.Duration
}

// New returns a cache whose entries together weigh at most capacity.
func New[Key comparable, Value any](capacity uint64) Cache[Key, Value] {
	return Cache[Key, Value]{newEntries(capacity)}
}

func newEntries(capacity uint64) *otter.Cache[any, entry] {
	return otter.Must(&otter.Options[any, entry]{
		MaximumWeight:    capacity,
		Weigher:          func(_ any, e entry) uint32 { return e.weight },
		ExpiryCalculator: otter.ExpiryWritingFunc(func(e otter.Entry[any, entry]) time.Duration { return e.Value.life }),
	})
}

// Get returns a value that has neither expired nor been crowded out.
func (c Cache[Key, Value]) Get(key Key) (value Value, found bool) {
	e, _ := c.entries.GetIfPresent(key)
	value, found = e.value.(Value)
	return value, found
}

// Set keeps a value for life. The entry weighs one more than size, so that empty values count too.
func (c Cache[Key, Value]) Set(key Key, value Value, size int, life time.Duration) {
	c.entries.Set(key, entry{value, uint32(size) + 1, life})
}

// Delete forgets a value.
func (c Cache[Key, Value]) Delete(key Key) {
	c.entries.Invalidate(key)
}

// Close ends the cache's background work.
func (c Cache[Key, Value]) Close() {
	c.entries.StopAllGoroutines()
}
