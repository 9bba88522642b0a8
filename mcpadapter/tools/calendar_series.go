package tools

import (
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type recurrenceRule struct {
	Frequency string   `json:"frequency,omitzero" enum:"daily,weekly,monthly,yearly"`
	Interval  int      `json:"interval,omitzero" min:"0" max:"1000"`
	ByDay     []string `json:"by_day,omitzero" enum:"MO,TU,WE,TH,FR,SA,SU"`
	Count     int      `json:"count,omitzero" min:"0" max:"10000"`
	Until     string   `json:"until,omitzero" jsonschema:"Last date, included."`
}

func shownRule(stored upstream.Recurrence, zone *time.Location) recurrenceRule {
	if !stored.Repeats() {
		return recurrenceRule{}
	}
	if until, err := time.Parse(time.RFC3339, stored.Until); err == nil {
		stored.Until = when.Format(until.In(zone))
	}
	return recurrenceRule(stored)
}

// given overlooks the interval, which models fill with 1 in a rule that they do not mean.
func (r recurrenceRule) given() bool {
	return r.Frequency != "" || len(r.ByDay) > 0 || r.Count > 0 || r.Until != ""
}

// stored returns the rule for an event at these times, or nil if none was given.
func (r recurrenceRule) stored(times eventTimes) (*upstream.Recurrence, error) {
	switch {
	case !r.given():
		return nil, nil
	case r.Frequency == "":
		return nil, toolkit.Refuse("recurrence_rule.frequency: is required. Pass the whole rule; get_event shows an event's current one.")
	}
	rule := upstream.Recurrence(r)
	rule.Interval, rule.ByDay = max(r.Interval, 1), edited(nil, r.ByDay, nil, strings.EqualFold)
	until, err := parseTime("recurrence_rule.until", r.Until)
	if err != nil || !until.given() {
		return &rule, err
	}
	last, err := until.asEnd().moment(times.zone)
	if err != nil {
		return nil, err
	}
	if until.isDate() {
		last = last.Add(-time.Second)
	}
	if first, _ := times.moments(); last.Before(first) {
		start, _ := times.written()
		return nil, toolkit.Refuse("recurrence_rule.until: is before the first occurrence, %s.", start)
	}
	rule.Until = when.Format(last.UTC())
	return &rule, nil
}

// requireSeries keeps a request about one occurrence from reaching all of them.
func (on onEvent) requireSeries(call *toolkit.Call, event upstream.Event, series bool) error {
	if series || !event.Recurrence.Repeats() {
		return nil
	}
	return toolkit.Refuse("series: this event repeats, and the call would apply to every occurrence. Nothing was changed. "+
		"Pass series: true only if the person means the whole series. One occurrence can be changed, cancelled or answered only in Coline itself: %s",
		call.Coline.Link(upstream.EventLink, on.Workspace, on.EventID))
}

func (r *eventResult) noteFirstDate(before, after upstream.Event) {
	was, is := timesOf(&before.EventBasics), timesOf(&after.EventBasics)
	if before.Recurrence.Repeats() && after.Recurrence.Repeats() && movesDate(was, is) {
		start, _ := was.written()
		r.Note.Add("The whole series now begins at %s; it began at %s.", r.Event.Start, start)
	}
}

func movesDate(from, to eventTimes) bool {
	date := when.Date(to.start)
	return !date.Equal(when.Date(from.start)) && !date.Equal(when.Date(from.in(to.zone).start))
}

// checkFirstDate catches the start of a later occurrence, which would drop all that come before it.
func checkFirstDate(current, wanted eventTimes) error {
	if !movesDate(current, wanted) {
		return nil
	}
	return toolkit.Refuse("start: this series begins on %s, and would begin on %s instead, with no occurrence before that. Nothing was changed. "+
		"To change the time of day of every occurrence, pass start and end on %[1]s. To move the first date, also pass recurrence_rule, which get_event shows.",
		current.start.Format(time.DateOnly), wanted.start.Format(time.DateOnly))
}
