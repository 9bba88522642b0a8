package watch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/when"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	day = 24 * time.Hour
	// The watched range is 93 days, the most that Coline is known to serve at once.
	daysBack, daysAhead = 2, 91
	// An event is remembered this long after it has left the range, in case it is moved back in.
	memory = 30 * day
)

type calendarState struct {
	Events map[string]seenEvent `json:"events,omitempty"`
	// End is that of the range last read in full. It is zero before the first visit.
	End     time.Time `json:"end,omitzero"`
	Changes int       `json:"changes,omitzero"`
}

type seenEvent struct {
	Print   Print `json:"print"`
	Invited bool  `json:"invited,omitzero"`
	// Last is the start of its last occurrence in the range, or its own start once it is Outside.
	Last    time.Time `json:"last"`
	Outside bool      `json:"outside,omitzero"`
}

// eventPrint is the same for a series and for each of its regular occurrences.
func eventPrint(event *upstream.EventBasics) Print {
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
	return Print{"title": hash(event.Title), "status": hash(event.Status), "time": hash(times)}
}

// summarize gives what there is to remember of each event in a list, and when each first occurs. For a
// series it goes by the commonest occurrence, so that an odd one passing through the range changes nothing.
func summarize(occurrences []upstream.Occurrence, before map[string]seenEvent) (events map[string]seenEvent, first map[string]time.Time) {
	events, first = map[string]seenEvent{}, map[string]time.Time{}
	votes, most := map[[4]string]int{}, map[string]int{}
	for i := range occurrences {
		o := &occurrences[i]
		event, hashes := events[o.ID], eventPrint(&o.EventBasics)
		if event.Print == nil || o.StartsAt.Before(first[o.ID]) {
			first[o.ID] = o.StartsAt
		}
		vote := [4]string{o.ID, hashes["title"], hashes["status"], hashes["time"]}
		votes[vote]++
		if count := votes[vote]; count > most[o.ID] || count == most[o.ID] && maps.Equal(hashes, before[o.ID].Print) {
			most[o.ID], event.Print = count, hashes
		}
		event.Invited, event.Last = event.Invited || o.MyResponse != "", later(event.Last, o.StartsAt)
		events[o.ID] = event
	}
	return events, first
}

func (v *Visit) readCalendar(ctx context.Context, state *calendarState) error {
	today := v.Now.Truncate(day)
	start, end := today.Add(-daysBack*day), today.Add(daysAhead*day)
	occurrences, err := v.Coline.Occurrences(ctx, v.Workspace.ID, start, end)
	if err != nil {
		return err
	}
	listed, first := summarize(occurrences, state.Events)
	if state.Events == nil {
		state.Events = map[string]seenEvent{}
	}
	own, err := v.ownWrites(ctx)
	if err != nil {
		return err
	}

	var suspects []string
	for id, current := range listed {
		seen, known := state.Events[id]
		// An event that the range has only now reached was there all along.
		if !known && first[id].Before(state.End) || known && (len(own[id].byOthers(seen.Print, current.Print)) > 0 || current.Invited && !seen.Invited) {
			suspects = append(suspects, id)
		} else {
			state.Events[id] = current
		}
	}
	for id, seen := range state.Events {
		switch _, present := listed[id]; {
		case present:
		case seen.Last.Before(start.Add(-memory)):
			delete(state.Events, id)
		case !seen.Outside && !seen.Last.Before(start):
			suspects = append(suspects, id) // moved out of the range, deleted, or no longer visible
		}
	}
	examine := func(id string) error { return v.examineEvent(ctx, state, id, listed[id], own[id]) }
	slices.Sort(suspects)
	for _, id := range suspects {
		if _, err := v.readItem(id, examine); err != nil {
			return err
		}
	}
	state.End = end
	// These come last, since most are other people's private events.
	return v.lookUp(maxLookups, func(id string) bool { return state.Events[id].Print != nil }, examine)
}

// examineEvent reads an event that may have changed. current is zero if the list lacks it.
func (v *Visit) examineEvent(ctx context.Context, state *calendarState, id string, current seenEvent, own ownWrites) error {
	event, err := v.Coline.Event(ctx, v.Workspace.ID, id)
	if Hidden(err) {
		delete(state.Events, id)
		if current.Print != nil {
			state.Events[id] = current // or it would be read again at every visit
		}
		return nil
	}
	if err != nil {
		return err
	}
	var made time.Time
	seen, known := state.Events[id]
	if current.Print == nil {
		if !known {
			made = v.Announced[id] // no list has held it, so only its webhook tells how old it is
		}
		current = seenEvent{Print: eventPrint(&event.EventBasics), Invited: event.MyAttendance.Response != "", Last: later(event.StartsAt, v.Now), Outside: true}
	}
	report := func(definition *Definition, changed []string) {
		state.Changes++
		v.Changes = append(v.Changes, Change{
			Event: definition, Key: fmt.Sprint(id, state.Changes, current.Print), Item: id, At: made, Compared: made.IsZero(), Data: v.eventPayload(&event, changed),
		})
	}
	me := v.Coline.PersonID()
	switch {
	case !known && own.creation() != nil:
		seen.Print = own.creation()
	case !known && (event.CreatorID == me || event.CreatorID == "" && event.OrganizerID == me):
	case !known && (len(own) == 0 || event.OrganizerID != me), known && !seen.Invited && event.MyAttendance.Response == upstream.Unanswered:
		report(EventCreated, nil)
	}
	if changed := own.byOthers(seen.Print, current.Print); len(changed) > 0 {
		report(EventUpdated, changed)
	}
	state.Events[id] = current
	return nil
}

func (v *Visit) eventPayload(event *upstream.Event, changed []string) Event {
	zone, _ := when.StoredZone(event.TimeZone)
	payload := Event{
		Workspace: v.Workspace.Slug, EventID: event.ID, Title: short(event.Title),
		StartsAt: when.Format(event.StartsAt.In(zone)), EndsAt: when.Format(event.EndsAt.In(zone)), TimeZone: short(event.TimeZone),
		AllDay: event.IsAllDay, Repeats: event.Recurrence.Repeats(), Status: short(event.Status), Location: short(event.Location),
		MyResponse: short(event.MyAttendance.Response), Changed: changed, URL: v.Coline.Link(upstream.EventLink, v.Workspace.Slug, event.ID),
	}
	if i := slices.IndexFunc(event.Attendees, event.IsOrganizer); i >= 0 {
		payload.Organizer = short(event.Attendees[i].Email())
	}
	return payload
}
