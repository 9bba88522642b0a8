package sandbox

import "time"

// The sample events' ids. Days are counted from today in UTC. All but the last are in Acme.
const (
	// StandupEvent is Ada's, with everyone, at 9:30 in New York on every weekday since four weeks ago.
	StandupEvent = "evt_0d5c82f7b1a9"
	// DesignReviewEvent is Chloe's, tomorrow. Ada and Ben have not answered, and Dev cannot see it.
	DesignReviewEvent = "evt_b7e4193c6d02"
	// DemoPracticeEvent is Ben's, with Dev, in two days. Everyone can see it, but it is not on Ada's schedule.
	DemoPracticeEvent = "evt_68a1f05e92cd"
	// DentistEvent is Ada's, in three days, and private.
	DentistEvent = "evt_c93d7a24e5f8"
	// CanceledEvent is Ada's, with Ben, in four days.
	CanceledEvent = "evt_3fb60e8d417a"
	// OffsiteEvent is Ada's, with everyone: two whole days in Berlin, starting in ten days.
	OffsiteEvent = "evt_e1297c5ab3d6"
	// CatchUpEvent is Chloe's, with Ada, in five days, in Side Project.
	CatchUpEvent = "evt_7a4e6b09c81f"
)

func (d seeder) seedCalendar() {
	const newYork, berlin = "America/New_York", "Europe/Berlin"
	// add takes the start as a wall-clock time in the zone.
	add := func(w *workspace, id, title, zone string, start time.Time, minutes int, organizer *person, invited ...*person) *event {
		e := d.newEvent(w, organizer)
		e.ID, e.Title, e.TimeZone, e.zone = id, title, zone, loadZone(zone)
		local := func(minutesIn int) time.Time {
			return time.Date(start.Year(), start.Month(), start.Day(), start.Hour(), start.Minute()+minutesIn, 0, 0, e.zone)
		}
		e.StartsAt, e.EndsAt = local(0), local(minutes)
		e.teammates = append(e.teammates, transform(invited, d.newAttendee)...)
		w.events = append(w.events, &e)
		return &e
	}
	at := func(daysAhead int, hour time.Duration) time.Time { return d.midnight(daysAhead).Add(hour * time.Hour) }

	monday := -28 - (int(d.now.UTC().Weekday())+6)%7
	standup := add(d.acme, StandupEvent, "Standup", newYork, at(monday, 9).Add(30*time.Minute), 15, d.ada, d.ben, d.chloe, d.dev)
	standup.Recurrence = recurrence{Frequency: "weekly", Interval: 1, ByDay: []string{"MO", "TU", "WE", "TH", "FR"}}
	standup.Visibility, standup.CallJoinURL = "workspace", new("https://meet.example.com/acme-standup")
	for _, a := range standup.teammates {
		a.Response = "accepted"
	}

	review := add(d.acme, DesignReviewEvent, "Design review", berlin, at(1, 16), 60, d.chloe, d.ada, d.ben)
	review.Description, review.Location = new("Walk through the new onboarding screens."), new("Room 2")

	add(d.acme, DemoPracticeEvent, "Demo practice", newYork, at(2, 13), 45, d.ben, d.dev).Visibility = "workspace"
	add(d.acme, DentistEvent, "Dentist", newYork, at(3, 15), 60, d.ada).Visibility = "private"
	add(d.acme, CanceledEvent, "Budget check-in", newYork, at(4, 11), 30, d.ada, d.ben).Status = "canceled"

	offsite := add(d.acme, OffsiteEvent, "Team offsite", berlin, at(10, 0), 2*24*60, d.ada, d.ben, d.chloe, d.dev)
	offsite.IsAllDay, offsite.Visibility, offsite.Location = true, "workspace", new("Berlin")

	add(d.side, CatchUpEvent, "Side project catch-up", berlin, at(5, 19), 30, d.chloe, d.ada)
}
