package upstream

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/colineapp/coline-gateway/internal/cache"
	"github.com/colineapp/coline-gateway/internal/fastjson"
)

const (
	directoryLife = time.Minute
	// maxCachedEntries counts members, boards, places of tasks and the like, over all people.
	maxCachedEntries = 400_000
	// longDirectory is the length from which equal copies are kept once.
	longDirectory = 32
)

type directoryKey struct {
	route         *Route
	personID, ids string
	// digest is set, in place of the person, on the key of a long directory's items.
	digest [sha256.Size]byte
}

// directoryCache holds the directories, and what else the client remembers of a route's replies.
type directoryCache = cache.Cache[directoryKey, any]

// remembered returns the value under a key, which begins as zero and again when its life is over.
func remembered[Value any](c *Client, key directoryKey, life time.Duration) *Value {
	if value, ok := c.directories.Get(key); ok {
		return value.(*Value)
	}
	value := new(Value)
	c.directories.Set(key, value, 0, life)
	return value
}

// directoryCopy is what Coline last showed one person.
type directoryCopy struct {
	// items is a slice, or the key of one. Everyone to whom Coline gave the very same long list shares one
	// slice, but reaches it only through a copy of their own, made by their own read.
	items any
	// askedAt is when the read began.
	askedAt time.Time
	// absent holds what was looked up in vain, so that it does not cause a read each time.
	absent sync.Map
}

// Directory is a list that changes seldom and serves to look things up, such as a workspace's
// members. Callers must not alter the slices that it returns.
type Directory[Item any] struct {
	cache directoryCache
	key   directoryKey
	load  func(context.Context) ([]Item, error)
	// session and request are for the hooks, which must allow a cached answer too.
	session *Session
	request request
}

// directory lists the items of the reply to a request that has no query.
func directory[Item any](s *Session, r typedRequest[none, []Item]) Directory[Item] {
	key := directoryKey{route: r.route, personID: s.personID, ids: strings.Join(r.ids, "/")}
	return Directory[Item]{cache: s.client.directories, key: key, session: s, request: r.request, load: func(ctx context.Context) ([]Item, error) {
		return fetch(ctx, s, r)
	}}
}

// Read asks Coline, and keeps the answer for Consult.
func (d Directory[Item]) Read(ctx context.Context) ([]Item, error) {
	askedAt := time.Now()
	items, err := d.load(ctx)
	switch {
	case err != nil, d.key.personID == "": // sessions that do not know their person must share nothing
	case len(items) < longDirectory:
		d.cache.Set(d.key, &directoryCopy{items: items, askedAt: askedAt}, len(items), directoryLife)
	default:
		encoded, err := fastjson.Marshal(items)
		if err != nil {
			return nil, err
		}
		shared := directoryKey{route: d.key.route, ids: d.key.ids, digest: sha256.Sum256(encoded)}
		d.cache.Set(shared, items, len(items), directoryLife)
		d.cache.Set(d.key, &directoryCopy{items: shared, askedAt: askedAt}, 0, directoryLife)
	}
	return items, err
}

// cached returns the person's recent copy, if there is one.
func (d Directory[Item]) cached() (own *directoryCopy, items []Item, ok bool) {
	entry, ok := d.cache.Get(d.key)
	if !ok {
		return nil, nil, false
	}
	own = entry.(*directoryCopy)
	held := own.items
	if shared, isKey := held.(directoryKey); isKey {
		held, _ = d.cache.Get(shared)
	}
	items, ok = held.([]Item)
	return own, items, ok
}

// Consult returns a recent copy if there is one and it suffices, and otherwise reads afresh.
func (d Directory[Item]) Consult(ctx context.Context, suffices func([]Item) bool) ([]Item, error) {
	if _, items, ok := d.cached(); ok && suffices(items) {
		if err := d.session.allow(ctx, d.request); err != nil {
			return nil, err
		}
		return items, nil
	}
	return d.Read(ctx)
}

// ReadSince returns a copy that was read at or after a time, and otherwise reads afresh.
func (d Directory[Item]) ReadSince(ctx context.Context, since time.Time) ([]Item, error) {
	defer d.takeTurn(ctx, since)()
	own, _, _ := d.cached()
	return d.Consult(ctx, func([]Item) bool { return own != nil && !own.askedAt.Before(since) })
}

// Current is [Directory.Read], but once for all the steps of a session.
func (d Directory[Item]) Current(ctx context.Context) ([]Item, error) {
	return d.ReadSince(ctx, d.session.began)
}

// takeTurn lets one of a person's calls read a directory of which they all lack a copy from since a time, while
// the others wait for that.
func (d Directory[Item]) takeTurn(ctx context.Context, since time.Time) (end func()) {
	if own, _, ok := d.cached(); ok && !own.askedAt.Before(since) || d.key.personID == "" {
		return func() {}
	}
	mine := make(chan struct{})
	if other, reading := d.session.client.reading.LoadOrStore(d.key, mine); reading {
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
		}
		return func() {}
	}
	return func() { d.session.client.reading.Delete(d.key); close(mine) }
}

// ConsultFor is [Directory.Consult] for a caller that can do without what it looks up, such as the name of
// someone who has left. What lacking returns causes a fresh read, unless a recent one lacked it too.
func (d Directory[Item]) ConsultFor(ctx context.Context, lacking func([]Item) []string) ([]Item, error) {
	own, _, _ := d.cached()
	sufficed := false
	items, err := d.Consult(ctx, func(known []Item) bool {
		sufficed = own != nil && !slices.ContainsFunc(lacking(known), func(name string) bool { _, absent := own.absent.Load(name); return !absent })
		return sufficed
	})
	if sufficed || err != nil {
		return items, err
	}
	fresh, _, ok := d.cached()
	for _, name := range lacking(items) {
		if ok {
			fresh.absent.Store(strings.Clone(name), true)
		}
	}
	if ok && own != nil { // or two such names would take turns to cause reads
		own.absent.Range(func(name, _ any) bool { fresh.absent.Store(name, true); return true })
	}
	return items, nil
}

// Recent returns a recent copy if there is one, and otherwise reads afresh.
func (d Directory[Item]) Recent(ctx context.Context) ([]Item, error) {
	return d.Consult(ctx, func([]Item) bool { return true })
}

// Find returns the first item that matches, and reads afresh unless a recent copy has one.
func (d Directory[Item]) Find(ctx context.Context, matches func(Item) bool) (item Item, found bool, err error) {
	items, err := d.Consult(ctx, func(known []Item) bool { return slices.ContainsFunc(known, matches) })
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], true, err
	}
	return item, false, err
}
