package sandbox

import "time"

// SyncedEvent is in a large or huge workspace: Ada's, tomorrow at noon in New York, with no
// attendees, as an event from another calendar may be.
const SyncedEvent = "evt_52d8a0c6f93b"

// generateCalendars gives Ada and Ben about four meetings on each weekday, from last week to four
// weeks ahead, and everyone else a few in all.
func (g generator) generateCalendars() {
	zone := loadZone("America/New_York")
	add := func(daysAhead, minute int, people ...*person) *event {
		e, date := g.newEvent(g.acme, people[0]), g.midnight(daysAhead)
		e.ID, e.Title, e.TimeZone, e.zone = g.newID("evt"), pick(g, verbs)+" the "+g.topic(), zone.String(), zone
		e.StartsAt = time.Date(date.Year(), date.Month(), date.Day(), 0, minute, 0, 0, zone)
		e.EndsAt = e.StartsAt.Add(pick(g, []time.Duration{30, 30, 45, 60, 90}) * time.Minute)
		for _, p := range people[1:] {
			a := g.newAttendee(p)
			a.Response = pick(g, []string{"accepted", "accepted", "accepted", "accepted", "needs_action", "tentative", "declined"})
			e.teammates = append(e.teammates, a)
		}
		g.acme.events = append(g.acme.events, &e)
		return &e
	}
	workingHour := func() int { return 9*60 + 30*g.IntN(16) }
	for daysAhead := -7; daysAhead < 28; daysAhead++ {
		if weekday := g.midnight(daysAhead).Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			continue
		}
		for _, p := range []*person{g.ada, g.ben} {
			for range 3 + g.IntN(3) {
				people := g.team(1+g.IntN(5), p)
				g.Shuffle(len(people), func(i, j int) { people[i], people[j] = people[j], people[i] })
				e := add(daysAhead, workingHour(), people...)
				if len(people) == 1 {
					e.Visibility = "private"
				} else if g.oneIn(2) {
					e.Visibility = "workspace"
				}
			}
		}
		for range len(g.acme.members) / 25 {
			e := add(daysAhead, workingHour(), g.team(2+g.IntN(4))...)
			if g.oneIn(20) {
				e.Visibility = "workspace"
			}
			if g.oneIn(30) {
				e.Recurrence = recurrence{Frequency: "weekly", Interval: 1}
			}
		}
	}
	synced := add(1, 12*60, g.ada)
	synced.ID, synced.Title, synced.Visibility, synced.teammates = SyncedEvent, "Lunch (synced)", "private", nil
}
