// Package events is MCP Events: it takes subscriptions, finds their events, and delivers them.
//
// What a subscriber is sent was read with their own token, by their watch on the workspace. Finding out that
// something has changed is apart from that: a hint holds only ids, and makes the watches that it concerns read
// now. Hints come from writes (writes.go, passing.go), from app webhooks (appwebhook.go), from what any watch
// is the first to see in a source that others share (hints.go), and from directories (plan.go). Package
// schedule decides what each turn of a watch reads, and package watch does the reading.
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
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/toolkit/availability"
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
	Config       config.Config
	Store        *store.Store
	Events       *eventstore.Store
	Grants       *grant.Store
	Coline       *upstream.Client
	Outbound     *outbound.Client
	Policy       *policy.Policy
	Availability *availability.Tracker
	Log          *zap.Logger
	Now          func() time.Time
}

// Service holds nothing that another replica needs.
type Service struct {
	settings config.Events
	retries  webhook.Schedule
	// rulesByCaller means that some clients, people or workspaces have rules of their own, or are shut out.
	rulesByCaller bool

	valkey          *store.Store
	state           *eventstore.Store
	grants          *grant.Store
	coline          *upstream.Client
	outbound        *outbound.Client
	watches, queues *due.Pool
	policy          *policy.Policy
	availability    *availability.Tracker
	audit           audit.Logger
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
		outbound: o.Outbound, policy: o.Policy, availability: o.Availability, audit: audit.New(o.Log), log: o.Log, now: o.Now,
		rulesByCaller: len(o.Config.Policy.For)+len(o.Config.AllowClients)+len(o.Config.BlockClients) > 0,
		passing:       make(chan struct{}, maxPassing), writers: cache.New[string, string](maxWriters),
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
		s.audit.Write(ctx, auditEntry(audit.Unsubscribe, sub.ID, sub.Terms, audit.OK, reason))
	}
	return nil
}

func auditEntry(kind audit.Event, id string, terms eventstore.Terms, outcome audit.Outcome, reason string) audit.Entry {
	entry := audit.Entry{
		Event: kind, Person: terms.PersonID, ClientID: terms.ClientID, ClientName: terms.ClientName, Tool: terms.Event, Workspace: terms.WorkspaceSlug,
		Items: slices.DeleteFunc([]string{id, terms.Filter}, func(item string) bool { return item == "" }), Outcome: outcome, Reason: reason,
	}
	if event := watch.Named(terms.Event); event != nil {
		entry.Area, entry.Action = string(event.Operation().Area), string(upstream.ActionRead)
	}
	return entry
}

func logField(sub *eventstore.Subscription) zap.Field {
	return zap.String("subscription", sub.ID)
}
