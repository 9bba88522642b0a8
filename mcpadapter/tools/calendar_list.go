package tools

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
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
	Calendars string `json:"calendars,omitzero" enum:"mine,workspace" jsonschema:"Default mine: the person's own. workspace: all they can see in this one."`
	Limit     int    `json:"limit,omitzero" min:"1" max:"500" jsonschema:"Default 100."`
	Cursor    string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type eventList struct {
	Events    []eventRow       `json:"events"`
	Elsewhere []eventElsewhere `json:"events_elsewhere,omitempty" jsonschema:"In the person's other workspaces. They take up time too."`
	TimeZone  string           `json:"time_zone,omitzero" jsonschema:"The zone that all times are shown in, if one was given."`
	listEnd
	URL string `json:"url"`
}

// eventElsewhere is kept out of events, so that each event_id there opens with the call's own workspace.
type eventElsewhere struct {
	Workspace string `json:"workspace,omitzero" jsonschema:"Left out if Coline does not say, as for a synced calendar."`
	eventRow
}

var _ = define(toolkit.Spec{
	Name: "list_events",
	Description: "The person's schedule, up to 93 days per call, earliest first, without tasks. Their other workspaces' are in events_elsewhere. " +
		"Check status (canceled) and my_response (declined). Occurrences of a series share one event_id.",
	Listed: toolkit.AtMCP | toolkit.AtCatalog,
	Calls:  1,
	MoreCalls: "Unless calendars is workspace: one for each other workspace, and one for the combined schedule. " +
		"Twice as many for a range of over 91 days, which may pass 93 once every time zone is allowed for.",
	Examples: []string{
		"what is on my calendar today", "show my schedule for next week", "when is my next meeting", "do I have anything on Monday morning",
		"my agenda for tomorrow", "am I busy this afternoon", "list upcoming appointments", "what does my day look like",
		"which calls did I have last week", "find a meeting by its name", "what time is the standup", "am I free at 3pm",
		"how full is my Wednesday", "what meetings are coming up", "when is the all hands", "what is happening this week",
	},
}, func(ctx context.Context, call *toolkit.Call, in listEventsInput) (eventList, error) {
	from, cursorErr := parseEventCursor(in.Cursor)
	within, rangeErr := parseEventRange(in.Start, in.End, in.TimeZone)
	if err := cmp.Or(rangeErr, cursorErr); err != nil {
		return eventList{}, err
	}
	found, gaps, err := in.gather(ctx, call, within)
	if err != nil {
		return eventList{}, err
	}
	if from.afterGap && gaps.Complete {
		gaps.leaveOut("An earlier page lacked some workspace's events. Start again without cursor to get them.")
	}
	shown, _ := from.cut(found, cmp.Or(in.Limit, 100), false)
	rows := convert(shown, func(o upstream.Occurrence) eventElsewhere {
		row := occurrenceRow(call, &o, in.Workspace, within.zone)
		if within.zone != nil {
			row.TimeZone = ""
		}
		return row
	})
	shown, next := from.cut(found, max(1, fit.Fill(fit.NewRoom(fit.RoomTokens), rows)), !gaps.Complete)
	list := eventList{listEnd: gaps, URL: call.Coline.Link(upstream.WorkspaceLink, in.Workspace)}
	list.Complete, list.NextCursor = gaps.Complete && next == "", next
	for _, row := range rows[:len(shown)] {
		if row.Workspace == in.Workspace {
			list.Events = append(list.Events, row.eventRow)
		} else {
			list.Elsewhere = append(list.Elsewhere, row)
		}
	}
	if within.zone != nil {
		list.TimeZone = within.zone.String()
	}
	return list, nil
})

// gather returns the occurrences to show, in order, and says what it left out.
func (in listEventsInput) gather(ctx context.Context, call *toolkit.Call, within eventRange) ([]upstream.Occurrence, listEnd, error) {
	if in.Calendars == "workspace" {
		start, end := within.toAsk()
		found, err := call.Coline.Occurrences(ctx, in.Workspace, start, end)
		found = slices.DeleteFunc(found, func(o upstream.Occurrence) bool { return !within.holds(&o) })
		sortOccurrences(found)
		return found, listEnd{Complete: true}, err
	}
	found, err := readSchedule(ctx, call, in.Workspace, within)
	others := map[string]int{}
	for _, o := range found.others {
		others[o.Workspace]++
	}
	for _, workspace := range slices.Sorted(maps.Keys(others)) {
		found.gaps.Note.Add("Left out: %d in %s that this person can see but is not on.", others[workspace], workspace)
	}
	if len(others) > 0 {
		found.gaps.Note.Add(`calendars: "workspace" includes them.`)
	}
	return found.mine, found.gaps, err
}

// eventRange is the time that a list covers. Its zone is nil if none was given. It is all-day if it was
// given as dates with no zone, and then each event is placed by its own zone's calendar.
type eventRange eventTimes

func parseEventRange(start, end, zone string) (eventRange, error) {
	args, err := parseTimeArguments(start, end, zone)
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
