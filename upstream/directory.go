package upstream

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/cache"
)

const (
	directoryLife = time.Minute
	// maxCachedEntries counts members, boards and the like, over all people.
	maxCachedEntries = 200_000
)

type directoryKey struct {
	route         *Route
	personID, ids string
}

// directoryCache holds slices of each directory's own item type.
type directoryCache = cache.Cache[directoryKey, any]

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
func directory[Data, Item any](s *Session, r typedRequest[none, Data], items func(Data) []Item) Directory[Item] {
	key := directoryKey{r.route, s.personID, strings.Join(r.ids, "/")}
	return Directory[Item]{cache: s.client.directories, key: key, session: s, request: r.request, load: func(ctx context.Context) ([]Item, error) {
		data, err := fetch(ctx, s, r)
		return items(data), err
	}}
}

// Read asks Coline, and keeps the answer for Consult.
func (d Directory[Item]) Read(ctx context.Context) ([]Item, error) {
	items, err := d.load(ctx)
	if err == nil && d.key.personID != "" { // sessions that do not know their person must share nothing
		d.cache.Set(d.key, items, len(items), directoryLife)
	}
	return items, err
}

// Consult returns a recent copy if there is one and it suffices, and otherwise reads afresh.
func (d Directory[Item]) Consult(ctx context.Context, suffices func([]Item) bool) ([]Item, error) {
	if items, ok := d.cache.Get(d.key); ok && suffices(items.([]Item)) {
		if err := d.session.allow(ctx, d.request); err != nil {
			return nil, err
		}
		return items.([]Item), nil
	}
	return d.Read(ctx)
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
