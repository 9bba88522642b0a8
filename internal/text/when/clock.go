package when

import (
	"fmt"
	"time"
)

// The years that a calendar takes. A year outside them is a slip, and may not survive a change of zone.
const (
	firstYear = 1900
	lastYear  = 2999
)

const oneDay = 24 * time.Hour

// In returns the moment that w means in a zone. A date means its first moment, and a written offset is
// taken at its word. A time of day that the zone skips or has twice is an error.
func (w Written) In(zone *time.Location) (time.Time, error) {
	switch year := w.Time.Year(); {
	case year < firstYear || year > lastYear:
		return time.Time{}, fmt.Errorf("the year must be from %d to %d", firstYear, lastYear)
	case w.Precision == Instant:
		return w.Time.In(zone), nil
	case w.Precision == Day:
		return StartOfDay(w.Time, zone), nil
	}
	before, after := readings(w.Time, zone)
	switch fitsBefore, fitsAfter := Clock(before).Equal(w.Time), Clock(after).Equal(w.Time); {
	case fitsBefore && fitsAfter && !before.Equal(after):
		return time.Time{}, fmt.Errorf("%s happens twice in %s, as the clocks go back. Write %s for the first or %s for the second",
			w.Time.Format("15:04 on 2006-01-02"), zone, Format(before), Format(after))
	case fitsBefore:
		return before, nil
	case fitsAfter:
		return after, nil
	}
	return time.Time{}, fmt.Errorf("%s does not exist in %s, as the clocks go forward. Choose another time, such as %s",
		w.Time.Format("15:04 on 2006-01-02"), zone, Format(before))
}

// readings returns the moments that a clock reading would mean under the zone's offsets of a day before
// and a day after. time.Date picks one of them without saying so.
func readings(clock time.Time, zone *time.Location) (before, after time.Time) {
	under := func(sample time.Time) time.Time {
		_, offset := sample.In(zone).Zone()
		return clock.Add(-time.Duration(offset) * time.Second).In(zone)
	}
	return under(clock.Add(-oneDay)), under(clock.Add(oneDay))
}

// Clock returns what a clock in t's own zone shows, as a time in UTC, where every day has 24 hours.
func Clock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Date returns t's date in its own zone, as midnight in UTC.
func Date(t time.Time) time.Time {
	return Clock(t).Truncate(oneDay)
}

// StartOfDay returns the first moment of a [Date] in a zone, which is not midnight where the clocks
// skip it.
func StartOfDay(date time.Time, zone *time.Location) time.Time {
	before, after := readings(date, zone)
	if Clock(after).Equal(date) && !Clock(before).Equal(date) {
		return after
	}
	return before
}

// Latest returns the later of two moments.
func Latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Earliest returns the earlier of two moments.
func Earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

// Format writes a moment in ISO 8601, with the offset of its zone.
func Format(t time.Time) string {
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC() // some offsets before 1972 have seconds, which ISO 8601 cannot write
	}
	return t.Format(time.RFC3339Nano)
}
