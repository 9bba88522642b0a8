package when

import "time"

// IsMidnight reports whether t is the first moment of a day in its own zone.
func IsMidnight(t time.Time) bool {
	return StartOfDay(Date(t), t.Location()).Equal(t)
}

// Days widens a span to the days that it touches: the first, and the one after the last, as [Date] gives them.
func Days(start, end time.Time) (first, after time.Time) {
	first = Date(start)
	return first, Latest(Date(end.Add(-time.Nanosecond)), first).AddDate(0, 0, 1)
}

// StoredDays is [Days] for an all-day event. Whether Coline counts whole days in UTC or in the event's zone
// is not published.
func StoredDays(start, end time.Time, zone *time.Location) (first, after time.Time) {
	if IsMidnight(start.UTC()) {
		zone = time.UTC
	}
	return Days(start.In(zone), end.In(zone))
}

// FormatDays writes the first and the last date of what [Days] gives.
func FormatDays(first, after time.Time) (start, end string) {
	return first.Format(time.DateOnly), after.AddDate(0, 0, -1).Format(time.DateOnly)
}
