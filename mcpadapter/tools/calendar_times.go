package tools

import (
	"cmp"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// eventTimes is when an event takes place. If it is all-day, start and end are the first day and the
// day after the last, as [when.Date] gives them, so that they stay the same days in any zone.
type eventTimes struct {
	start, end time.Time
	zone       *time.Location
	allDay     bool
}

func timesOf(event *upstream.EventBasics) eventTimes {
	zone, _ := when.StoredZone(event.TimeZone)
	times := eventTimes{start: event.StartsAt, end: event.EndsAt, allDay: event.IsAllDay}
	if times.allDay {
		times.start, times.end = when.StoredDays(times.start, times.end, zone)
	}
	return times.in(zone)
}

func (t eventTimes) in(zone *time.Location) eventTimes {
	if t.zone = zone; !t.allDay {
		t.start, t.end = t.start.In(zone), t.end.In(zone)
	}
	return t
}

// wholeDays widens the times to the days that they touch.
func (t eventTimes) wholeDays() eventTimes {
	t.start, t.end = when.Days(t.start, t.end)
	t.allDay = true
	return t
}

func (t eventTimes) written() (start, end string) {
	if t.allDay {
		return when.FormatDays(t.start, t.end)
	}
	return when.Format(t.start), when.Format(t.end)
}

func (t eventTimes) moments() (start, end time.Time) {
	if t.allDay {
		return when.StartOfDay(t.start, t.zone).UTC(), when.StartOfDay(t.end, t.zone).UTC()
	}
	return t.start.UTC(), t.end.UTC()
}

func (t eventTimes) checkOrder() error {
	if t.end.After(t.start) {
		return nil
	}
	start, end := t.written()
	if t.allDay {
		return toolkit.Refuse("end: %s is before start, %s. For one day, pass that date as both.", end, start)
	}
	return toolkit.Refuse("end: %s must be after start, %s.", end, start)
}

// typedTime is a time argument. Its precision is zero if it was left out.
type typedTime struct {
	when.Written
	field string
}

func parseTime(field, text string) (typed typedTime, err error) {
	if typed.field = field; text != "" {
		typed.Written, err = when.Parse(text)
	}
	return typed, blame(field, err)
}

func blame(field string, err error) error {
	if err == nil {
		return nil
	}
	return toolkit.Refuse("%s: %s.", field, err)
}

func (t typedTime) given() bool    { return t.Precision != 0 }
func (t typedTime) isDate() bool   { return t.Precision == when.Day }
func (t typedTime) hasClock() bool { return t.given() && !t.isDate() }

// asEnd makes a date include its own day.
func (t typedTime) asEnd() typedTime {
	if t.isDate() {
		t.Time = t.Time.AddDate(0, 0, 1)
	}
	return t
}

func (t typedTime) moment(zone *time.Location) (time.Time, error) {
	moment, err := t.In(zone)
	return moment, blame(t.field, err)
}

// dayEdge reads a time that is given for an all-day event. Models write the midnight of 15 January in
// Berlin both as 14T23:00Z and as 15T00:00Z.
func (t typedTime) dayEdge(zone *time.Location) (time.Time, error) {
	if t.Precision == when.Instant && when.IsMidnight(t.Time.In(zone)) {
		t.Written = when.Written{Time: when.Date(t.Time.In(zone)), Precision: when.Day}
	}
	_, err := t.moment(time.UTC)
	return when.Clock(t.Time), err
}

// timeArguments are start, end and time_zone, any of which may be left out.
type timeArguments struct {
	start, end typedTime
	zone       *time.Location
}

func parseTimeArguments(start, end, zone string) (timeArguments, error) {
	var args timeArguments
	var startErr, endErr, zoneErr error
	args.start, startErr = parseTime("start", start)
	args.end, endErr = parseTime("end", end)
	if zone != "" {
		args.zone, zoneErr = when.Zone(zone)
	}
	return args, cmp.Or(startErr, endErr, blame("time_zone", zoneErr))
}

func (a timeArguments) areDates() bool {
	return a.start.isDate() && a.end.isDate()
}

// applyTo returns the times that the arguments make of an event's current ones.
func (a timeArguments) applyTo(current eventTimes, allDay bool) (eventTimes, error) {
	allDay = allDay || current.allDay && !a.start.hasClock() && !a.end.hasClock()
	times, read := current, typedTime.moment
	if allDay {
		times, read = current.wholeDays(), typedTime.dayEdge
	} else if err := a.checkTimed(current); err != nil {
		return times, err
	}
	times.allDay = allDay
	times = times.in(cmp.Or(a.zone, current.zone))

	var startErr, endErr error
	if a.start.given() {
		length := times.end.Sub(times.start)
		if times.start, startErr = read(a.start, times.zone); allDay {
			times.start = when.Date(times.start)
		}
		times.end = times.start.Add(length)
	}
	if a.end.given() {
		times.end, endErr = read(a.end.asEnd(), times.zone)
	}
	if allDay && a.end.hasClock() && (times.end.Equal(times.start) || !when.IsMidnight(times.end)) {
		times.end = when.Date(times.end).AddDate(0, 0, 1)
	}
	return times, cmp.Or(startErr, endErr, times.checkOrder())
}

func (a timeArguments) checkTimed(current eventTimes) error {
	for _, typed := range []typedTime{a.start, a.end} {
		switch {
		case typed.isDate():
			return toolkit.Refuse("%s: has no time of day. Add one, as in %sT09:00, or pass all_day: true.", typed.field, typed.Time.Format(time.DateOnly))
		case current.allDay && !typed.given():
			return toolkit.Refuse("%s: is needed too, to give an all-day event times. To keep it all-day, pass dates alone.", typed.field)
		}
	}
	return nil
}
