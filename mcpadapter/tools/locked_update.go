package tools

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// settleTime is how long an item stays locked after a write that Coline never answered.
const settleTime = 15 * time.Second

// lockable is the input of a tool that changes one item.
type lockable interface {
	item() (kind itemKind, id string)
}

// locking runs a tool under the lock of its item.
func locking[In lockable, Out any](run toolFunc[In, Out]) toolFunc[In, Out] {
	return func(ctx context.Context, call *toolkit.Call, in In) (out Out, err error) {
		kind, id := in.item()
		ctx, unlock, err := lockItems(ctx, call, kind, id)
		if err != nil {
			return out, err
		}
		defer unlock()
		return run(ctx, call, in)
	}
}

// lockItems waits for the items' other updates, on any replica, and so makes a read and the write that
// follows from it one step. Coline has no conditional write, so of two such updates at once, one would undo
// the other. Under the context that it returns, a write waits for Coline's answer even if the caller hangs up.
func lockItems(ctx context.Context, call *toolkit.Call, kind itemKind, ids ...string) (_ context.Context, unlock func(), err error) {
	lasting, cancel := withoutHangUp(ctx)
	ignoreHangUp := context.AfterFunc(ctx, func() {
		if errors.Is(ctx.Err(), context.Canceled) {
			cancel()
		}
	})
	var unanswered sync.Map // by id
	session, locks := call.Coline, map[string]*store.Lock{}
	unlock = func() {
		ignoreHangUp()
		cancel()
		call.Coline = session
		for id, lock := range locks {
			var delay time.Duration
			if _, inFlight := unanswered.Load(id); inFlight {
				delay = settleTime
			}
			lock.ReleaseAfter(ctx, delay)
		}
	}
	// In a fixed order, so that two callers cannot wait for each other.
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		lock, err := call.Store.Acquire(ctx, string(kind)+" "+id)
		if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, store.ErrUnavailable) {
			err = toolkit.Fail("Another change to this %s was still under way at the request's deadline. Nothing was changed. Try again in a moment.", kind)
		}
		if err != nil {
			unlock()
			return nil, nil, err
		}
		locks[id] = lock
	}
	call.Coline = session.With(upstream.WriteHook(func(_ context.Context, _ *upstream.Session, r upstream.Request) (func(upstream.Outcome), error) {
		ignoreHangUp()
		return func(outcome upstream.Outcome) {
			if mayStillBeAtWork(outcome.Err) {
				unanswered.Store(r.ID(r.Route.Kind.Whole()), true)
			}
		}, ctx.Err()
	}))
	return lasting, unlock, nil
}

// mayStillBeAtWork goes by the status: any other is Coline's own, and shows that it has finished.
func mayStillBeAtWork(err error) bool {
	failure, ok := errors.AsType[*upstream.Error](err)
	return ok && failure.MayHaveApplied && slices.Contains([]int{0, http.StatusBadGateway, http.StatusGatewayTimeout}, failure.Status)
}

// withoutHangUp keeps only the deadline of ctx, for a write. Closing the connection would not take the
// write back; it would only hide how it went.
func withoutHangUp(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(context.WithoutCancel(ctx), deadline)
	}
	return context.WithCancel(context.WithoutCancel(ctx))
}
