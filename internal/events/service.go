// Package events is MCP Events: it takes subscriptions, runs the watches that find events, and delivers
// them.
package events

import (
	"context"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/cache"
	"github.com/colineapp/coline-gateway/internal/events/due"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/events/webhook"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx/outbound"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

// The most watches and queues that one replica works on at once. Each mostly waits for an answer, so these
// bound only memory: a slow Coline or a slow receiver must not keep others from their turns.
const (
	watchWidth = 4096
	queueWidth = 2048
)

// Options are what a [Service] works with. All are required, and Config is resolved.
type Options struct {
	Config   config.Config
	Store    *store.Store
	Events   *eventstore.Store
	Grants   *grant.Store
	Coline   *upstream.Client
	Outbound *outbound.Client
	Policy   *policy.Policy
	// Serves is false for what Coline is known not to serve. Subscriptions that need that are paused.
	Serves func(upstream.Operation) bool
	Log    *zap.Logger
	Now    func() time.Time
}

// Service holds nothing that another replica needs.
type Service struct {
	settings config.Events
	retries  webhook.Schedule
	// withheld names the events that would give what the operator's policy hides or gates.
	withheld map[string]bool

	valkey          *store.Store
	state           *eventstore.Store
	grants          *grant.Store
	coline          *upstream.Client
	outbound        *outbound.Client
	watches, queues *due.Pool
	serves          func(upstream.Operation) bool
	// passing holds a token for each write on Coline's host that is being followed, and writers whose those are.
	passing chan struct{}
	writers cache.Cache[string, string]
	log     *zap.Logger
	now     func() time.Time
}

// New touches no network.
func New(o Options) *Service {
	s := &Service{
		settings: o.Config.Events, valkey: o.Store, state: o.Events, grants: o.Grants, coline: o.Coline,
		outbound: o.Outbound, serves: o.Serves, log: o.Log, now: o.Now, withheld: map[string]bool{},
		passing: make(chan struct{}, maxPassing), writers: cache.New[string, string](maxWriters),
	}
	for _, event := range watch.Definitions {
		s.withheld[event.Name] = !o.Policy.RunsFreely(event.Reader())
	}
	for _, pause := range s.settings.RetrySchedule {
		s.retries = append(s.retries, time.Duration(pause))
	}
	if s.retries == nil {
		s.retries = webhook.AboutADay
	}
	s.watches = due.NewPool(due.Options{Store: o.Store, Key: s.state.DueWatches(), Width: watchWidth, Work: s.takeTurn, Now: o.Now, Log: o.Log})
	s.queues = due.NewPool(due.Options{Store: o.Store, Key: s.state.DueQueues(), Width: queueWidth, Work: s.drain, Now: o.Now, Log: o.Log})
	return s
}

// Offered lists the events that can be subscribed to.
func (s *Service) Offered() []*watch.Definition {
	return slices.DeleteFunc(slices.Clone(watch.Definitions), func(event *watch.Definition) bool { return s.withheld[event.Name] })
}

// Poll looks for events until ctx ends.
func (s *Service) Poll(ctx context.Context) {
	s.watches.Run(ctx)
}

// Wake makes this replica look for due work now, as it must when its clock has been put forward.
func (s *Service) Wake() {
	s.watches.Poke()
	s.queues.Poke()
}

// Deliver sends queued events until ctx ends and the attempts in flight have been recorded.
func (s *Service) Deliver(ctx context.Context) {
	s.queues.Run(ctx)
}

// EndDisconnected ends the subscriptions of a person's apps that are no longer connected.
func (s *Service) EndDisconnected(ctx context.Context, personID string) error {
	subs, err := s.state.OfPerson(ctx, personID)
	if err == nil {
		_, _, err = s.keepLive(ctx, subs)
	}
	return err
}

// keepLive ends those of one person's subscriptions that have lapsed or lost their app. It returns
// the rest, and an access with which to read for them.
func (s *Service) keepLive(ctx context.Context, subs []*eventstore.Subscription) (kept []*eventstore.Subscription, access *grant.Access, err error) {
	if len(subs) == 0 {
		return nil, nil, nil
	}
	standing, err := s.grants.Standing(ctx, subs[0].PersonID)
	for _, sub := range subs {
		switch lapse := s.lapse(sub); {
		case err != nil:
			return nil, nil, err
		case standing[sub.AgentID] == nil:
			err = s.end(ctx, "its app is no longer connected", sub)
		case lapse != "":
			err = s.end(ctx, lapse, sub)
		default:
			kept, access = append(kept, sub), standing[sub.AgentID]
		}
	}
	return kept, access, err
}

// lapse says why a subscription must end though its app is connected, or is empty.
func (s *Service) lapse(sub *eventstore.Subscription) string {
	switch {
	case !s.now().Before(sub.Expires):
		return "it expired"
	case s.withheld[sub.Event]:
		return "policy withholds its event"
	}
	return ""
}

// endForDeparture ends the subscriptions that a person had made in a workspace by the time they left it.
func (s *Service) endForDeparture(ctx context.Context, watchID string, left time.Time) error {
	subs, err := s.state.OfWatch(ctx, watchID)
	if err != nil {
		return err
	}
	return s.end(ctx, "the person left the workspace", slices.DeleteFunc(subs, func(sub *eventstore.Subscription) bool { return sub.Since.After(left) })...)
}

func (s *Service) end(ctx context.Context, reason string, subs ...*eventstore.Subscription) error {
	for _, sub := range subs {
		queued, err := s.state.End(context.WithoutCancel(ctx), sub)
		if err != nil {
			return err
		}
		s.log.Info("subscription ended", logField(sub), zap.String("reason", reason), zap.Int64("dropped", queued))
	}
	return nil
}

func logField(sub *eventstore.Subscription) zap.Field {
	return zap.String("subscription", sub.ID)
}
