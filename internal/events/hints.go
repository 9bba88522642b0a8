package events

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/text/when"
)

// maxItemHints is how many new items of one list are named. For more, reading the list is cheaper.
const maxItemHints = 20

// announce takes a hint from outside: a write or a webhook, which may not say where its item is.
func (s *Service) announce(ctx context.Context, workspaceID string, hint watch.Hint) error {
	if hint.Source.IsDirectory() {
		place, err := s.state.Place(ctx, cmp.Or(hint.Thread, hint.Item))
		if err != nil {
			return err
		}
		if place.WorkspaceID == workspaceID {
			hint.Source = cmp.Or(place.Source, hint.Source)
		}
	}
	return s.publish(ctx, workspaceID, "", []watch.Hint{hint})
}

// publish is the one path of all hints. It gives those of one source to the watches that they concern, but
// for one that has read their items already.
func (s *Service) publish(ctx context.Context, workspaceID, readerID string, hints []watch.Hint) error {
	if len(hints) == 0 {
		return nil
	}
	now := s.now()
	audience, existed, err := s.state.Audience(ctx, workspaceID, hints[0].Source, now, schedule.NewSourceFor(time.Duration(s.settings.PollInterval)))
	if err != nil || existed.IsZero() {
		return err
	}
	defer s.watches.Poke()
	for _, hint := range hints {
		hint.Queued, hint.Existed = now, existed
		recipients := audience.Recipients(hint, func(personID string) string { return eventstore.WatchID(personID, workspaceID) })
		if hint.Thread == "" { // a reply is sent only once a hint names it
			recipients = slices.DeleteFunc(recipients, func(id string) bool { return id == readerID })
		}
		if err := s.state.Hint(ctx, recipients, hint); err != nil {
			return err
		}
	}
	return nil
}

// shareSightings turns what a visit was the first to see into hints. Nothing in the source is news to this
// watch before from.
func (t *turn) shareSightings(ctx context.Context, source watch.Source, sightings []watch.Hint, from time.Time) error {
	if len(sightings) == 0 {
		return nil
	}
	fresh, first, err := t.state.ClaimSightings(ctx, t.ID, source, sightings, t.now())
	if err != nil || len(fresh) == 0 {
		return err
	}
	var hints, listed []watch.Hint
	missed := map[watch.ChangeKind]time.Time{}
	for _, sighting := range fresh {
		if sighting.IsStamp() {
			sighting.Queued = t.now()
			err = cmp.Or(err, t.state.Hint(ctx, []string{t.ID}, sighting))
			continue
		}
		// A sighting does not tell a new task from a changed one, so a webhook of either kind accounts for it.
		created, changed := watch.KindOfChange(source, t.Plan[source].Listing, true), watch.KindOfChange(source, t.Plan[source].Listing, false)
		if sighting.At.After(from) && t.shared.Webhooks[created].Lack(sighting.At) && t.shared.Webhooks[changed].Lack(sighting.At) {
			missed[changed] = sighting.At
		}
		switch {
		case sighting.Thread != "":
			hints = append(hints, sighting)
		case !first || source.HoldsMessages() || sighting.At.After(from): // every task is new to a board's first reader
			listed = append(listed, sighting)
		}
	}
	if len(listed) > maxItemHints {
		listed = []watch.Hint{mergeHints(listed)}
	}
	for kind, at := range missed {
		err = cmp.Or(err, t.state.NoteMissedWebhook(ctx, t.ID, kind, at))
	}
	if err := cmp.Or(err, t.publish(ctx, t.workspace.ID, t.ID, append(hints, listed...))); err != nil {
		return err
	}
	return t.confirmSightings(ctx, source, slices.DeleteFunc(fresh, watch.Hint.IsStamp))
}

func (t *turn) confirmSightings(ctx context.Context, source watch.Source, sightings []watch.Hint) error {
	if len(sightings) == 0 {
		return nil
	}
	return t.state.ConfirmSightings(ctx, eventstore.Place{WorkspaceID: t.workspace.ID, Source: source}, sightings, t.now())
}

// mergeHints returns one that has everyone read the list whom any of them concerns.
func mergeHints(hints []watch.Hint) watch.Hint {
	merged := watch.Hint{Source: hints[0].Source, People: []string{}}
	for _, hint := range hints {
		merged.People, merged.Created = append(merged.People, hint.People...), merged.Created || hint.Created
		merged.At = when.Latest(merged.At, hint.At)
	}
	slices.Sort(merged.People)
	merged.People = slices.Compact(merged.People)
	return merged
}
