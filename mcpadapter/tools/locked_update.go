package tools

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// settleTime is how long an item stays locked after a write that Coline never answered.
const settleTime = 15 * time.Second

// lockedUpdate makes a read and the write that follows from it one step. Coline has no conditional
// write, so of two such updates at once, one would undo the other.
type lockedUpdate struct {
	lock *store.Lock
	// inFlight is set if Coline may still be working on a write.
	inFlight bool
}

// beginUpdate waits for the item's other updates, on any replica. Read the item after it, send the
// change through write, and defer end.
func beginUpdate(ctx context.Context, call *toolkit.Call, kind itemKind, id string) (*lockedUpdate, error) {
	lock, err := call.Store.Acquire(ctx, string(kind)+" "+id)
	if errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, store.ErrUnavailable) {
		err = toolkit.Fail("Another change to this %s was still under way at the request's deadline. Nothing was changed. Try again in a moment.", kind)
	}
	return &lockedUpdate{lock: lock}, err
}

// lockedUpdates are those of several items, by id.
type lockedUpdates map[string]*lockedUpdate

// beginUpdates locks in a fixed order, so that two callers cannot wait for each other.
func beginUpdates(ctx context.Context, call *toolkit.Call, kind itemKind, ids []string) (lockedUpdates, error) {
	updates := lockedUpdates{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		update, err := beginUpdate(ctx, call, kind, id)
		if err != nil {
			updates.end(ctx)
			return nil, err
		}
		updates[id] = update
	}
	return updates, nil
}

// write sends the change, and waits for Coline's answer even if the caller hangs up meanwhile.
func (u *lockedUpdate) write(ctx context.Context, send func(context.Context) error) error {
	err := outlastHangUp(ctx, send)
	if failure, ok := errors.AsType[*upstream.Error](err); ok && failure.MayHaveApplied {
		// Any other status is Coline's own, and shows that it has finished.
		u.inFlight = u.inFlight || slices.Contains([]int{0, http.StatusBadGateway, http.StatusGatewayTimeout}, failure.Status)
	}
	return err
}

func (u *lockedUpdate) end(ctx context.Context) {
	var delay time.Duration
	if u.inFlight {
		delay = settleTime
	}
	u.lock.ReleaseAfter(ctx, delay)
}

func (updates lockedUpdates) end(ctx context.Context) {
	for _, update := range updates {
		update.end(ctx)
	}
}

// outlastHangUp runs a write under the deadline of ctx alone. Closing the connection would not take
// the write back; it would only hide how it went.
func outlastHangUp(ctx context.Context, send func(context.Context) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		lasting, cancel = context.WithDeadline(lasting, deadline)
		defer cancel()
	}
	return send(lasting)
}
