package when

import (
	"strings"
	"testing"
	"time"
)

func TestIn(t *testing.T) {
	for _, c := range []struct{ zone, text, want string }{
		{"America/New_York", "2027-03-14T01:59", "2027-03-14T01:59:00-05:00"},
		{"America/New_York", "2027-03-14T03:00", "2027-03-14T03:00:00-04:00"},
		{"America/New_York", "2027-03-14T02:30", "error: 02:30 on 2027-03-14 does not exist in America/New_York, as the clocks go forward. Choose another time, such as 2027-03-14T03:30:00-04:00"},
		{"America/New_York", "2027-11-07T01:30", "Write 2027-11-07T01:30:00-04:00 for the first or 2027-11-07T01:30:00-05:00 for the second"},
		{"America/New_York", "2027-11-07T06:30Z", "2027-11-07T01:30:00-05:00"},
		{"Australia/Lord_Howe", "2027-10-03T02:15", "does not exist"},
		{"America/Havana", "2024-03-10", "2024-03-10T01:00:00-04:00"},
		{"America/Havana", "2024-11-03", "2024-11-03T00:00:00-04:00"},
		{"America/Santiago", "2024-04-07", "2024-04-07T00:00:00-04:00"},
		{"Africa/Monrovia", "1970-01-01T12:00", "1970-01-01T12:44:30Z"},
		{"UTC", "0027-01-15", "error: the year must be from 1900 to 2999"},
	} {
		zone, _ := StoredZone(c.zone)
		written, err := Parse(c.text)
		if err != nil {
			t.Fatal(err)
		}
		moment, err := written.In(zone)
		got := Format(moment)
		if err != nil {
			got = "error: " + err.Error()
		}
		if !strings.Contains(got, c.want) || err != nil && strings.HasPrefix(c.want, "20") {
			t.Errorf("%s in %s: got %s, want %s", c.text, c.zone, got, c.want)
		}
	}
}

// Around each change of every zone, a clock reading leads back to its moment or is called ambiguous,
// and a day starts at its first moment.
func TestClockReadingsLeadBackInEveryZone(t *testing.T) {
	changes := 0
	for name := range strings.FieldsSeq(zoneNames) {
		zone, _ := StoredZone(name)
		_, change := time.Date(2022, 1, 1, 0, 0, 0, 0, zone).ZoneBounds()
		for ; !change.IsZero() && change.Year() < 2028; _, change = change.ZoneBounds() {
			changes++
			_, offsetBefore := change.Add(-time.Second).Zone()
			_, offsetAfter := change.Zone()
			repeated := time.Duration(offsetBefore-offsetAfter) * time.Second
			for gap := -3 * time.Hour; gap <= 3*time.Hour; gap += 30 * time.Minute {
				moment := change.Add(gap)
				got, err := Written{Clock(moment), WallClock}.In(zone)
				if twice := gap >= -repeated && gap < repeated; twice != (err != nil) || !twice && !got.Equal(moment) {
					t.Fatalf("%s in %s: got %v, %v", moment, name, got, err)
				}
				date := Date(moment)
				if start := StartOfDay(date, zone); !Date(start).Equal(date) || !Date(start.Add(-time.Second)).Before(date) {
					t.Fatalf("%s in %s starts at %s", date, name, start)
				}
			}
		}
	}
	if changes < 1000 {
		t.Errorf("only %d changes were tried", changes)
	}
}
