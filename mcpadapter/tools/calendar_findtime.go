package tools

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// slotStep is what a slot's start is rounded up to, where it still fits.
const slotStep = 15 * time.Minute

type findTimeInput struct {
	toolkit.InWorkspace
	DurationMinutes int      `json:"duration_minutes" min:"1" max:"1440"`
	Start           string   `json:"start" jsonschema:"ISO 8601 date or time."`
	End             string   `json:"end" jsonschema:"A date includes that day."`
	TimeZone        string   `json:"time_zone" jsonschema:"IANA name."`
	Attendees       []string `json:"attendees,omitzero" jsonschema:"Teammates' emails."`
	DayStart        string   `json:"day_start,omitzero" jsonschema:"Default 09:00."`
	DayEnd          string   `json:"day_end,omitzero" jsonschema:"Default 17:00."`
	Weekends        bool     `json:"weekends,omitzero"`
	Limit           int      `json:"limit,omitzero" min:"1" max:"50" jsonschema:"Default 5."`
}

type freeSlots struct {
	Slots     []freeSlot   `json:"slots"`
	TimeZone  string       `json:"time_zone"`
	Complete  bool         `json:"complete" jsonschema:"False if there may be more slots, or a calendar could not be read: see next_start and note."`
	NextStart string       `json:"next_start,omitzero" jsonschema:"Pass it as start for later slots."`
	Note      toolkit.Note `json:"note,omitzero"`
	URL       string       `json:"url"`
}

type freeSlot struct {
	Start     string `json:"start"`
	End       string `json:"end"`
	FreeUntil string `json:"free_until" jsonschema:"Any time from start to this is free too."`
}

var _ = define(toolkit.Spec{
	Name:        "find_time",
	Title:       "Find a time",
	Description: "The earliest free slots for the person and attendees, in working hours. Others' private events cannot be seen.",
	Does:        toolkit.Does(upstream.List, upstream.KindEvent),
	Listed:      toolkit.AtMCP,
	Calls:       2,
	MoreCalls:   "One for each other workspace. With attendees, one for each event of other people that could be in a slot's way.",
	Examples: []string{
		"find a time to meet", "when is everyone free", "check a colleague's availability", "find a free slot next week",
		"when can we both do 30 minutes", "suggest meeting times that work for all", "is a teammate available tomorrow",
		"look for an open hour in our calendars", "what is the earliest gap for a call", "free busy lookup", "when could I fit in a sync",
		"when can we get together", "a time that suits everybody",
	},
}, func(ctx context.Context, call *toolkit.Call, in findTimeInput) (freeSlots, error) {
	hasAllReads := call.ReadsLeft() >= toolkit.MaxReads-1 // one may have gone to the workspace's name
	within, err := parseEventRange(in.Start, in.End, in.TimeZone)
	if err != nil {
		return freeSlots{}, err
	}
	search := slotSearch{zone: within.zone, length: time.Duration(in.DurationMinutes) * time.Minute, limit: cmp.Or(in.Limit, 5)}
	if search.free, err = in.workingHours(within, search.length, time.Now()); err != nil {
		return freeSlots{}, err
	}
	var found schedule
	err = fanout.All(
		func() (err error) {
			search.attendees, err = memberIDs(ctx, call, in.Workspace, "attendees", in.Attendees)
			return err
		},
		func() (err error) { found, err = readSchedule(ctx, call, in.Workspace, within); return err },
	)
	if err != nil {
		return freeSlots{}, err
	}
	search.attendees = slices.DeleteFunc(search.attendees, func(id string) bool { return id == call.Coline.PersonID() })
	result := freeSlots{TimeZone: within.zone.String(), Note: found.gaps.Note, URL: call.Coline.Link(upstream.WorkspaceLink, in.Workspace)}
	search.begin(found, &result.Note)
	if err := search.readAttendees(ctx, call, &result.Note); err != nil && len(search.unread) > 0 {
		if len(search.certain()) == 0 && !toolkit.OutOfReads(err) {
			return freeSlots{}, err
		}
		result.Note.Add("Later times were not checked. %s", toolkit.Explain(err).Message)
	}
	isStuck := len(search.unread) > 0 && len(search.certain()) == 0 && search.free[0].start.Equal(search.from)
	if isStuck && !hasAllReads {
		return freeSlots{}, toolkit.Fail("This client has too few of the minute's reads left to check the attendees' events. Wait a minute, then try again.")
	} else if isStuck { // the next call would only read the same events
		passed := span{search.from, search.from.Add(search.length)}
		search.take(passed)
		search.dropHarmless()
		result.Note.Add("The time from %s to %s is passed over, and may be free: it has more of other people's events than one call can check.", search.written(passed.start), search.written(passed.end))
	}
	search.report(&result)
	if result.Complete = found.gaps.Complete && result.NextStart == "" && !isStuck; len(result.Slots) == 0 && result.NextStart == "" && !isStuck {
		result.Note.Add("No time is free in this range.")
	}
	return result, nil
})

// workingHours returns the parts of the range in which a slot may lie.
func (in findTimeInput) workingHours(within eventRange, length time.Duration, now time.Time) ([]span, error) {
	opens, startErr := when.TimeOfDay(cmp.Or(in.DayStart, "09:00"))
	closes, endErr := when.TimeOfDay(cmp.Or(in.DayEnd, "17:00"))
	if closes == 0 {
		closes = 24 * time.Hour
	}
	switch err := cmp.Or(blame("day_start", startErr), blame("day_end", endErr)); {
	case err != nil:
		return nil, err
	case closes-opens < length:
		return nil, toolkit.Refuse("day_end: must be at least duration_minutes after day_start. They default to 09:00 and 17:00.")
	case !within.end.After(now):
		return nil, toolkit.Refuse("end: is in the past. It is now %s.", when.Format(now.In(within.zone).Truncate(time.Minute)))
	}
	var weekdays, all []span
	onlyWeekend := true
	for date, after := when.Days(within.start, within.end); date.Before(after); date = date.AddDate(0, 0, 1) {
		at := func(clock time.Duration) time.Time {
			return time.Date(date.Year(), date.Month(), date.Day(), 0, int(clock/time.Minute), 0, 0, within.zone)
		}
		hours := span{when.Latest(at(opens), when.Latest(within.start, now.Truncate(time.Minute).Add(time.Minute))), when.Earliest(at(closes), within.end)}
		isWeekday := date.Weekday() != time.Saturday && date.Weekday() != time.Sunday
		if onlyWeekend = onlyWeekend && !isWeekday; hours.end.Sub(hours.start) < length {
			continue
		}
		if all = append(all, hours); isWeekday {
			weekdays = append(weekdays, hours)
		}
	}
	if !in.Weekends && !onlyWeekend {
		all = weekdays
	}
	if all == nil {
		return nil, toolkit.Refuse("start: no working hours of that length are still to come between start and end. Widen the range, or pass day_start, day_end or weekends.")
	}
	return all, nil
}

// slotSearch narrows free time from its start. Coline's list does not say who attends an event, so each
// that might be in the way costs a read, and the search stops once it has enough slots.
type slotSearch struct {
	zone      *time.Location
	length    time.Duration
	limit     int
	attendees []string

	// free is in order, and has nothing shorter than length.
	free []span
	// from is where it began once the person's own events were taken out.
	from time.Time
	// unread holds the occurrences that overlap free time and whose attendees are not known, earliest first.
	unread []upstream.Occurrence
}

func (s *slotSearch) begin(found schedule, note *toolkit.Note) {
	others, allDay := found.others, 0
	for _, o := range found.mine {
		if !o.TakesTime() {
			others = append(others, o) // an attendee may still go to what the person has declined
		} else if s.take(spanOf(&o.EventBasics, s.zone)) && o.IsAllDay {
			allDay++
		}
	}
	if allDay > 0 {
		note.Add("The person's all-day events (%d) count as busy.", allDay)
	}
	if len(s.attendees) == 0 || len(s.free) == 0 {
		return
	}
	s.from = s.free[0].start
	note.Add("Others' private events cannot be seen, nor meetings that are only for their invitees, so an attendee may still be busy. create_event reports whom Coline shows as busy.")
	s.unread = slices.DeleteFunc(others, func(o upstream.Occurrence) bool { return o.Status == upstream.EventCanceled || o.Workspace == "" })
	slices.SortStableFunc(s.unread, func(a, b upstream.Occurrence) int {
		return spanOf(&a.EventBasics, s.zone).start.Compare(spanOf(&b.EventBasics, s.zone).start)
	})
	s.dropHarmless()
}

// take removes a time from what is free, and reports whether there was any.
func (s *slotSearch) take(busy span) (took bool) {
	for i := 0; i < len(s.free); i++ {
		if gap := s.free[i]; gap.overlaps(busy) && busy.end.After(busy.start) {
			rest := slices.DeleteFunc([]span{{gap.start, busy.start}, {busy.end, gap.end}}, func(part span) bool { return part.end.Sub(part.start) < s.length })
			s.free, took = slices.Replace(s.free, i, i+1, rest...), true
			i += len(rest) - 1
		}
	}
	return took
}

func (s *slotSearch) dropHarmless() {
	s.unread = slices.DeleteFunc(s.unread, func(o upstream.Occurrence) bool {
		return !slices.ContainsFunc(s.free, spanOf(&o.EventBasics, s.zone).overlaps)
	})
}

// horizon is the moment before which free is known to be right.
func (s *slotSearch) horizon() time.Time {
	if len(s.unread) > 0 {
		return spanOf(&s.unread[0].EventBasics, s.zone).start
	}
	return s.free[len(s.free)-1].end
}

// certain returns the free time that no unread event can take.
func (s *slotSearch) certain() (gaps []span) {
	for _, gap := range s.free {
		if gap.end = when.Earliest(gap.end, s.horizon()); gap.end.Sub(gap.start) >= s.length {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func (s *slotSearch) readAttendees(ctx context.Context, call *toolkit.Call, note *toolkit.Note) error {
	for len(s.unread) > 0 && len(s.certain()) < s.limit {
		batch := distinctBy(s.unread, func(o upstream.Occurrence) string { return o.ID })
		if batch = batch[:min(len(batch), fanout.Width, call.ReadsLeft())]; len(batch) == 0 {
			return nil
		}
		var failure error
		inTheWay := map[string]bool{}
		for i, read := range fanout.Each(batch, func(o upstream.Occurrence) (upstream.Event, error) { return call.Coline.Event(ctx, o.Workspace, o.ID) }) {
			if read.Err != nil && !upstream.ItemHidden(read.Err) && !toolkit.Forbidden(read.Err) {
				failure = cmp.Or(failure, read.Err)
				continue
			}
			note.LeftOut("Times at which other people have events", read.Err)
			// An event that is listed but will not open could be anyone's.
			inTheWay[batch[i].ID] = read.Err != nil || slices.ContainsFunc(s.attendees, read.Result.TakesTimeOf)
		}
		s.unread = slices.DeleteFunc(s.unread, func(o upstream.Occurrence) bool {
			blocks, known := inTheWay[o.ID]
			if blocks {
				s.take(spanOf(&o.EventBasics, s.zone))
			}
			return known
		})
		if s.dropHarmless(); failure != nil {
			return failure
		}
	}
	return nil
}

func (s *slotSearch) written(t time.Time) string {
	return when.Format(t.In(s.zone))
}

func (s *slotSearch) report(result *freeSlots) {
	gaps, written := s.certain(), s.written
	result.Slots = convert(gaps[:min(len(gaps), s.limit)], func(gap span) freeSlot {
		if round := gap.start.Add(slotStep - time.Nanosecond).Truncate(slotStep); gap.end.Sub(round) >= s.length {
			gap.start = round
		}
		return freeSlot{Start: written(gap.start), End: written(gap.start.Add(s.length)), FreeUntil: written(gap.end)}
	})
	switch shown := len(result.Slots); {
	case len(gaps) > shown:
		result.NextStart = written(gaps[shown].start)
	case len(s.unread) > 0:
		next := s.free[slices.IndexFunc(s.free, func(gap span) bool { return gap.end.After(s.horizon()) })].start
		if shown > 0 {
			next = when.Latest(next, gaps[shown-1].end)
		}
		result.NextStart = written(next)
	}
	if len(result.Slots) < s.limit && result.NextStart != "" {
		result.Note.Add("The search stopped at next_start; there may be slots after it.")
	}
}
