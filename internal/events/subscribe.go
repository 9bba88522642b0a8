package events

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/events/webhook"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// secretOverlap is how long a replaced secret goes on signing.
	secretOverlap = 24 * time.Hour
	// firstTurnTimeout is how long subscribing waits for the watch to note how things stand.
	firstTurnTimeout = 10 * time.Second
	firstTurnPoll    = 20 * time.Millisecond
)

// Subscribe makes or refreshes a subscription. What the client got wrong is a [*Error].
func (s *Service) Subscribe(ctx context.Context, access *grant.Access, request Request) (*eventstore.Subscription, error) {
	w, err := request.read()
	// These are logged, so they get the workspace and the filter only once Coline knows them: what was typed may be anything.
	terms := eventstore.Terms{PersonID: access.PersonID, PrincipalID: access.PrincipalID, ClientID: access.ClientID, ClientName: access.ClientName, Host: w.host}
	if w.event != nil {
		terms.Event = w.event.Name
	}
	var sub *eventstore.Subscription
	if err == nil {
		sub, err = s.subscribe(ctx, access, request, w, &terms)
	}
	switch refusal, refused := errors.AsType[*Error](err); {
	case err == nil:
		s.audit.Write(ctx, auditEntry(audit.Subscribe, sub.ID, sub.Terms, audit.OK, ""))
	case errors.Is(err, errWithheld):
		s.audit.Write(ctx, auditEntry(audit.Subscribe, "", terms, audit.Hidden, withheld))
	case refused:
		s.audit.Write(ctx, auditEntry(audit.Subscribe, "", terms, audit.Refused, string(refusal.Cause)))
	default:
		s.audit.Write(ctx, auditEntry(audit.Subscribe, "", terms, audit.Failed, ""))
	}
	return sub, err
}

var errWithheld = refuse(Forbidden, Detail{}, "The gateway's operator has turned off reading what this event holds, or put it under approval. Do not retry; tell the person.")

func (s *Service) subscribe(ctx context.Context, access *grant.Access, request Request, w subscriptionRequest, terms *eventstore.Terms) (*eventstore.Subscription, error) {
	if !s.policy.General().Permits(w.event.Operation()) {
		return nil, errWithheld
	}
	lifetime, err := request.lifetime()
	if err != nil {
		return nil, err
	}
	target := eventstore.Target{URL: w.url, Secret: strings.TrimSpace(request.Delivery.Secret)}
	if err := webhook.CheckSecret(target.Secret); err != nil {
		return nil, invalid("delivery.secret: %v.", err)
	}
	if !access.Scopes.Has(w.event.Scope) {
		return nil, refuse(Forbidden, Detail{}, "%s needs the scope %s, which this connection lacks.", w.event.Name, w.event.Scope)
	}

	coline := s.coline.As(access.PersonID, access)
	workspace, err := findWorkspace(ctx, coline, w.arguments.Workspace)
	if err != nil {
		return nil, err
	}
	terms.WorkspaceID, terms.WorkspaceSlug = workspace.ID, workspace.Slug
	if permitted, err := s.permits(ctx, access, w.event, workspace.ID); !permitted {
		return nil, cmp.Or(err, errWithheld)
	}
	source, err := w.event.Check(ctx, coline.With(s.availability.Hook()), workspace.ID, w.arguments.Filter())
	if err != nil {
		return nil, w.explainCheck(err)
	}
	id := w.subscriptionID(access, workspace.ID)
	terms.Filter, terms.Source = w.arguments.Filter(), string(source)
	if err := s.verify(ctx, id, *terms, target); err != nil {
		return nil, err
	}
	if err := s.save(ctx, id, *terms, target, lifetime); err != nil {
		return nil, err
	}
	s.watches.Poke()
	return s.awaitFirstTurn(ctx, id)
}

var errNotYourWorkspace = refuse(Forbidden, Detail{}, "workspace: this person is not a member of it. Pass a slug from list_workspaces.")

// findWorkspace gives the id, which subscriptions go by because a slug can change.
func findWorkspace(ctx context.Context, coline *upstream.Session, typed string) (upstream.Workspace, error) {
	slug, err := toolkit.WorkspaceSlug(ctx, coline, typed)
	if failure, ok := errors.AsType[*toolkit.Failure](err); ok {
		err = refuse(Forbidden, Detail{}, "%s", failure.Message)
	}
	if err != nil {
		return upstream.Workspace{}, err
	}
	workspace, found, err := coline.Workspaces().Find(ctx, func(w upstream.Workspace) bool { return w.Slug == slug || w.ID == slug })
	if found {
		return workspace, nil
	}
	return workspace, cmp.Or(err, errNotYourWorkspace)
}

func (w subscriptionRequest) explainCheck(err error) error {
	failure, fromColine := errors.AsType[*upstream.Error](err)
	switch {
	case upstream.LeftWorkspace(err):
		return errNotYourWorkspace
	case watch.Hidden(err) && w.arguments.Filter() != "":
		return refuse(Forbidden, Detail{}, "%s: this person cannot see %s, or it does not exist. Use an id from a list result.", w.event.Filter, suggest.Quote(w.arguments.Filter()))
	case fromColine && failure.Fault == upstream.NotServed:
		return refuse(Unsupported, Detail{Feature: "event", Value: w.event.Name},
			"This Coline does not serve the route %s, which %s needs. Do not retry.", failure.Route.Name, w.event.Name)
	case watch.Hidden(err), upstream.HasStatus(err, http.StatusForbidden):
		return refuse(Forbidden, Detail{}, "%s", toolkit.Explain(err).Message)
	}
	return err
}

func (s *Service) save(ctx context.Context, id string, terms eventstore.Terms, target eventstore.Target, lifetime time.Duration) error {
	unlock, err := s.valkey.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer unlock()
	old, err := s.state.Subscription(ctx, id)
	if err != nil {
		return err
	}
	now := s.now()
	// Coline's times are in milliseconds, and one in this very millisecond may be later.
	terms.Since, terms.Expires = now.Add(-time.Millisecond), now.Add(lifetime).Truncate(time.Second)
	switch {
	case old == nil:
	case !now.Before(old.Expires):
		if err := s.end(ctx, "it expired", old); err != nil {
			return err
		}
	default:
		terms.Since = old.Since
		switch former, err := s.state.Target(old); {
		case err != nil: // its key is gone, and this refresh mends that
		case former.Secret == target.Secret:
			target = former
		default:
			target.Previous, target.PreviousUntil = former.Secret, now.Add(secretOverlap)
		}
	}
	if err := s.state.SetWorkspacePlace(ctx, terms); err != nil {
		return err
	}
	err = s.state.Save(ctx, id, terms, target, now)
	if errors.Is(err, eventstore.ErrTooMany) {
		return refuse(Exhausted, Detail{Limit: "subscriptions", Max: eventstore.MaxSubscriptions},
			"This person has %d subscriptions, which is the most. Unsubscribe from one first.", eventstore.MaxSubscriptions)
	}
	return err
}

// timeoutWithin shortens a wait so that it leaves a request half of its time.
func timeoutWithin(ctx context.Context, wait time.Duration) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return min(wait, time.Until(deadline)/2)
	}
	return wait
}

// awaitFirstTurn holds the answer until a change made right after it would be noticed.
func (s *Service) awaitFirstTurn(ctx context.Context, id string) (*eventstore.Subscription, error) {
	for giveUp := time.Now().Add(timeoutWithin(ctx, firstTurnTimeout)); ; time.Sleep(firstTurnPoll) {
		switch sub, err := s.state.Subscription(ctx, id); {
		case err != nil:
			return nil, err
		case sub == nil:
			return nil, refuse(Forbidden, Detail{}, "The subscription ended as it was being made.")
		case sub.Watched || time.Now().After(giveUp):
			return sub, nil
		}
	}
}

// Unsubscribe ends a subscription, if there is one.
func (s *Service) Unsubscribe(ctx context.Context, access *grant.Access, request Request) error {
	w, err := request.read()
	if err != nil {
		return err
	}
	subs, err := s.state.OfPerson(ctx, access.PersonID)
	subs = slices.DeleteFunc(subs, func(sub *eventstore.Subscription) bool { return sub.ID != w.subscriptionID(access, sub.WorkspaceID) })
	if len(subs) == 0 {
		return err
	}
	// Coline is asked only about a spelling that is not stored, so unsubscribing works while it is down.
	i := indexInWorkspace(subs, w.arguments.Workspace)
	if i < 0 {
		workspace, err := findWorkspace(ctx, s.coline.As(access.PersonID, access), w.arguments.Workspace)
		if _, foreign := errors.AsType[*Error](err); err != nil && !foreign {
			return err
		}
		if i = indexInWorkspace(subs, workspace.ID); i < 0 {
			return nil
		}
	}
	return s.end(ctx, "the client unsubscribed", subs[i])
}

func indexInWorkspace(subs []*eventstore.Subscription, slugOrID string) int {
	return slices.IndexFunc(subs, func(sub *eventstore.Subscription) bool {
		return sub.WorkspaceID == slugOrID || strings.EqualFold(sub.WorkspaceSlug, slugOrID)
	})
}
