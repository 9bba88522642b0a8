package events

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/events/webhook"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// No attempt begins later than drainTime after the subscription was seen to stand.
	drainTime = 100 * time.Millisecond
	// freshFor is how long the read that found an event shows that the subscriber may see it. After that
	// each delivery costs a read, so a shorter time would slow a burst to the pace of the read budget.
	freshFor = time.Minute
)

// errEnded means that the subscription was ended while its queue was being worked on.
var errEnded = errors.New("the subscription has ended")

type eventBody struct {
	EventID   string    `json:"eventId"`
	Name      string    `json:"name"`
	Timestamp time.Time `json:"timestamp"`
	Data      any       `json:"data"`
	Cursor    *string   `json:"cursor"`
}

// enqueue queues changes that were found in a source, for a subscription that wants them.
func (s *Service) enqueue(ctx context.Context, sub *eventstore.Subscription, source watch.Source, changes []watch.Change) (err error) {
	now := s.now()
	deliveries := make([]eventstore.Delivery, len(changes))
	for i, change := range changes {
		d := eventstore.Delivery{
			EventID: "evt_" + secret.ID(sub.ID, sub.Since.UTC().String(), change.Key), Source: string(source), Item: change.Item, Happened: change.At,
		}
		if d.Happened.IsZero() {
			d.Happened = now.Truncate(time.Millisecond)
		}
		if d.Body, err = json.Marshal(eventBody{EventID: d.EventID, Name: sub.Event, Timestamp: d.Happened.UTC(), Data: change.Data}); err != nil {
			return err
		}
		deliveries[i] = d
	}
	dropped, err := s.state.Enqueue(ctx, sub.ID, deliveries, now)
	if dropped > 0 {
		s.noteDropped(sub, "the queue is full", dropped)
	}
	s.queues.Poke()
	return err
}

func (s *Service) send(ctx context.Context, subscriptionID string, target eventstore.Target, id string, body []byte) (webhook.Result, error) {
	now := s.now()
	return webhook.Send(ctx, s.outbound, webhook.Message{
		URL: target.URL, ID: id, Body: body, Secrets: target.Secrets(now), Header: http.Header{"X-Mcp-Subscription-Id": {subscriptionID}},
	}, now)
}

// round is one replica's work on the due deliveries of one subscription.
type round struct {
	*Service
	sub     *eventstore.Subscription
	target  eventstore.Target
	settled eventstore.Settlement
	reader  *upstream.Session // made by admit
	held    bool              // the receiver has asked for a pause
}

// drain attempts some of a subscription's due deliveries, oldest first, and returns when the next is due.
func (s *Service) drain(ctx context.Context, id string) (time.Time, error) {
	sub, deliveries, err := s.state.Due(ctx, id, s.now())
	if err != nil || sub == nil {
		return time.Time{}, err
	}
	if lapse := s.lapse(sub); lapse != "" {
		return time.Time{}, s.end(ctx, lapse, sub)
	}
	r := round{Service: s, sub: sub}
	if s.rulesByCaller && len(deliveries) > 0 {
		if err := r.admit(ctx); errors.Is(err, errEnded) {
			return time.Time{}, nil
		} else if err != nil {
			return time.Time{}, err
		}
	}
	if r.target, err = s.state.Target(sub); err != nil {
		return time.Time{}, err
	}
	began := time.Now()
	for i := range deliveries {
		if err = r.attempt(ctx, &deliveries[i]); err != nil || ctx.Err() != nil || r.held || time.Since(began) > drainTime {
			break
		}
	}
	if errors.Is(err, errEnded) {
		return time.Time{}, nil
	}
	next, settleErr := s.state.Settle(context.WithoutCancel(ctx), id, r.settled)
	return next, errors.Join(err, settleErr)
}

func (r *round) attempt(ctx context.Context, d *eventstore.Delivery) error {
	if d.Unreadable != nil {
		r.log.Error("a delivery cannot be read; put the key that sealed it in previous_secret_keys", logField(r.sub), zap.Error(d.Unreadable))
		r.retry(d)
		return nil //nolint:nilerr // it must not hold up the rest of the queue
	}
	if d.Failures > 0 || r.now().Sub(d.Queued) > freshFor {
		if visible, err := r.stillVisible(ctx, d); !visible {
			return err
		}
	}
	// An attempt that a reload cut short would be repeated, though it may have arrived.
	result, err := r.send(context.WithoutCancel(ctx), r.sub.ID, r.target, d.EventID, d.Body)
	switch {
	case err != nil:
		return err
	case result.Outcome == webhook.Delivered:
		r.settled.Delivered(d, r.now())
		metrics.Deliveries.WithLabelValues("delivered").Inc()
		return nil
	case result.Outcome == webhook.Gone:
		return ended(r.end(ctx, "its receiver answered 410", r.sub))
	}
	r.settled.Failed(string(result.Reason), r.now())
	metrics.Deliveries.WithLabelValues("failed").Inc()
	if r.held = result.RetryAfter > 0; r.held {
		r.settled.Hold(r.now().Add(result.RetryAfter))
	}
	if result.Outcome == webhook.TooLarge {
		r.drop(d, "its receiver answered 413")
	} else {
		r.retry(d)
	}
	return nil
}

func ended(err error) error {
	if err == nil {
		return errEnded
	}
	return err
}

// admit checks, once in a round, that the subscription's app is connected and that its rules allow the event.
func (r *round) admit(ctx context.Context) error {
	if r.reader != nil {
		return nil
	}
	kept, err := r.keepLive(ctx, []*eventstore.Subscription{r.sub})
	if kept.access == nil {
		return ended(err)
	}
	r.reader = r.Service.reader(kept.access, r.sub.WatchID(), schedule.Hints, 1)
	return kept.rulesErr
}

// stillVisible asks Coline whether the subscriber can read the event's item. Unless they can, it settles
// the delivery or returns an error.
func (r *round) stillVisible(ctx context.Context, d *eventstore.Delivery) (bool, error) {
	watchID := r.sub.WatchID()
	if err := r.admit(ctx); err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	err := watch.Recheck(limited, r.reader, r.sub.WorkspaceID, watch.Source(d.Source), d.Item)
	switch until := r.postponement(ctx, watchID, err); {
	case err == nil:
		// The read may have taken long enough for the person to disconnect.
		if sub, err := r.state.Subscription(ctx, r.sub.ID); sub == nil {
			return false, ended(err)
		}
		return true, nil
	case !until.IsZero():
		r.settled.Postpone(d, until)
	case hasLeft(limited, r.reader, r.sub.WorkspaceID, err):
		return false, ended(r.endForDeparture(ctx, watchID, r.now()))
	case watch.Hidden(err):
		r.drop(d, "the subscriber can no longer see its item")
	case ctx.Err() != nil:
		return false, err
	case !r.availability.Serves(watch.Source(d.Source).Operation()):
		r.settled.Postpone(d, r.now().Add(time.Hour)) // it is paused, and uses up no attempt
	default:
		r.retry(d)
	}
	return false, nil
}

func (r *round) retry(d *eventstore.Delivery) {
	d.Failures++
	if pause, again := r.retries.Pause(d.Failures); again {
		r.settled.Postpone(d, r.now().Add(pause))
	} else {
		r.drop(d, "every attempt failed")
	}
}

func (r *round) drop(d *eventstore.Delivery, reason string) {
	r.settled.Drop(d)
	r.noteDropped(r.sub, reason, 1, zap.String("event", d.EventID))
}

func (s *Service) noteDropped(sub *eventstore.Subscription, reason string, count int64, more ...zap.Field) {
	metrics.Deliveries.WithLabelValues("dropped").Add(float64(count))
	s.log.Warn("deliveries dropped", append(more, logField(sub), zap.String("reason", reason), zap.Int64("count", count))...)
}
