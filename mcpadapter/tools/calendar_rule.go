package tools

import (
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	daily   = "daily"
	weekly  = "weekly"
	monthly = "monthly"
	yearly  = "yearly"

	// periodsChecked covers a year of a daily rule, and so every change of the clocks.
	periodsChecked = 400
	setUpInColine  = " Nothing was changed. The person can set such a series up in Coline itself."
)

// weekdayCodes begin on Monday, as weeks do in RFC 5545.
var weekdayCodes = []string{"MO", "TU", "WE", "TH", "FR", "SA", "SU"}

func weekdayIndex(date time.Time) int {
	return (int(date.Weekday()) + 6) % 7
}

// series is a rule with its first occurrence, in whose zone the rule is read. Its dates are as
// [when.Date] gives them.
type series struct {
	rule  upstream.Recurrence
	first eventTimes
}

func (s series) firstDate() time.Time {
	return when.Date(s.first.start)
}

func (s series) timeOfDay() time.Duration {
	return when.Clock(s.first.start).Sub(s.firstDate())
}

// lastDate is the latest date on which until allows an occurrence.
func (s series) lastDate() (last time.Time, ends bool) {
	until, err := when.Parse(s.rule.Until)
	switch {
	case s.rule.Until == "" || err != nil:
		return time.Time{}, false
	case until.Precision == when.Day:
		return until.Time, true
	case until.Precision == when.Instant:
		until.Time = until.Time.In(s.first.zone)
	}
	return when.Date(when.Clock(until.Time).Add(-s.timeOfDay())), true
}

// untilEndOf writes an until that includes a date.
func (s series) untilEndOf(date time.Time) string {
	return when.Format(when.StartOfDay(date.AddDate(0, 0, 1), s.first.zone).Add(-time.Second).UTC())
}

// dates lists the occurrences of the first periods. A month that lacks the series' day gives its last.
func (s series) dates() (dates []time.Time) {
	last, ends := s.lastDate()
	for period := range periodsChecked {
		for _, date := range s.datesOf(period * max(s.rule.Interval, 1)) {
			if ends && date.After(last) || s.rule.Count > 0 && len(dates) == s.rule.Count {
				return dates
			}
			dates = append(dates, date)
		}
	}
	return dates
}

func (s series) datesOf(period int) (dates []time.Time) {
	first := s.firstDate()
	switch s.rule.Frequency {
	case daily:
		return []time.Time{first.AddDate(0, 0, period)}
	case weekly:
		for i, code := range weekdayCodes {
			days := 7*period + i - weekdayIndex(first)
			if days >= 0 && slices.Contains(s.rule.ByDay, code) || len(s.rule.ByDay) == 0 && i == weekdayIndex(first) {
				dates = append(dates, first.AddDate(0, 0, days))
			}
		}
		return dates
	case yearly:
		period *= 12
	}
	date := first.AddDate(0, period, 0)
	if date.Day() != first.Day() {
		date = date.AddDate(0, 0, -date.Day())
	}
	return []time.Time{date}
}

// check refuses a rule whose occurrences are not plain from its words, or which calendars read in
// different ways. Coline does not say which way it takes.
func (s series) check() error {
	rule, first := s.rule, s.firstDate()
	switch hasDays := len(rule.ByDay) > 0; {
	case rule.Count > 0 && rule.Until != "":
		return toolkit.Refuse("recurrence_rule: has both count and until. Pass the one that ends the series.")
	case hasDays && rule.Frequency != weekly:
		return toolkit.Refuse("recurrence_rule.by_day: goes only with weekly. Coline's rules cannot say \"the second Tuesday of the month\" or \"every other working day\"." + setUpInColine)
	case hasDays && !slices.Contains(rule.ByDay, weekdayCodes[weekdayIndex(first)]):
		return toolkit.Refuse("start: is %s in %s, the zone in which by_day is read, and that day is not in by_day. Nothing was changed. "+
			"Pass the start of the first real occurrence.", first.Format("Monday 2006-01-02"), s.first.zone)
	case rule.Interval > 1 && len(rule.ByDay) > 1 && slices.Contains(rule.ByDay, "SU"):
		return toolkit.Refuse("recurrence_rule.by_day: with an interval, Coline's rules cannot say to which week a Sunday belongs. Nothing was changed. " +
			"Make one series for the Sundays and one for the other days.")
	case rule.Frequency == monthly || rule.Frequency == yearly:
		for _, date := range s.dates() {
			if date.Day() != first.Day() {
				return toolkit.Refuse("start: %s has no day %d, and Coline's rules cannot say \"the last day of the month\"."+setUpInColine, date.Format("January 2006"), first.Day())
			}
		}
	}
	return nil
}

// movedTo returns the series whose occurrences are these, at the time of day and in the zone of a new
// first one. That may be on another weekday: Monday night in New York is Tuesday in Berlin.
func (s series) movedTo(first eventTimes) (series, error) {
	moved := series{s.rule, first}
	shift := int(moved.firstDate().Sub(s.firstDate()) / (24 * time.Hour))
	shifted := func(date time.Time) time.Time { return date.AddDate(0, 0, shift) }
	if last, ends := s.lastDate(); ends {
		if kept, _ := moved.lastDate(); !kept.Equal(shifted(last)) {
			moved.rule.Until = moved.untilEndOf(shifted(last))
		}
	}
	if shift == 0 {
		return moved, nil
	}
	moved.rule.ByDay = convert(s.rule.ByDay, func(code string) string { return weekdayCodes[(slices.Index(weekdayCodes, code)+shift+7)%7] })
	was, is := convert(s.dates(), shifted), moved.dates()
	both := min(len(was), len(is))
	if s.check() != nil || moved.check() != nil || !slices.EqualFunc(was[:both], is[:both], time.Time.Equal) {
		return s, toolkit.Refuse("time_zone: in %s this series would begin on %s, and no rule of Coline's gives the same occurrences from there. Nothing was changed. "+
			"It can stay in %s: everyone sees it in their own zone.", first.zone, moved.firstDate().Format("Monday 2006-01-02"), s.first.zone)
	}
	return moved, nil
}

// checkSameMoments refuses a change of zone that moves some occurrences, as it does when the two zones
// change their clocks on different days.
func (s series) checkSameMoments(moved series) error {
	for _, date := range s.dates() {
		was, err := when.Written{Time: date.Add(s.timeOfDay()), Precision: when.WallClock}.In(s.first.zone)
		wanted := moved.firstDate().AddDate(0, 0, int((date.Unix()-s.firstDate().Unix())/(24*60*60))).Add(moved.timeOfDay())
		if err != nil || when.Clock(was.In(moved.first.zone)).Equal(wanted) {
			continue
		}
		const clock = "2006-01-02T15:04"
		return toolkit.Refuse("time_zone: %s and %s change their clocks differently, so some occurrences would move, the first being that of %s. Nothing was changed. "+
			"If the person wants a fixed time in %[2]s, pass start too: %[4]s keeps the first occurrence's moment, and %[5]s keeps its date and time of day.",
			s.first.zone, moved.first.zone, date.Format(time.DateOnly), moved.first.start.Format(clock), s.first.start.Format(clock))
	}
	return nil
}
