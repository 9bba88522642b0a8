package admin

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
)

// Subscriptions is a listing, the newest first.
type Subscriptions struct {
	Subscriptions []Subscription `json:"subscriptions"`
	Extent
}

// Subscription names its callback by host alone, since a path may be a secret.
type Subscription struct {
	ID     string `json:"id"`
	Person string `json:"person"`
	// Client is empty if the connection has lapsed and the subscription is about to end.
	Client       string    `json:"client"`
	ClientName   string    `json:"client_name"`
	Workspace    string    `json:"workspace"`
	Event        string    `json:"event"`
	Host         string    `json:"host"`
	Since        time.Time `json:"since"`
	Expires      time.Time `json:"expires"`
	Queued       int       `json:"queued"`
	Dropped      int       `json:"dropped"`
	LastDelivery time.Time `json:"last_delivery,omitzero"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	LastError    string    `json:"last_error,omitzero"`
	Degraded     string    `json:"degraded,omitzero"`
}

func (a API) subscriptions(ctx context.Context, q query) (Answer, error) {
	subs, err := a.selectSubscriptions(ctx, q)
	if err != nil {
		return nil, err
	}
	var list Subscriptions
	subs, list.Extent = cutTo(q.limit, subs)
	queues, err := a.Events.Queues(ctx, subs)
	if err != nil {
		return nil, err
	}
	clients, err := a.clientsOf(ctx, subs)
	for i, sub := range subs {
		client := clients[sub.PrincipalID]
		list.Subscriptions = append(list.Subscriptions, Subscription{
			ID: sub.ID, Person: sub.PersonID, Client: client.Client, ClientName: client.ClientName,
			Workspace: sub.WorkspaceSlug, Event: sub.Event, Host: sub.Host, Since: sub.Since.UTC(), Expires: sub.Expires.UTC(),
			Queued: queues[i].Depth, Dropped: sub.Dropped, LastDelivery: sub.LastDelivery.UTC(),
			FailingSince: sub.FailingSince.UTC(), LastError: sub.LastError, Degraded: sub.Degraded,
		})
	}
	return list, err
}

func (a API) selectSubscriptions(ctx context.Context, q query) (subs []*eventstore.Subscription, err error) {
	if q.PersonID != "" {
		subs, err = a.Events.OfPerson(ctx, q.PersonID)
	} else {
		subs, err = a.Events.All(ctx)
	}
	subs = slices.DeleteFunc(subs, func(sub *eventstore.Subscription) bool {
		return !q.HasPrincipal(sub.PersonID, sub.PrincipalID) || q.failing && sub.LastError == "" && sub.Degraded == ""
	})
	slices.SortFunc(subs, func(a, b *eventstore.Subscription) int { return cmp.Compare(b.Serial, a.Serial) })
	return subs, err
}

// clientsOf gives the subscribers' connections by principal, which is all that a subscription holds.
func (a API) clientsOf(ctx context.Context, subs []*eventstore.Subscription) (map[string]Connection, error) {
	byPrincipal, read := map[string]Connection{}, map[string]bool{}
	for _, sub := range subs {
		if read[sub.PersonID] {
			continue
		}
		read[sub.PersonID] = true
		connections, err := a.Grants.Connections(ctx, sub.PersonID)
		if err != nil {
			return nil, err
		}
		for _, c := range connections {
			byPrincipal[c.PrincipalID] = describe(c)
		}
	}
	return byPrincipal, nil
}

// Text implements [Answer].
func (l Subscriptions) Text() string {
	const heading = "SUBSCRIPTION\tPERSON\tNAME\tWORKSPACE\tEVENT\tHOST\tQUEUED\tDROPPED\tFAILING SINCE\tPROBLEM"
	return table("subscriptions", l.Subscriptions, l.Extent, heading, func(s Subscription) []any {
		return []any{s.ID, s.Person, s.ClientName, s.Workspace, s.Event, s.Host, s.Queued, s.Dropped, s.FailingSince, cmp.Or(s.LastError, s.Degraded)}
	})
}

// Deliveries is one subscription's queue, in the order of the next attempts.
type Deliveries struct {
	Deliveries []eventstore.Waiting `json:"deliveries"`
	Extent
}

func (a API) deliveries(ctx context.Context, q query) (Answer, error) {
	if q.subscription == "" {
		return nil, refuse(http.StatusBadRequest, "subscription: is required")
	}
	sub, err := a.Events.Subscription(ctx, q.subscription)
	if err != nil || sub == nil {
		return nil, cmp.Or(err, refuse(http.StatusNotFound, "there is no subscription %s; it may have ended", q.subscription))
	}
	waiting, err := a.Events.Waiting(ctx, sub.ID)
	var list Deliveries
	list.Deliveries, list.Extent = cutTo(q.limit, waiting)
	return list, err
}

// Text implements [Answer].
func (l Deliveries) Text() string {
	return table("waiting deliveries", l.Deliveries, l.Extent, "EVENT\tFAILURES\tNEXT ATTEMPT", func(d eventstore.Waiting) []any {
		return []any{d.EventID, d.Failures, d.NextAttempt}
	})
}
