package tools

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/upstream"
)

const occurrencesCompared = 60

var seriesZones = []string{"America/New_York", "Europe/Berlin", "Europe/London", "Asia/Tokyo", "Pacific/Kiritimati", "Pacific/Pago_Pago", "Australia/Sydney", "UTC"}

// expand is what an independent implementation of RFC 5545 makes of a stored event.
func expand(t *testing.T, event upstream.EventBasics, weekStart rrule.Weekday) (starts []time.Time) {
	t.Helper()
	zone, _ := when.StoredZone(event.TimeZone)
	option := rrule.ROption{
		Freq:    map[string]rrule.Frequency{daily: rrule.DAILY, weekly: rrule.WEEKLY, monthly: rrule.MONTHLY, yearly: rrule.YEARLY}[event.Recurrence.Frequency],
		Dtstart: event.StartsAt.In(zone), Interval: event.Recurrence.Interval, Count: event.Recurrence.Count, Wkst: weekStart,
	}
	option.Until, _ = time.Parse(time.RFC3339, event.Recurrence.Until) // zero if there is none
	for _, code := range event.Recurrence.ByDay {
		option.Byweekday = append(option.Byweekday, map[string]rrule.Weekday{
			"MO": rrule.MO, "TU": rrule.TU, "WE": rrule.WE, "TH": rrule.TH, "FR": rrule.FR, "SA": rrule.SA, "SU": rrule.SU,
		}[code])
	}
	rule, err := rrule.NewRRule(option)
	if err != nil {
		t.Fatal(err)
	}
	for next := rule.Iterator(); len(starts) < occurrencesCompared; {
		start, more := next()
		if !more {
			break
		}
		starts = append(starts, start)
	}
	return starts
}

// randomSeries returns a stored series, or false if the rule that it drew was refused.
func randomSeries(random *rand.Rand) (upstream.EventBasics, bool) {
	zone, _ := when.StoredZone(seriesZones[random.IntN(len(seriesZones))])
	day := []int{1, 28, 29, 30, 31, 1 + random.IntN(28)}[random.IntN(6)]
	start := time.Date(2031+random.IntN(2), time.Month(1+random.IntN(12)), day, 4+random.IntN(20), 0, 0, 0, zone)
	rule := recurrenceRule{Frequency: []string{daily, weekly, weekly, monthly, yearly}[random.IntN(5)], Interval: random.IntN(4)}
	if rule.Frequency == weekly || random.IntN(8) == 0 {
		rule.ByDay = slices.DeleteFunc(slices.Clone(weekdayCodes), func(string) bool { return random.IntN(2) == 0 })
	}
	switch until := start.AddDate(0, 0, random.IntN(70)); random.IntN(4) {
	case 0:
		rule.Count = 1 + random.IntN(12)
	case 1:
		rule.Until = until.Format(time.DateOnly)
	case 2:
		rule.Until = when.Format(until)
	}
	stored, err := rule.stored(eventTimes{start: start, end: start.Add(time.Hour), zone: zone})
	if err != nil {
		return upstream.EventBasics{}, false
	}
	return upstream.EventBasics{StartsAt: start, EndsAt: start.Add(time.Hour), TimeZone: zone.String(), Recurrence: *stored}, true
}

func TestAStoredRuleHasOneMeaning(t *testing.T) {
	random, stored := rand.New(rand.NewPCG(1, 2)), 0
	for range 1500 {
		event, ok := randomSeries(random)
		if !ok {
			continue
		}
		stored++
		starts := expand(t, event, rrule.MO)
		if !starts[0].Equal(event.StartsAt) || !slices.EqualFunc(starts, expand(t, event, rrule.SU), time.Time.Equal) {
			t.Fatalf("%+v does not begin at its start, or depends on the week's first day", event)
		}
		// Ours fills in the months that the library skips, so this also shows that none is skipped.
		ours := series{event.Recurrence, timesOf(&event)}.dates()
		if ours = ours[:min(len(ours), occurrencesCompared)]; !slices.EqualFunc(ours, convert(starts, when.Date), time.Time.Equal) {
			t.Fatalf("%+v: got %v, want %v", event, ours, starts)
		}
	}
	if stored < 750 {
		t.Errorf("only %d rules were stored", stored)
	}
}

func TestAnUpdateKeepsASeriesOccurrences(t *testing.T) {
	random, stored := rand.New(rand.NewPCG(3, 4)), map[string]int{}
	for range 3000 {
		before, ok := randomSeries(random)
		if !ok {
			continue
		}
		zone, _ := when.StoredZone(seriesZones[random.IntN(len(seriesZones))])
		change := []string{"zone", "zone and moment", "zone and clock", "time of day"}[random.IntN(4)]
		in := updateEventInput{TimeZone: zone.String()}
		switch change {
		case "zone and moment":
			in.Start = before.StartsAt.In(zone).Format(time.DateTime)
		case "zone and clock":
			in.Start = before.StartsAt.Format(time.DateTime)
		case "time of day":
			in.TimeZone, in.Start = "", before.StartsAt.Format(time.DateOnly)+[]string{"T04:00", "T23:30"}[random.IntN(2)]
		}
		if change != "zone and moment" && random.IntN(2) == 0 {
			in.RecurrenceRule = shownRule(before.Recurrence, before.StartsAt.Location())
		}
		var input upstream.EventInput
		args, err := parseTimeArguments(in.Start, in.End, in.TimeZone)
		if err != nil || in.fillTimes(&input, args, upstream.Event{EventBasics: before}) != nil || input.StartsAt.IsZero() {
			continue
		}
		stored[change]++
		after := before
		if after.StartsAt = input.StartsAt; input.TimeZone != "" {
			after.TimeZone = input.TimeZone
		}
		if input.Recurrence != nil {
			after.Recurrence = *input.Recurrence
		}
		was, is := expand(t, before, rrule.MO), expand(t, after, rrule.MO)
		if !slices.EqualFunc(was, is, func(was, is time.Time) bool {
			switch change {
			case "zone":
				return was.Equal(is)
			case "zone and moment":
				return was.Sub(is).Abs() <= 2*time.Hour // each zone's summer time
			}
			return when.Date(was).Equal(when.Date(is))
		}) {
			t.Fatalf("%s: %+v became %+v:\n%v\n%v", change, before, after, was, is)
		}
	}
	for change, count := range stored {
		if count < 150 || len(stored) < 4 {
			t.Errorf("only %d changes of %s were stored, in %v", count, change, stored)
		}
	}
}
