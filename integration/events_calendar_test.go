package integration

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// pollFarAhead lets the calendar be read to its end.
func (s *eventStack) pollFarAhead() {
	s.t.Helper()
	s.pass(21 * time.Minute)
}

func (s *eventStack) editMeeting(email, id string, fields args) {
	s.t.Helper()
	s.inColine(email, http.MethodPatch, "/calendar/events/"+id, fields)
}

func TestEventsFarAheadAreWatched(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{PublishedOnly: true}}, config.Events{})
	token := s.signIn(sandbox.Ada)
	old := s.addMeeting(sandbox.Ben, "old", 300, sandbox.AdaID)
	for _, days := range []int{92, 371} { // time takes these into the next range
		s.addMeeting(sandbox.Ben, "old", days, sandbox.AdaID)
	}
	s.inColine(sandbox.Ben, http.MethodPost, "/calendar/events", s.hourInDays(1).with(
		"title", "old", "attendeeUserIds", []string{sandbox.AdaID}, "recurrenceRule", args{"frequency": "monthly", "interval": 4}))
	hers := s.addMeeting(sandbox.Ada, "hers", 150)
	s.subscribe(token, "/", "calendar.event_created", "calendar.event_updated")
	expect := func(what string, count int, parts ...string) {
		t.Helper()
		before := len(s.receiver.with())
		s.poll()
		s.pollFarAhead()
		sent := s.receiver.with()[before:]
		equal(t, what, len(sent), count)
		for _, d := range sent {
			contains(t, d.body, parts...)
		}
	}

	far := s.addMeeting(sandbox.Ben, "new", 200, sandbox.AdaID)
	expect("an invitation", 1, "event_created", far)
	s.editMeeting(sandbox.Ben, far, args{"title": "renamed"})
	expect("a new title", 1, "event_updated", `"changed":["title"]`)
	s.editMeeting(sandbox.Ben, far, s.hourInDays(365))
	expect("a move to a year ahead", 1, `"changed":["time"]`)
	s.editMeeting(sandbox.Ben, far, args{"status": "canceled"})
	expect("a cancellation", 1, `"changed":["status"]`)
	s.editMeeting(sandbox.Ben, far, s.hourInDays(500))
	expect("a move out of reach", 1, `"changed":["time"]`)
	s.editMeeting(sandbox.Ben, old, s.hourInDays(5))
	expect("a move to next week", 1, "event_updated", old)
	s.useTool(s.signIn(sandbox.Ada), "update_event", args{"event_id": hers, "title": "still hers"})
	expect("her own change", 0)
	for range 2 {
		s.pass(3 * 24 * time.Hour)
	}
	equal(t, "events after days in which nothing happens", len(s.receiver.with()), 6)
	equal(t, "reads of a poll, and of every tenth", []int{
		s.tap.during(s.poll).countWith("/calendar/"), s.tap.during(s.pollFarAhead).countWith("/calendar/"),
	}, []int{1, 4})
}

func TestAChangeFarAheadIsNotReportedToALaterSubscription(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/early", "calendar.event_created")
	s.addMeeting(sandbox.Ben, "far off", 200, sandbox.AdaID)
	s.subscribe(token, "/late", "calendar.event_created")
	s.pollFarAhead()
	equal(t, "events of the earlier and the later one", []int{len(s.delivered("/early")), len(s.delivered("/late"))}, []int{1, 0})
}

// onFarLists answers, in the sandbox's place, the lists of the calendar's far range.
func (s *eventStack) onFarLists(handler http.HandlerFunc) {
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		start, _ := time.Parse(time.RFC3339, r.URL.Query().Get("start")) // most requests have none
		far := start.After(s.now().AddDate(0, 1, 0))
		if far {
			handler(w, r)
		}
		return far
	})
}

func TestACalendarThatFailsFarAheadIsStillWatchedNearby(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]http.HandlerFunc{
		"refused":    answering(http.StatusBadRequest, "application/json", `{"error":{"code":"VALIDATION_ERROR"}}`),
		"a web page": answering(http.StatusOK, "text/html", "<html>"),
		"dropped":    func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"hanging":    func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newClockedEventStack(t, setup{}, config.Events{})
			s.addMeeting(sandbox.Ben, "old", 200, sandbox.AdaID)
			s.onFarLists(failure)
			s.subscribe(s.signIn(sandbox.Ada), "/", "calendar.event_created")
			s.rest()
			s.addMeeting(sandbox.Ben, "soon", 3, sandbox.AdaID)
			s.poll()
			contains(t, s.subscriptions(sandbox.AdaID)[0].Degraded, "over 90 days ahead")
			s.tap.off()
			s.pollFarAhead()
			equal(t, "events, and those of the meeting soon", []int{len(s.receiver.with()), len(s.receiver.with("soon"))}, []int{1, 1})
			equal(t, "degraded", s.subscriptions(sandbox.AdaID)[0].Degraded, "")
		})
	}
}

func TestOwnWritesFarAheadAreHeldBackThoughReadsFail(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{BackgroundReads: 10})
	token, down := s.signIn(sandbox.Ada), answering(http.StatusBadGateway, "text/plain", "down")
	var meetings []string
	for range 25 { // more than a minute's budget
		meetings = append(meetings, s.addMeeting(sandbox.Ada, "hers", 150))
	}
	s.subscribe(token, "/", "calendar.event_updated")
	for title, fail := range map[string]func(){
		"while lists fail":     func() { s.onFarLists(down) },
		"while an event fails": func() { s.tap.on(http.MethodGet, meetings[0], down) },
	} {
		for _, id := range meetings {
			s.useTool(token, "update_event", args{"event_id": id, "title": title})
		}
		fail()
		for range 5 {
			s.poll()
		}
		s.tap.off()
		s.pollFarAhead()
		s.pollFarAhead()
		equal(t, "events of her writes "+title, len(s.receiver.with()), 0)
		equal(t, "reads of a poll afterwards", s.tap.during(s.poll).countWith("/calendar/"), 1)
	}
}

func TestAnOwnWriteFarAheadHidesNoColleaguesChange(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token, id := s.signIn(sandbox.Ada), s.addMeeting(sandbox.Ada, "first", 150)
	s.subscribe(token, "/", "calendar.event_updated")
	// The gateway takes what Ada does in Coline itself for a colleague's.
	s.useTool(token, "update_event", args{"event_id": id, "title": "second"})
	s.editMeeting(sandbox.Ada, id, args{"title": "first"})
	s.pollFarAhead()
	equal(t, "events of undoing it", len(s.receiver.with()), 1)

	s.useTool(token, "update_event", args{"event_id": id, "title": "third"})
	s.poll()
	s.editMeeting(sandbox.Ada, id, s.hourInDays(500))
	s.pollFarAhead()
	equal(t, "events of a move out of reach", len(s.receiver.with(`"changed":["time"]`)), 1)

	hour := s.hourInDays(200)
	_, created, _ := strings.Cut(s.useTool(token, "create_event", args{"title": "new", "start": hour["startsAt"], "end": hour["endsAt"], "time_zone": "UTC"}), `"event_id":"`)
	id, _, _ = strings.Cut(created, `"`)
	s.editMeeting(sandbox.Ada, id, args{"title": "renamed"})
	s.poll()
	equal(t, "events of one that she had just made, and in all", []int{len(s.receiver.with("renamed")), len(s.receiver.with())}, []int{1, 3})
}

func TestAnAllDayEventHasTheSameDatesInAWebhookAsInGetEvent(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/", "calendar.event_created")
	date := s.now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 10)
	want := []string{`"start":"` + date.Format(time.DateOnly) + `"`, `"end":"` + date.Format(time.DateOnly) + `"`}
	// Coline does not say whether it counts whole days in UTC or in the event's zone.
	for _, midnight := range []time.Time{date, date.Add(10 * time.Hour)} {
		id := s.inColine(sandbox.Ben, http.MethodPost, "/calendar/events", args{
			"title": "Day off", "isAllDay": true, "timeZone": "Pacific/Honolulu", "attendeeUserIds": []string{sandbox.AdaID},
			"startsAt": midnight, "endsAt": midnight.AddDate(0, 0, 1),
		})
		s.poll()
		contains(t, s.useTool(token, "get_event", args{"event_id": id}), want...)
		contains(t, s.receiver.await(id).body, want...)
	}
}
