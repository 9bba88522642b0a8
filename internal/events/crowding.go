package events

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/text/when"
)

const (
	// receiverTimeout is how long a watch waits for a queue that is not moving.
	receiverTimeout = 2 * time.Minute
	// crowdingPause is how soon a watch looks again at a queue that it waits for.
	crowdingPause = 2 * time.Second
)

// measureQueues finds the subscriptions whose queues must shrink before they are sure to take another
// visit's events. What is left unread stays in Coline, so waiting loses nothing.
func (t *turn) measureQueues(ctx context.Context) error {
	queues, err := t.state.Queues(ctx, t.Subscriptions)
	t.crowded = nil
	for i, queue := range queues {
		sub := t.Subscriptions[i]
		// A queue stands still if its receiver keeps failing, if it is long overdue, or if it holds only far-off retries.
		moves := cmp.Or(queue.FailingSince, when.Latest(queue.FirstDue, sub.LastDelivery))
		if queue.Depth > eventstore.BacklogDepth && t.now().Sub(moves).Abs() < receiverTimeout {
			t.crowded = append(t.crowded, sub)
		}
	}
	return err
}

// waitsForRoom reports whether a source serves a crowded subscription.
func (t *turn) waitsForRoom(source watch.Source) bool {
	return slices.ContainsFunc(t.crowded, func(sub *eventstore.Subscription) bool { return wants(sub, source) })
}
