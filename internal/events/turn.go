package events

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// clockSlack allows for Coline's clock being a little behind the gateway's.
	clockSlack = 5 * time.Second
	// A write whose outcome is still unknown after writePatience has long been made or lost.
	writePatience = 10 * time.Minute
	// maxUnplaced triggers wait for a budget. More would leave none for reading their conversations.
	maxUnplaced = 20
)

// turn is one replica's work on one watch: it visits each source that is due, as far as the budget goes.
type turn struct {
	*Service
	*plan
	access    *grant.Access
	workspace upstream.Workspace
}

// takeTurn returns when the watch is next due.
func (s *Service) takeTurn(ctx context.Context, id string) (time.Time, error) {
	w, err := s.state.Watch(ctx, id)
	if err != nil {
		return time.Time{}, err
	}
	t := turn{Service: s}
	if w.Subscriptions, t.access, err = s.keepStanding(ctx, w.Subscriptions); err != nil {
		return time.Time{}, err
	}
	if t.access == nil {
		return time.Time{}, s.state.Forget(ctx, id)
	}
	newest := w.Subscriptions[len(w.Subscriptions)-1]
	t.workspace = upstream.Workspace{ID: newest.WorkspaceID, Slug: newest.WorkspaceSlug}
	t.plan = newPlan(w, time.Duration(s.settings.PollInterval), s.now())

	switch err := t.run(ctx); {
	case upstream.LeftWorkspace(err):
		return time.Time{}, s.endForDeparture(ctx, id, t.began)
	case errors.Is(err, upstream.ErrSignedOut), errors.Is(err, eventstore.ErrOvertaken):
		return s.now(), nil // another grant may still stand
	case err != nil:
		return time.Time{}, err
	}
	return t.nextTurn(), nil
}

func (t *turn) run(ctx context.Context) error {
	if err := t.placeTriggers(ctx); err != nil {
		return err
	}
	if err := t.state.Advance(ctx, t.Watch, t.tidy()); err != nil {
		return err
	}
	if err := t.measureQueues(ctx); err != nil {
		return err
	}
	for {
		source, urgent := t.pick()
		if source == "" {
			return t.finish(ctx)
		}
		if err := t.visit(ctx, source, urgent); err != nil {
			return err
		}
	}
}

// endsTurn reports whether a read's error concerns more than its source.
func endsTurn(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() != nil || upstream.LeftWorkspace(err) || errors.Is(err, upstream.ErrSignedOut)
}

// placeTriggers finds the conversations of messages that Coline announced by id alone.
func (t *turn) placeTriggers(ctx context.Context) error {
	if !slices.ContainsFunc(t.Subscriptions, func(sub *eventstore.Subscription) bool { return watch.Named(sub.Event).IsAboutMessages() }) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	waiting := 0
	for id, trigger := range t.Triggers {
		if trigger.Source != watch.Channels {
			continue
		}
		source, err := watch.Place(limited, t.reader(ctx, t.access, t.ID, true), t.workspace.ID, trigger.Item)
		if endsTurn(ctx, err) {
			return err
		}
		switch { // any other is left to polling
		case err == nil:
			t.Triggers[id] = watch.Trigger{Source: source, Item: trigger.Item}
		case !t.postponement(ctx, t.ID, err).IsZero() && waiting < maxUnplaced:
			waiting++
			delete(t.Triggers, id) // it stays stored, for a later turn
		}
	}
	return nil
}

func (t *turn) visit(ctx context.Context, source watch.Source, urgent bool) error {
	progress, subs := t.Plan[source], t.wanting(source)
	seen, err := t.state.Seen(ctx, t.ID, source)
	if err != nil {
		return err
	}
	v := watch.Visit{
		Coline: t.reader(ctx, t.access, t.ID, urgent), Workspace: t.workspace, Source: source, From: subs[0].Since, Now: t.began, Seen: seen,
		Announced: map[string]time.Time{}, SetAside: progress.SetAside,
		Interval: t.interval, Baseline: t.awaitsBaseline(source), Urgent: urgent, SpareReads: t.spareReads(),
		Notes: func(ctx context.Context) ([]watch.Note, error) { return t.notesOn(ctx, source) },
	}
	if source != source.Root() && progress.From.After(v.From) {
		v.From = progress.From
	}
	for _, id := range t.triggered[source] {
		trigger := t.Triggers[id]
		v.Items, v.Announced[trigger.Item] = append(v.Items, trigger.Item), trigger.At
	}
	limited, cancel := context.WithTimeout(ctx, readTimeout)
	readErr := v.Run(limited)
	cancel()
	if endsTurn(ctx, readErr) {
		return readErr
	}

	// Once its events are queued the watch must advance, or they would be found again.
	ctx = context.WithoutCancel(ctx)
	if err := t.report(ctx, &v, subs, progress.Covers); err != nil {
		return err
	}
	advance := eventstore.Advance{Sources: []watch.Source{source}}
	if !bytes.Equal(v.Seen, seen) {
		advance.Seen = map[watch.Source][]byte{source: v.Seen}
	}
	t.visited[source], progress.SetAside = true, v.SetAside
	t.spendTriggers(source, v.Items, &advance)
	switch until := t.postponement(ctx, t.ID, readErr); {
	case !until.IsZero() && urgent:
		t.urgentBlocked, t.visited[source] = until, false
	case !until.IsZero():
		t.routineBlocked, t.visited[source] = until, false
	case errors.Is(readErr, watch.ErrUnfinished):
	case readErr == nil:
		t.recordReading(&v, subs, &advance)
	case watch.Hidden(readErr):
		t.recordHidden(source, &advance)
	default:
		if progress.Fault == "" {
			t.log.Warn("a watch cannot read from Coline", zap.String("watch", t.ID), zap.String("source", string(source)), zap.Error(readErr))
		}
		progress.Visited, progress.Fault = t.began, faultOf(readErr)
	}
	return t.state.Advance(ctx, t.Watch, advance)
}

// spareReads is each source's part of the routine budget that one read of them all leaves. App webhooks
// name what those reads would find, and need the budget to look it up.
func (t *turn) spareReads() int {
	if t.settings.AppWebhookSecret != "" {
		return 0
	}
	perRound := int(float64(eventstore.Share(t.settings.BackgroundReads)) * min(t.interval.Minutes(), 1))
	return max(perRound/len(t.Plan)-1, 0)
}

func faultOf(err error) string {
	if failure, ok := errors.AsType[*upstream.Error](err); ok {
		return failure.Route.Name + ": " + string(failure.Fault)
	}
	return "a fault in the gateway"
}

// notesOn counts a write as applied only if it was before the turn began, and so before Coline was read.
func (t *turn) notesOn(ctx context.Context, source watch.Source) (notes []watch.Note, err error) {
	current, err := t.state.Notes(ctx, t.ID)
	for id, note := range current {
		if note.Source == source {
			note.Applied = t.Notes[id].Applied
			notes = append(notes, note)
		}
	}
	return notes, err
}

// report queues a visit's changes for the subscriptions that were there when each happened. covered is
// the serial of the newest one that was there at the source's last reading.
func (t *turn) report(ctx context.Context, v *watch.Visit, subs []*eventstore.Subscription, covered int64) error {
	slices.SortStableFunc(v.Changes, func(a, b watch.Change) int { return a.At.Compare(b.At) })
	for _, sub := range subs {
		var changes []watch.Change
		for _, change := range v.Changes {
			wanted := change.Event.Name == sub.Event && (sub.Filter == "" || sub.Filter == change.Filter)
			if wanted && (change.At.After(sub.Since) || change.Compared && sub.Serial <= covered) {
				changes = append(changes, change)
			}
		}
		if len(changes) > 0 {
			if err := t.enqueue(ctx, sub, v.Source, changes); err != nil {
				return err
			}
		}
	}
	if len(v.Changes) == 0 {
		return nil
	}
	return t.measureQueues(ctx)
}

func (t *turn) finish(ctx context.Context) error {
	for _, sub := range t.Subscriptions {
		if degraded := t.degradation(sub); !sub.Watched || degraded != sub.Degraded {
			if err := t.state.MarkWatched(ctx, sub.ID, degraded); err != nil {
				return err
			}
		}
		if err := t.state.Reseal(ctx, sub); err != nil {
			t.log.Error("a subscription was not resealed; is its key in previous_secret_keys?", logField(sub), zap.Error(err))
		}
	}
	return nil
}
