package tools

import (
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxClashesShown = 10
	// seriesDaysChecked is the most that one request covers once every time zone is allowed for.
	seriesDaysChecked = 90
)

// noteBusyAttendees goes by Coline's reply, which also knows of events that the person cannot see.
func (r *eventResult) noteBusyAttendees(call *toolkit.Call, event upstream.Event) {
	busy := where(event.Attendees, func(a upstream.Attendee) bool { return a.IsBusy() && a.UserID != call.Coline.PersonID() })
	if r.BusyAttendees = convert(busy, attendeeKey); len(busy) > 0 {
		r.Note.Add("Coline shows those in busy_attendees as busy then. Tell the person.")
	}
}

// noteClashes looks for the person's other events at the times of one that has been saved, so nothing here may fail the call.
func (r *eventResult) noteClashes(ctx context.Context, call *toolkit.Call, workspace string, event upstream.Event) {
	if !call.Scopes.Has(scope.CalendarRead) {
		r.Note.Add("Clashes were not looked for: this connection cannot read the calendar.")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*elsewhereTimeout)
	defer cancel()
	times := timesOf(&event.EventBasics)
	within := spanOf(&event.EventBasics, times.zone)
	if event.Recurrence.Repeats() {
		within.start = when.Latest(within.start, time.Now())
	}
	if limit := within.start.AddDate(0, 0, seriesDaysChecked); event.Recurrence.Repeats() || within.end.After(limit) {
		within.end = limit
		r.Note.Add("Clashes were looked for up to %s.", limit.Format(time.DateOnly))
	}
	found, err := readSchedule(ctx, call, workspace, eventRange{start: within.start.In(times.zone), end: within.end.In(times.zone), zone: times.zone})
	if err != nil {
		r.Note.Add("The event is saved, but clashes could not be looked for, because the calendar could not be read. Do not repeat the call.")
		r.Note.LeftOut("Clashes", err)
		return
	}
	clashes := found.clashesWith(&event.EventBasics, workspace, times.zone)
	r.Clashes = convert(clashes[:min(len(clashes), maxClashesShown)], func(o upstream.Occurrence) eventElsewhere { return occurrenceRow(call, &o, workspace, times.zone) })
	if len(clashes) > 0 {
		r.Note.Add("The event is saved, but overlaps the person's own events (%d; clashes has the first). Tell them; find_time gives free times.", len(clashes))
	}
	if !found.gaps.Complete {
		r.Note.Add("There may be clashes in a workspace whose calendar could not be read; list_events names it.")
	}
}

// clashesWith takes the later occurrences of a series from Coline's own list.
func (s schedule) clashesWith(first *upstream.EventBasics, workspace string, zone *time.Location) []upstream.Occurrence {
	listed := slices.ContainsFunc(s.mine, func(o upstream.Occurrence) bool { return o.ID == first.ID })
	isSame := func(o upstream.Occurrence) bool {
		// Coline may give the occurrences of a series ids of their own.
		return o.ID == first.ID || first.Recurrence.Repeats() && o.Workspace == workspace && o.Title == first.Title &&
			o.Recurrence.Frequency == first.Recurrence.Frequency && !listed
	}
	taken := convert(where(s.mine, isSame), func(o upstream.Occurrence) span { return spanOf(&o.EventBasics, zone) })
	taken = append(taken, spanOf(first, zone))
	return where(s.mine, func(o upstream.Occurrence) bool {
		return o.TakesTime() && !isSame(o) && slices.ContainsFunc(taken, spanOf(&o.EventBasics, zone).overlaps)
	})
}
