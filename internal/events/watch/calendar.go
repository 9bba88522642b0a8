package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	day = 24 * time.Hour
	// Each visit reads the near range: 93 days, the most that Coline is known to serve at once. The far
	// range follows it and takes three reads, so it is read farSlowdown times less often.
	daysBack, daysAhead, farDays = 2, 91, 3 * 93
	farSlowdown                  = 10
	// farTimeout is how long the watch's other sources wait for the far range.
	farTimeout = 10 * time.Second
	// An event is remembered this long after it has left the ranges, in case it is moved back in.
	memory = 30 * day
)

var calendar = family{
	holds: upstream.KindEvent, needsBaseline: true, check: checkCalendar, read: remembering((*visit).readCalendar),
	recheck: func(ctx context.Context, coline *upstream.Session, workspace, _, eventID string) error {
		_, err := coline.Event(ctx, workspace, eventID)
		return err
	},
}

type calendarState struct {
	Events map[string]seenEvent `json:"events,omitempty"`
	// End is that of the furthest range that has been read in full. It is zero before the first visit.
	End time.Time `json:"end,omitzero"`
	// FarRead is when the far range was last asked for, and FarFailed means that Coline did not list it.
	FarRead   time.Time `json:"far_read,omitzero"`
	FarFailed bool      `json:"far_failed,omitzero"`
	Changes   int       `json:"changes,omitzero"`
}

type seenEvent struct {
	Hashes  FieldHashes `json:"print"`
	Invited bool        `json:"invited,omitzero"`
	// Last is the start of its last listed occurrence, or its own start if no list holds it.
	Last time.Time `json:"last"`
	// Outside means that the near range lacks it, and Far that the far one has it, or may after an own write.
	Outside bool `json:"outside,omitzero"`
	Far     bool `json:"far,omitzero"`
	// Series is set for one in the near range.
	Series series `json:"series,omitzero"`
}

// eventHashes is the same for a series and for each of its regular occurrences.
func eventHashes(event *upstream.EventBasics) FieldHashes {
	times := fmt.Sprint(event.StartsAt.Unix(), event.EndsAt.Unix(), event.IsAllDay)
	if rule := event.Recurrence; rule.Repeats() {
		zone, _ := when.StoredZone(event.TimeZone)
		start, length := event.StartsAt.In(zone), event.EndsAt.Sub(event.StartsAt)
		if event.IsAllDay {
			length = length.Round(day) // the clocks may change during one occurrence
		}
		layout := "15:04"
		if len(rule.ByDay) == 0 {
			layout += map[string]string{"weekly": " Mon", "monthly": " 2", "yearly": " Jan 2"}[rule.Frequency]
		}
		times = fmt.Sprint(start.Format(layout), length, event.IsAllDay, zone, rule.Frequency, max(rule.Interval, 1),
			slices.Sorted(slices.Values(rule.ByDay)), rule.Count, moment(rule.Until).Unix())
	}
	return FieldHashes{"title": hash(event.Title), "status": hash(event.Status), "time": hash(times)}
}

// summarize gives what there is to remember of each event in a list, and when each first occurs. For a
// series it goes by the commonest occurrence, so that an odd one passing through the range changes nothing.
func summarize(occurrences []upstream.Occurrence, before map[string]seenEvent) (events map[string]seenEvent, first map[string]time.Time) {
	events, first = map[string]seenEvent{}, map[string]time.Time{}
	votes, most := map[[4]string]int{}, map[string]int{}
	for i := range occurrences {
		o := &occurrences[i]
		event, hashes := events[o.ID], eventHashes(&o.EventBasics)
		if event.Hashes == nil || o.StartsAt.Before(first[o.ID]) {
			first[o.ID] = o.StartsAt
		}
		vote := [4]string{o.ID, hashes["title"], hashes["status"], hashes["time"]}
		votes[vote]++
		if count := votes[vote]; count > most[o.ID] || count == most[o.ID] && maps.Equal(hashes, before[o.ID].Hashes) {
			most[o.ID], event.Hashes = count, hashes
		}
		event.Invited, event.Last = event.Invited || o.MyResponse != "", when.Latest(event.Last, o.StartsAt)
		events[o.ID] = event
	}
	return events, first
}

func checkCalendar(ctx context.Context, coline *upstream.Session, workspace, _ string) (Source, error) {
	now := time.Now()
	_, err := coline.Occurrences(ctx, workspace, now, now.Add(time.Minute))
	return "", err
}

func (v *visit) readCalendar(ctx context.Context, state *calendarState) error {
	if state.Events == nil {
		state.Events = map[string]seenEvent{}
	}
	today := v.Now.Truncate(day)
	start, end := today.Add(-daysBack*day), today.Add(daysAhead*day)
	occurrences, err := v.Coline.Occurrences(ctx, v.Workspace.ID, start, end)
	if err != nil {
		return err
	}
	v.Started = true
	own, err := v.ownWrites(ctx)
	if err != nil {
		return err
	}
	near, first := summarize(occurrences, state.Events)
	addSeries(near, occurrences, end)
	maps.DeleteFunc(state.Events, func(id string, seen seenEvent) bool {
		return near[id].Hashes == nil && seen.Last.Before(start.Add(-memory))
	})
	wasNear := func(seen seenEvent) bool { return !seen.Outside && !seen.Last.Before(start) }
	if err := v.compareEvents(ctx, state, near, first, own, wasNear); err != nil {
		return err
	}
	state.End = when.Latest(state.End, end)

	// The note of an own write is spent by this visit, which must therefore see what the write did.
	unseenWrite := func(id string) bool {
		writes, seen := own[id], state.Events[id].Hashes
		return len(writes) > 0 && near[id].Hashes == nil && !v.wanted[id] &&
			(seen != nil || writes.creation() != nil) && !maps.Equal(seen, writes[len(writes)-1].After)
	}
	for id := range own {
		if unseenWrite(id) {
			v.Unread = append(v.Unread, id)
		}
	}
	// These come after the list, since most that hints name are other people's private events.
	err = v.lookUp(func(id string) bool { return state.Events[id].Hashes != nil && !unseenWrite(id) }, func(id string) error {
		return v.examineEvent(ctx, state, id, near[id], own[id])
	})
	if err == nil && (v.Baseline || v.Now.Sub(state.FarRead) >= farSlowdown*v.Interval) {
		err = v.readFar(ctx, state, end, near)
	} else {
		for id := range v.Failing { // a retry in the far range stands until that is next read
			v.wanted[id] = v.wanted[id] || near[id].Hashes == nil
		}
	}
	v.Cut, v.Finished = state.FarFailed, err == nil
	return err
}

// readFar compares the events from start on that the near range lacks.
func (v *visit) readFar(ctx context.Context, state *calendarState, start time.Time, near map[string]seenEvent) error {
	end := start.Add(farDays * day)
	limited, cancel := context.WithTimeout(ctx, farTimeout)
	defer cancel()
	occurrences, err := v.Coline.Occurrences(limited, v.Workspace.ID, start, end)
	if failedAtColine(err) {
		state.FarRead, state.FarFailed = v.Now, true // the near range goes on without it
		return nil
	}
	if err != nil {
		return err
	}
	own, err := v.ownWrites(ctx)
	if err != nil {
		return err
	}
	far, first := summarize(slices.DeleteFunc(occurrences, func(o upstream.Occurrence) bool { return near[o.ID].Hashes != nil }), state.Events)
	for id, event := range far {
		event.Outside, event.Far = true, true
		far[id] = event
	}
	if !state.End.After(start) {
		maps.Copy(state.Events, far) // at its first reading, whatever differs may have done so for months
	}
	if err := v.compareEvents(ctx, state, far, first, own, func(seen seenEvent) bool { return seen.Far }); err != nil {
		return err
	}
	state.End, state.FarRead, state.FarFailed = end, v.Now, false
	return nil
}

// failedAtColine is false for a read that only lacked a budget or a token, or that the gateway broke off to stop.
func failedAtColine(err error) bool {
	failure, ok := errors.AsType[*upstream.Error](err)
	return ok && failure.Fault != upstream.NoCredential && failure.Fault != upstream.Cancelled && failure.Status != http.StatusTooManyRequests
}

// compareEvents examines the events of a range that may have changed, and those that have left it.
func (v *visit) compareEvents(
	ctx context.Context, state *calendarState, listed map[string]seenEvent, first map[string]time.Time, own map[string]ownWrites, wasListed func(seenEvent) bool,
) error {
	var suspects []string
	for id, current := range listed {
		seen, known := state.Events[id]
		changed, _ := v.changesTo(seen, current, own[id])
		// An event that the ranges have only now reached was there all along.
		if !known && first[id].Before(state.End) || known && (len(changed) > 0 || current.Invited && !seen.Invited) {
			suspects = append(suspects, id)
		} else {
			state.Events[id] = current
		}
	}
	for id, seen := range state.Events {
		if _, present := listed[id]; !present && wasListed(seen) {
			suspects = append(suspects, id) // moved out of the range, deleted, or no longer visible
		}
	}
	suspects = slices.DeleteFunc(suspects, func(id string) bool { return v.wanted[id] }) // an own write explains one reading only
	slices.Sort(suspects)
	for _, id := range suspects {
		if _, err := v.readItem(id, func(id string) error { return v.examineEvent(ctx, state, id, listed[id], own[id]) }); err != nil {
			return err
		}
	}
	return nil
}

// examineEvent reads an event that may have changed. current is zero if the list lacks it.
func (v *visit) examineEvent(ctx context.Context, state *calendarState, id string, current seenEvent, own ownWrites) error {
	event, err := v.Coline.Event(ctx, v.Workspace.ID, id)
	if Hidden(err) {
		v.Lost = v.Lost || current.Hashes == nil && state.Events[id].Last.After(v.Now)
		delete(state.Events, id)
		if current.Hashes != nil {
			state.Events[id] = current // or it would be read again at every visit
		}
		return nil
	}
	if err != nil {
		return err
	}
	var made time.Time
	seen, known := state.Events[id]
	if current.Hashes == nil {
		if !known && v.hintOn(id).Created {
			made = v.hintOn(id).At // no list has held it, so only its hint tells how old it is
		}
		current = seenEvent{
			Hashes: eventHashes(&event.EventBasics), Invited: event.MyAttendance.Response != "", Last: when.Latest(event.StartsAt, v.Now), Outside: true, Far: len(own) > 0,
		}
	}
	report := func(definition *Definition, changed []string, starts ...int64) {
		state.Changes++
		v.Changes = append(v.Changes, Change{
			Event: definition, Key: fmt.Sprint(id, state.Changes, current.Hashes), Item: id, At: made, SinceLastVisit: made.IsZero(), Data: v.describeEvent(&event, changed, starts),
		})
	}
	me := v.Coline.PersonID()
	switch {
	case !known && own.creation() != nil:
		seen.Hashes = own.creation()
	case !known && current.Outside && !current.Far && !v.hintOn(id).Created: // a change to one that no list has held
	case !known && (event.CreatorID == me || event.CreatorID == "" && event.OrganizerID == me):
	case !known && (len(own) == 0 || event.OrganizerID != me), known && !seen.Invited && event.MyAttendance.Response == upstream.Unanswered:
		report(EventCreated, nil)
	}
	if changed, starts := v.changesTo(seen, current, own); len(changed) > 0 {
		report(EventUpdated, changed, starts...)
	}
	state.Events[id] = current
	return nil
}

func (v *visit) describeEvent(event *upstream.Event, changed []string, starts []int64) eventPayload {
	zone, _ := when.StoredZone(event.TimeZone)
	payload := eventPayload{
		Workspace: v.Workspace.Slug, EventID: event.ID, Title: short(event.Title),
		StartsAt: when.Format(event.StartsAt.In(zone)), EndsAt: when.Format(event.EndsAt.In(zone)), TimeZone: short(event.TimeZone),
		AllDay: event.IsAllDay, Repeats: event.Recurrence.Repeats(), Status: short(event.Status), Location: short(event.Location),
		MyResponse: short(event.MyAttendance.Response), Changed: changed, URL: v.Coline.Link(upstream.EventLink, v.Workspace.Slug, event.ID),
	}
	for _, start := range starts[:min(len(starts), maxItems)] {
		payload.Occurrences = append(payload.Occurrences, when.Format(time.Unix(start, 0).In(zone)))
	}
	if event.IsAllDay {
		payload.StartsAt, payload.EndsAt = when.FormatDays(when.StoredDays(event.StartsAt, event.EndsAt, zone))
	}
	if i := slices.IndexFunc(event.Attendees, event.IsOrganizer); i >= 0 {
		payload.Organizer = short(event.Attendees[i].Email())
	}
	return payload
}
