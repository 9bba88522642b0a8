// Package availability knows which groups of assumed routes this Coline serves, so that what cannot work
// is not offered.
//
// A group is suspected when one of its requests fails as a missing route would, and is then probed by
// reading. An absent group is marked in Valkey, for every replica, and probed again until it is there.
package availability

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// syncInterval is how soon a replica learns what another has found.
	syncInterval = 2 * time.Second
	// probeInterval is the least time between two probes of a group, over all replicas.
	probeInterval = 30 * time.Second
	probeTimeout  = 5 * time.Second
	// markLife lets a group come back on a Coline where only a person's request can show it.
	markLife = 24 * time.Hour
)

// Tracker is one replica's view of the groups.
type Tracker struct {
	valkey *store.Store
	coline *upstream.Client
	log    *zap.Logger
	// absent is by index in [upstream.Groups].
	absent []atomic.Bool
	// updating keeps an older answer from Valkey from undoing a newer finding.
	updating sync.Mutex
}

// New returns a tracker that takes every group to be served, until it learns otherwise.
func New(valkey *store.Store, coline *upstream.Client, log *zap.Logger) *Tracker {
	return &Tracker{valkey: valkey, coline: coline, log: log, absent: make([]atomic.Bool, len(upstream.Groups))}
}

// Serves reports whether an operation is worth offering: Coline is not known to lack its routes, and is
// asked for its scope.
func (t *Tracker) Serves(operation upstream.Operation) bool {
	group := operation.Group()
	return group == "" || !t.isAbsent(group).Load() && t.coline.AsksFor(operation)
}

func (t *Tracker) isAbsent(group upstream.Group) *atomic.Bool {
	return &t.absent[slices.Index(upstream.Groups, group)]
}

func (t *Tracker) key(kind string, group upstream.Group) string {
	return t.valkey.Key("routes", kind, string(group))
}

// Hook learns from the requests of the sessions that it is put on. It stops none.
func (t *Tracker) Hook() upstream.Hook {
	return upstream.Hook{Begin: func(ctx context.Context, inner *upstream.Session, r upstream.Request) (func(upstream.Outcome), error) {
		if r.Route.Group() == "" {
			return nil, nil
		}
		return func(outcome upstream.Outcome) { t.learn(ctx, inner, r, outcome.Err) }, nil
	}}
}

func (t *Tracker) learn(ctx context.Context, person *upstream.Session, r upstream.Request, err error) {
	group := r.Route.Group()
	absent := t.isAbsent(group)
	switch {
	case err == nil && absent.Load() && r.Route.Operation.Group() == group: // a sheet can be served without its rows
		t.record(ctx, group, upstream.Present)
	case upstream.MayBeUnserved(err) && !absent.Load():
		t.probe(ctx, group, func(ctx context.Context) upstream.Presence {
			if presence := t.coline.ProbeGroup(ctx, group); presence != upstream.Undecided {
				return presence
			}
			return person.ProbeGroup(ctx, r)
		})
	}
	// Some Colines answer a missing route as they do a missing item. The caller is now told which it was.
	if failure, ok := errors.AsType[*upstream.Error](err); ok && upstream.MayBeUnserved(err) && absent.Load() {
		failure.Fault = upstream.NotServed
	}
}

// probe runs read, unless some replica has lately probed the group.
func (t *Tracker) probe(ctx context.Context, group upstream.Group, read func(context.Context) upstream.Presence) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if first, _ := t.valkey.SetNew(ctx, t.key("probed", group), "", probeInterval); first { // calls report Valkey's outages
		t.record(ctx, group, read(ctx))
	}
}

// record ignores Valkey's faults: the next sync then restores what Valkey holds, and a probe follows.
func (t *Tracker) record(ctx context.Context, group upstream.Group, presence upstream.Presence) {
	t.updating.Lock()
	defer t.updating.Unlock()
	switch presence {
	case upstream.Undecided:
		return
	case upstream.Absent:
		_ = t.valkey.Set(ctx, t.key("absent", group), "", markLife)
	case upstream.Present:
		_, _ = t.valkey.Delete(ctx, t.key("absent", group))
	}
	if absent := presence == upstream.Absent; t.isAbsent(group).Swap(absent) != absent {
		t.log.Info("the routes that Coline serves have changed", zap.String("group", string(group)), zap.Bool("served", !absent))
	}
}

// Run follows the other replicas, and probes absent groups, until ctx ends.
func (t *Tracker) Run(ctx context.Context) {
	for ticks := time.Tick(syncInterval); ; {
		t.sync(ctx)
		for i, group := range upstream.Groups {
			if t.absent[i].Load() {
				t.probe(ctx, group, func(ctx context.Context) upstream.Presence { return t.coline.ProbeGroup(ctx, group) })
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

func (t *Tracker) sync(ctx context.Context) {
	keys := make([]string, len(upstream.Groups))
	for i, group := range upstream.Groups {
		keys[i] = t.key("absent", group)
	}
	t.updating.Lock()
	defer t.updating.Unlock()
	reply, err := t.valkey.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Mget().Key(keys...).Build() })
	if err != nil {
		return
	}
	marks, _ := reply.ToArray() // MGET gives nothing else
	for i, mark := range marks {
		t.absent[i].Store(!mark.IsNil())
	}
}
