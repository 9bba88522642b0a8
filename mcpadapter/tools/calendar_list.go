package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/when"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxRangeDays = 93
	// widestOffset is how far any zone's clocks are from UTC.
	widestOffset = 14 * time.Hour
)

type listEventsInput struct {
	toolkit.InWorkspace
	Start     string `json:"start" jsonschema:"ISO 8601 date or time."`
	End       string `json:"end" jsonschema:"A date includes that day."`
	TimeZone  string `json:"time_zone,omitzero" jsonschema:"The person's IANA zone, to read and show times in. Default: each event's own."`
	Calendars string `json:"calendars,omitzero" enum:"mine,workspace" jsonschema:"Default mine: those the person is on. workspace: all they can see."`
	Limit     int    `json:"limit,omitzero" min:"1" max:"500" jsonschema:"Default 100."`
	Cursor    string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type eventList struct {
	Events     []eventRow `json:"events"`
	TimeZone   string     `json:"time_zone,omitzero" jsonschema:"The zone that all times are shown in, if one was given."`
	Complete   bool       `json:"complete" jsonschema:"False if next_cursor leads to more."`
	NextCursor string     `json:"next_cursor,omitzero"`
	Note       string     `json:"note,omitzero"`
	URL        string     `json:"url"`
}

var listEvents = toolkit.Define(toolkit.Spec{
	Name:  "list_events",
	Title: "List events",
	Description: "The person's schedule in this workspace only, up to 93 days per call, earliest first, without tasks. " +
		"Check status (canceled) and my_response (declined). Occurrences of a series share one event_id.",
	Scope:     scope.CalendarRead,
	Hints:     toolkit.Reads,
	Listed:    toolkit.AtMCP | toolkit.AtAgent,
	Calls:     1,
	MoreCalls: "One more for a range of over 91 days, which may pass 93 once every time zone is allowed for.",
}, func(ctx context.Context, call *toolkit.Call, in listEventsInput) (eventList, error) {
	page, pageErr := pageAt(in.Cursor, cmp.Or(in.Limit, 100))
	within, rangeErr := in.eventRange()
	if err := cmp.Or(rangeErr, pageErr); err != nil {
		return eventList{}, err
	}
	start, end := within.toAsk()
	found, err := call.Coline.Occurrences(ctx, in.Workspace, start, end)
	if err != nil {
		return eventList{}, err
	}
	matching, others := within.choose(found, in.Calendars == "workspace")
	shown, next := cut(matching, page)
	list := eventList{Complete: next == "", NextCursor: next, URL: call.Coline.Link(upstream.WorkspaceLink, in.Workspace)}
	list.Events = convert(shown, func(o *upstream.Occurrence) eventRow {
		row := newEventRow(call, in.Workspace, &o.EventBasics, within.timesOf(o), o.MyResponse)
		if within.zone != nil {
			row.TimeZone = ""
		}
		return row
	})
	if within.zone != nil {
		list.TimeZone = within.zone.String()
	}
	if others > 0 {
		list.Note = fmt.Sprintf(`Left out: %d that this person can see but is not on. calendars: "workspace" includes them.`, others)
	}
	return list, nil
})

// eventRange is the time that a list covers. Its zone is nil if none was given. It is all-day if it was
// given as dates with no zone, and then each event is placed by its own zone's calendar.
type eventRange eventTimes

func (in listEventsInput) eventRange() (eventRange, error) {
	args, err := parseTimeArguments(in.Start, in.End, in.TimeZone)
	if err != nil {
		return eventRange{}, err
	}
	r := eventRange{zone: args.zone, allDay: args.zone == nil && args.areDates()}
	if r.zone == nil && !r.allDay && (args.start.Precision != when.Instant || args.end.Precision != when.Instant) {
		return r, toolkit.Refuse("time_zone: is needed to read a time that has no offset. Pass an IANA name such as Europe/Berlin.")
	}
	var startErr, endErr error
	r.start, startErr = args.start.moment(cmp.Or(r.zone, args.start.Time.Location()))
	r.end, endErr = args.end.asEnd().moment(cmp.Or(r.zone, args.end.Time.Location()))
	asTyped := eventTimes(r)
	if args.areDates() {
		asTyped = eventTimes{start: args.start.Time, end: args.end.asEnd().Time, allDay: true}
	}
	return r, cmp.Or(startErr, endErr, asTyped.checkOrder(), checkRangeLength(asTyped))
}

// checkRangeLength counts days on the clock, so that the hour gained in autumn is not one too many.
func checkRangeLength(r eventTimes) error {
	latest := r
	latest.end = r.start.AddDate(0, 0, maxRangeDays)
	if !r.end.After(latest.end) || !when.Clock(r.end).After(when.Clock(r.start).AddDate(0, 0, maxRangeDays)) {
		return nil
	}
	_, end := latest.written()
	return toolkit.Refuse("end: one call covers at most %d days, so the latest end for this start is %s. Ask for the rest in another call.", maxRangeDays, end)
}

// toAsk reaches the range's dates in every zone, wherever an event may be placed by its date.
func (r eventRange) toAsk() (start, end time.Time) {
	if r.allDay || r.zone != nil {
		return when.Clock(r.start).Add(-widestOffset), when.Clock(r.end).Add(widestOffset)
	}
	return r.start, r.end
}

func (r eventRange) timesOf(o *upstream.Occurrence) eventTimes {
	times := timesOf(&o.EventBasics)
	return times.in(cmp.Or(r.zone, times.zone))
}

// choose returns the occurrences to show, in order, and counts those left out as other people's.
func (r eventRange) choose(found []upstream.Occurrence, everyones bool) (chosen []*upstream.Occurrence, others int) {
	for i := range found {
		switch o := &found[i]; {
		case !r.holds(o):
		case everyones || o.MyResponse != "":
			chosen = append(chosen, o)
		default:
			others++
		}
	}
	slices.SortFunc(chosen, func(a, b *upstream.Occurrence) int {
		return cmp.Or(a.StartsAt.Compare(b.StartsAt), strings.Compare(a.ID, b.ID))
	})
	return chosen, others
}

// holds narrows Coline's answer where dates count rather than moments: Tuesday's holiday in Berlin is
// not on Monday in New York.
func (r eventRange) holds(o *upstream.Occurrence) bool {
	switch {
	case r.allDay:
	case r.zone == nil:
		return true
	case !o.IsAllDay:
		return o.StartsAt.Before(r.end) && (o.EndsAt.After(r.start) || o.StartsAt.Equal(r.start))
	}
	days := timesOf(&o.EventBasics).wholeDays()
	return days.start.Before(when.Clock(r.end)) && days.end.After(when.Clock(r.start))
}
