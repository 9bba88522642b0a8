package sandbox

import (
	"cmp"
	"slices"
	"time"
	_ "time/tzdata" // the demo must not depend on the machine's zone files
)

// recurrence is empty for an event that does not repeat.
type recurrence struct {
	Frequency string    `json:"frequency,omitzero"`
	Interval  int       `json:"interval,omitzero"`
	ByDay     []string  `json:"byDay,omitempty"`
	Count     int       `json:"count,omitzero"`
	Until     time.Time `json:"until,omitzero"`
}

type span struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

var weekdayCodes = []string{"SU", "MO", "TU", "WE", "TH", "FR", "SA"} // in the order of time.Weekday

// loadZone returns nil for anything but an IANA name.
func loadZone(name string) *time.Location {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return nil
	}
	return zone
}

func (r recurrence) check() error {
	switch {
	case r.Frequency == "" && r.Interval == 0 && len(r.ByDay) == 0 && r.Count == 0 && r.Until.IsZero():
		return nil
	case r.Interval < 1:
		return notPositive("recurrenceRule.interval")
	case r.Count < 0:
		return notPositive("recurrenceRule.count")
	}
	return cmp.Or(
		oneOf("recurrenceRule.frequency", r.Frequency, "daily", "weekly", "monthly", "yearly"),
		eachOneOf("recurrenceRule.byDay", r.ByDay, weekdayCodes...))
}

// occurrences returns the times at which the event overlaps a range. It steps through the days of
// the event's own zone, so that 9:00 stays 9:00 when the clocks change.
func (e *event) occurrences(within span) []span {
	rule, first := e.Recurrence, e.StartsAt.In(e.zone)
	if rule.Frequency == "" {
		rule.Count = 1
	}
	var found []span
	for days, seen := 0, 0; rule.Count == 0 || seen < rule.Count; days++ {
		occurrence := span{e.StartsAt, e.EndsAt}
		if days > 0 {
			occurrence = e.shifted(days)
		}
		if !occurrence.Start.Before(within.End) || !rule.Until.IsZero() && occurrence.Start.After(rule.Until) {
			break
		}
		if days == 0 || rule.fallsOn(first, days) {
			seen++
			if occurrence.End.After(within.Start) {
				found = append(found, occurrence)
			}
		}
	}
	return found
}

func (e *event) shifted(days int) span {
	start := e.StartsAt.In(e.zone).AddDate(0, 0, days)
	if e.IsAllDay { // a day can be 23 or 25 hours long
		return span{start, e.EndsAt.In(e.zone).AddDate(0, 0, days)}
	}
	return span{start, start.Add(e.EndsAt.Sub(e.StartsAt))}
}

// fallsOn reports whether the series repeats that many days after its first occurrence.
func (r recurrence) fallsOn(first time.Time, days int) bool {
	date := time.Date(first.Year(), first.Month(), first.Day()+days, 0, 0, 0, 0, time.UTC)
	years := date.Year() - first.Year()
	periods, sameDay := days, true
	switch r.Frequency {
	case "weekly":
		sinceMonday := (int(first.Weekday()) + 6) % 7
		periods, sameDay = (days+sinceMonday)/7, date.Weekday() == first.Weekday()
	case "monthly":
		periods, sameDay = years*12+int(date.Month()-first.Month()), date.Day() == first.Day()
	case "yearly":
		periods, sameDay = years, date.Month() == first.Month() && date.Day() == first.Day()
	}
	if len(r.ByDay) > 0 {
		sameDay = slices.Contains(r.ByDay, weekdayCodes[date.Weekday()])
	}
	return sameDay && periods%r.Interval == 0
}
