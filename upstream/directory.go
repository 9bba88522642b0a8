package upstream

import (
	"context"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	directoryLife = time.Minute
	// maxCachedEntries counts members, boards and the like, over all people.
	maxCachedEntries = 200_000
)

type directoryKey struct {
	route               *Route
	personID, workspace string
}

type directoryEntry struct {
	items any
	count int
}

type directoryCache = otter.Cache[directoryKey, directoryEntry]

func newDirectoryCache() *directoryCache {
	return otter.Must(&otter.Options[directoryKey, directoryEntry]{
		MaximumWeight:    maxCachedEntries,
		Weigher:          func(_ directoryKey, entry directoryEntry) uint32 { return uint32(entry.count) + 1 },
		ExpiryCalculator: otter.ExpiryWriting[directoryKey, directoryEntry](directoryLife),
	})
}

// Directory is a list that changes seldom and serves to look things up, such as a workspace's
// members. Callers must not alter the slices that it returns.
type Directory[Item any] struct {
	cache *directoryCache
	key   directoryKey
	load  func(context.Context) ([]Item, error)
}

func directory[Item any](s *Session, route *Route, workspace string, load func(context.Context) ([]Item, error)) Directory[Item] {
	return Directory[Item]{cache: s.client.directories, key: directoryKey{route, s.personID, workspace}, load: load}
}

// Read asks Coline, and keeps the answer for Consult.
func (d Directory[Item]) Read(ctx context.Context) ([]Item, error) {
	items, err := d.load(ctx)
	if err == nil {
		d.cache.Set(d.key, directoryEntry{items, len(items)})
	}
	return items, err
}

// Consult returns a recent copy if there is one and it suffices, and otherwise reads afresh.
func (d Directory[Item]) Consult(ctx context.Context, suffices func([]Item) bool) ([]Item, error) {
	if entry, ok := d.cache.GetIfPresent(d.key); ok {
		if items := entry.items.([]Item); suffices(items) {
			return items, nil
		}
	}
	return d.Read(ctx)
}
