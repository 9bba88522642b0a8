package tools

import (
	"slices"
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
	s := series{upstream.Recurrence(r), times}
	s.rule.Interval, s.rule.ByDay = max(r.Interval, 1), edited(nil, r.ByDay, nil, strings.EqualFold)
	if s.rule.Frequency == daily && s.rule.Interval == 1 && len(s.rule.ByDay) > 0 {
		s.rule.Frequency = weekly // the same days, in the form that every calendar takes
	}
	until, err := parseTime("recurrence_rule.until", r.Until)
	if err != nil {
		return nil, err
	}
	if until.given() {
		last, err := until.moment(times.zone)
		if err != nil {
			return nil, err
		}
		if s.rule.Until = when.Format(last.UTC()); until.isDate() {
			s.rule.Until = s.untilEndOf(until.Time)
		}
	}
	if last, ends := s.lastDate(); ends && last.Before(s.firstDate()) {
		start, _ := times.written()
		return nil, toolkit.Refuse("recurrence_rule.until: is before the first occurrence, %s.", start)
	}
	return &s.rule, s.check()
}

func sameRule(a, b recurrenceRule) bool {
	sorted := func(days []string) []string { return slices.Sorted(slices.Values(days)) }
	return a.Frequency == b.Frequency && max(a.Interval, 1) == max(b.Interval, 1) && a.Count == b.Count && a.Until == b.Until &&
		slices.Equal(sorted(a.ByDay), sorted(b.ByDay))
}

// ruleFor returns the rule to store with an event's new times, or nil if the stored one can stay.
func (in updateEventInput) ruleFor(args timeArguments, current series, times eventTimes) (*upstream.Recurrence, error) {
	// A rule that comes back as get_event showed it still means the days of the old zone.
	passedBack := sameRule(in.RecurrenceRule, shownRule(current.rule, current.first.zone)) && !movesDate(current.first, times) &&
		(!args.start.given() || when.Date(args.start.Time).Equal(current.firstDate()))
	switch {
	case in.RecurrenceRule.given() && !passedBack:
		return in.RecurrenceRule.stored(times)
	case !current.rule.Repeats():
		return nil, nil
	case movesDate(current.first, times):
		return nil, refuseNewFirstDate(current.first, times)
	}
	moved, err := current.movedTo(times)
	if err == nil && !args.start.given() && !times.allDay {
		err = current.checkSameMoments(moved)
	}
	if err != nil || sameRule(recurrenceRule(moved.rule), recurrenceRule(current.rule)) {
		return nil, err
	}
	return &moved.rule, nil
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

// refuseNewFirstDate catches the start of a later occurrence, which would drop all that come before it.
func refuseNewFirstDate(current, wanted eventTimes) error {
	return toolkit.Refuse("start: this series begins on %s, and would begin on %s instead, with no occurrence before that. Nothing was changed. "+
		"To change the time of day of every occurrence, pass start and end on %[1]s. "+
		"To move the first date, also pass recurrence_rule, with the days and the end that the series should then have.",
		current.start.Format(time.DateOnly), wanted.start.Format(time.DateOnly))
}
