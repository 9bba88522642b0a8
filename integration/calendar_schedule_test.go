package integration

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// calendarSearch is on a Friday, of which the standup takes 09:30 to 09:45.
var calendarSearch = inAcme.with("duration_minutes", 30, "start", "2031-03-07", "end", "2031-03-07", "time_zone", calendarNewYork)

type foundTime struct {
	Slots []struct {
		Start     time.Time `json:"start"`
		End       time.Time `json:"end"`
		FreeUntil time.Time `json:"free_until"`
	} `json:"slots"`
	Complete  bool   `json:"complete"`
	NextStart string `json:"next_start"`
	Note      string `json:"note"`
}

func (f foundTime) free() (gaps []string) {
	for _, slot := range f.Slots {
		gaps = append(gaps, slot.Start.Format("Mon 15:04")+slot.FreeUntil.Format("-15:04"))
	}
	return gaps
}

func (w calendarWrite) clashing() (titles []string) {
	for _, clash := range w.Clashes {
		titles = append(titles, clash.Workspace+" "+clash.Title)
	}
	return titles
}

func TestCalendarKnowsWhoIsBusy(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
		at := func(a *assistant, title, start, end string, pairs ...any) calendarWrite {
			return a.schedule(append([]any{"title", title, "start", "2031-03-07T" + start, "end", "2031-03-07T" + end}, pairs...)...)
		}
		at(ada, "Doctor", "10:00", "11:05", "visibility", "private")
		at(ada, "Importer", "12:00", "13:00", "workspace", sandbox.SideProject)
		ada.changeEvent(at(ada, "Called off", "13:00", "14:00").Event, "cancel", true)
		at(ben, "Hiring", "14:00", "15:00", "visibility", "workspace")
		at(ben, "Therapy", "16:00", "17:00", "visibility", "private")

		t.Run("find_time", func(t *testing.T) {
			find := func(pairs ...any) foundTime {
				return result[foundTime](ada, "find_time", calendarSearch.with(pairs...))
			}
			alone := find()
			equal(t, "alone", alone.free(), []string{"Fri 09:00-09:30", "Fri 11:15-12:00", "Fri 13:00-17:00"})
			equal(t, "complete", alone.Complete, true)
			both := find("attendees", []string{"me", "BEN@example.com"}, "duration_minutes", 55)
			equal(t, "with Ben", both.free(), []string{"Fri 11:05-12:00", "Fri 13:00-14:00", "Fri 15:00-17:00"})
			contains(t, both.Note, "private events cannot be seen")
			equal(t, "over a weekend on which the clocks change", find("start", "2031-03-07T16:00", "end", "2031-03-10", "day_start", "4pm", "day_end", "18").free(),
				[]string{"Fri 16:00-18:00", "Mon 16:00-18:00"})
			equal(t, "a Saturday alone", find("start", "2031-03-08", "end", "2031-03-08").free(), []string{"Sat 09:00-17:00"})
			ada.refused("find_time", calendarSearch.with("start", "2020-01-01", "end", "2020-01-02"), "in the past")
			ada.refused("find_time", calendarSearch.with("day_end", "8:00"), "day_end:")
			ada.refused("find_time", calendarSearch.with("day_start", "morning"), "day_start:")
			ada.refused("find_time", calendarSearch.with("attendees", []string{"bne@example.com"}), `Did you mean "ben@example.com"`)
		})

		long := at(ada, "Long", "11:00", "16:30", "attendees", []string{sandbox.Ben, sandbox.Dev, "me"})
		equal(t, "clashes", long.clashing(), []string{"acme Doctor", sandbox.SideProject + " Importer"})
		equal(t, "busy", long.Busy, []string{sandbox.Ben})
		free := ada.changeEvent(long.Event, "start", "2031-03-07T13:00", "end", "2031-03-07T14:00")
		equal(t, "clashes and busy people in a free hour", len(free.Clashes)+len(free.Busy), 0)
		equal(t, "after a move", ada.changeEvent(long.Event, "start", "2031-03-07T09:00").clashing(), []string{"acme Standup"})
		weekly := ada.schedule("start", "2031-02-21T10:30", "end", "2031-02-21T11:00", "recurrence_rule", args{"frequency": "weekly"})
		equal(t, "a later occurrence", weekly.clashing(), []string{"acme Doctor"})

		once := func() calendarWrite { return at(ada, "Once", "20:00", "21:00", "client_request_id", "one") }
		first, again := once(), once()
		equal(t, "a repeat", []any{again.Event.ID, again.Repeat, again.clashing()}, []any{first.Event.ID, true, []string(nil)})

		s.tap.on(http.MethodGet, "/calendar/events", answering(http.StatusBadGateway, "application/json", `{}`))
		contains(t, at(ada, "Unchecked", "10:00", "11:00").Note, "saved", "clashes could not be looked for")
	})
}

func TestCalendarAtRealSize(t *testing.T) {
	t.Parallel()
	bothWays(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large}}, func(t *testing.T, s *stack) {
		ada := s.connect(sandbox.Ada)
		zone, err := time.LoadLocation(calendarNewYork)
		must(t, err)
		year, month, day := time.Now().UTC().Date()
		from, to := time.Date(year, month, day+1, 0, 0, 0, 0, zone), time.Date(year, month, day+10, 0, 0, 0, 0, zone)
		adaID := s.coline.View(sandbox.Acme, sandbox.Ada).Members()[0].ID
		var own []string
		var busy []sandbox.Event
		for _, workspace := range []string{sandbox.Acme, sandbox.SideProject} {
			for _, e := range s.coline.View(workspace, sandbox.Ada).Events(from, to) {
				mine := e.Response != "" || e.OrganizerID == adaID
				if mine {
					own = append(own, e.ID)
				}
				if answer := e.Responses[sandbox.Ben]; !e.Canceled && (mine && e.Response != "declined" || answer != "" && answer != "declined") {
					busy = append(busy, e)
				}
			}
		}
		// The offsite's first hours in Berlin are not on its dates in New York.
		own = slices.DeleteFunc(own, func(id string) bool { return id == sandbox.OffsiteEvent })
		page := ada.agenda(from.Format(time.RFC3339), to.Format(time.RFC3339), "time_zone", calendarNewYork, "limit", 500)
		var listed []string
		for _, e := range slices.Concat(page.Events, page.Elsewhere) {
			listed = append(listed, e.ID)
		}
		equal(t, "the schedule", slices.Sorted(slices.Values(listed)), slices.Sorted(slices.Values(own)))
		equal(t, "the event without attendees", len(page.only(sandbox.SyncedEvent)), 1)

		var want, got []time.Time
		for start := from; start.Before(to); start = start.Add(15 * time.Minute) {
			end := start.Add(30 * time.Minute)
			working := start.Hour() >= 9 && start.Hour()*60+start.Minute() <= 16*60+30 && start.Weekday()%6 != 0
			if working && start.After(time.Now()) && !slices.ContainsFunc(busy, func(e sandbox.Event) bool { return e.Start.Before(end) && e.End.After(start) }) {
				want = append(want, start.UTC())
			}
		}
		for found, calls := (foundTime{NextStart: from.Format(time.RFC3339)}), 0; found.NextStart != ""; calls++ {
			reads := len(s.tap.during(func() {
				found = result[foundTime](ada, "find_time", calendarSearch.with("start", found.NextStart, "end", to.Format(time.RFC3339), "attendees", []string{sandbox.Ben}))
			}))
			if t.Logf("%d slots for %d reads", len(found.Slots), reads); reads > 20 || calls > 20 {
				t.Fatal("too many reads or calls")
			}
			for _, slot := range found.Slots {
				for start := slot.Start; !start.Add(30 * time.Minute).After(slot.FreeUntil); start = start.Add(15 * time.Minute) {
					got = append(got, start.UTC())
				}
			}
		}
		equal(t, "every free half hour", got, want)
	})
}

func TestFindTimeGetsPastATimeTooCrowdedToCheck(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{PublishedOnly: true}})
	var crowd []string
	for i := range 60 {
		crowd = append(crowd, fmt.Sprintf(`{"id":"e%d","startsAt":"2031-03-07T14:00:00Z","endsAt":"2031-03-07T14:30:00Z","visibility":"workspace","attendeeCount":2}`, i))
	}
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		_, rest, isEvents := strings.Cut(r.URL.Path, "/acme/calendar/events")
		if isEvents && rest == "" {
			answering(http.StatusOK, "application/json", `{"data":{"items":[`+strings.Join(crowd, ",")+`]}}`)(w, r)
		} else if isEvents {
			answering(http.StatusOK, "application/json", `{"data":{"event":{"id":"e","attendees":[]}}}`)(w, r)
		}
		return isEvents
	})
	found := result[foundTime](s.connect(sandbox.Ada), "find_time", calendarSearch.with("attendees", []string{sandbox.Ben}))
	equal(t, "slots, next start and complete", []any{found.free(), found.NextStart, found.Complete}, []any{[]string{"Fri 09:45-17:00"}, "", false})
	contains(t, found.Note, "2031-03-07T09:00:00-05:00", "passed over")
}

func TestCalendarSeriesKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	mondays := ada.schedule("start", "2031-02-03T20:00", "end", "2031-02-03T21:00", "recurrence_rule", args{"frequency": "weekly", "by_day": []string{"MO"}}).Event
	starts := func(e calendarEntry) (starts []string) {
		for _, event := range ada.agenda("2031-02-01", "2031-02-18", "time_zone", calendarNewYork).only(e.ID) {
			starts = append(starts, event.Start)
		}
		return starts
	}
	want := []string{"2031-02-03T20:00:00-05:00", "2031-02-10T20:00:00-05:00", "2031-02-17T20:00:00-05:00"}
	ada.refused("update_event", mondays.it().with("series", true, "time_zone", calendarBerlin), "2031-03-10", "2031-02-04T02:00")
	ada.changeEvent(mondays, "series", true, "time_zone", calendarBerlin, "start", "2031-02-04T02:00")
	equal(t, "in Berlin", starts(mondays), want)
	equal(t, "with the same clocks", ada.changeEvent(mondays, "series", true, "time_zone", "Europe/London").Event.Start, "2031-02-04T01:00:00Z")
	equal(t, "in London", starts(mondays), want)

	sent := s.tap.during(func() {
		for _, rule := range []args{
			{"frequency": "biweekly"}, {"frequency": "bimonthly"}, {"frequency": "monthly", "by_day": []string{"1FR"}},
			{"frequency": "monthly", "by_month_day": 7}, {"frequency": "monthly", "by_day": []string{"FR"}},
			{"frequency": "daily", "interval": 2, "by_day": []string{"FR", "MO"}},
		} {
			lacks(t, ada.refused("create_event", calendarMeeting.with("recurrence_rule", rule), "Coline itself"), "Did you mean")
		}
		ada.refused("create_event", calendarMeeting.with("recurrence_rule", args{"frequency": "weekly", "by_day": []string{"MO"}}), "Friday 2031-03-07")
		ada.refused("create_event", calendarMeeting.with("recurrence_rule", args{"frequency": "daily", "count": 2, "until": "2031-04-01"}), "count and until")
		ada.refused("create_event", calendarMeeting.with("start", "2031-03-31", "end", "2031-03-31", "recurrence_rule", args{"frequency": "monthly"}), "April 2031 has no day 31")
	})
	equal(t, "writes", len(sent.withMethod(http.MethodPost)), 0)
}

func TestCalendarUpdatesLoseNothing(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, other := s.connect(sandbox.Ada), s.connect(sandbox.Ada)
	event := ada.schedule("start", "2031-02-01T10:00", "end", "2031-02-01T11:00").Event

	// The second call arrives while Coline is still working on the first.
	writing, proceed, second := make(chan struct{}), make(chan struct{}), make(chan string, 1)
	s.tap.on(http.MethodPatch, event.ID, func(w http.ResponseWriter, r *http.Request) {
		s.tap.on(http.MethodGet, "/members", func(w http.ResponseWriter, r *http.Request) {
			s.tap.next.ServeHTTP(w, r)
			s.tap.off()
			close(proceed)
		})
		close(writing)
		<-proceed
		time.Sleep(50 * time.Millisecond) // room for a read that should not happen
		s.tap.next.ServeHTTP(w, r)
	})
	go func() {
		<-writing
		_, text := other.try("update_event", event.it().with("end", "2031-02-01T12:00", "add_attendees", []string{"me"}))
		second <- text
	}()
	ada.changeEvent(event, "start", "2031-02-02T10:00")
	contains(t, receive(t, "the second update", second), "must be after start, 2031-02-02T10:00")
	equal(t, "the event", result[calendarEntry](ada, "get_event", event.it()).Start, "2031-02-02T10:00:00-05:00")

	agenda := strings.Repeat("An item of the agenda. ", 200)
	ada.changeEvent(event, "description", agenda)
	other.refused("update_event", event.it().with("description", agenda[:300]+"One more."), "description:", "get_event")
	other.call("get_event", inAcme.with("event_id", event.URL))
	other.changeEvent(event, "description", agenda+"One more.")
	ada.refused("update_event", event.it().with("description", agenda+"Another."), "changed since you read it")
}

func TestCalendarTakesTheCombinedScheduleOnlyInAKnownForm(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	const day = "2031-03-07"
	item := func(id, more string) string {
		return `{"id":"` + id + `","title":"T","startsAt":"2031-03-07T12:00:00Z","endsAt":"2031-03-07T13:00:00Z","timeZone":"UTC","status":"active",` + more + `}`
	}
	attended, synced := item("attended", `"myResponse":"accepted","attendeeCount":1`), item("synced", `"visibility":"workspace","attendeeCount":0`)
	listed := `{"data":{"items":[` + attended + "," + synced + "," + item("theirs", `"visibility":"workspace","attendeeCount":2`) + `]}}`
	// Each case has a person of its own, since an unusable schedule is not asked for again.
	for email, c := range map[string]struct {
		schedule string
		want     []string
	}{
		sandbox.Ada:   {`{"items":[` + attended + "," + item("personal", `"attendeeCount":0`) + `]}`, []string{"attended", "personal"}},
		sandbox.Ben:   {`{"items":[]}`, []string{"attended", "synced"}},
		sandbox.Chloe: {`{"items":[{"id":"attended"}]}`, []string{"attended", "synced"}},
		sandbox.Dev:   {`{"items":[` + attended + `],"range":{"start":"2031-03-07T11:00:00Z","end":"2031-03-07T14:00:00Z"}}`, []string{"attended", "synced"}},
	} {
		s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
			body, ours := map[string]string{
				"/api/v1/workspaces/acme/calendar/events": listed, "/api/v1/workspaces/acme/calendar/my-schedule": `{"data":` + c.schedule + `}`,
				"/api/v1/workspaces/" + sandbox.SideProject + "/calendar/events": `{"data":{"items":[` + item("elsewhere", `"visibility":"workspace","attendeeCount":2`) + `]}}`,
			}[r.URL.Path]
			if ours {
				answering(http.StatusOK, "application/json", body)(w, r)
			}
			return ours
		})
		page := s.connect(email).agenda(day, day)
		var got []string
		for _, e := range slices.Concat(page.Events, page.Elsewhere) {
			got = append(got, e.ID)
		}
		equal(t, c.schedule, got, c.want)
		if email == sandbox.Ada {
			contains(t, page.Note, "Left out: 2 in acme", "Left out: 1 in "+sandbox.SideProject)
		}
	}
}
