package integration

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const calendarGuest = "zoe@partner.test"

// calendarIgnoring plays a Coline that drops a part of the request without a word.
func calendarIgnoring(s *stack, pattern string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the tap has it in memory
		r.Body = io.NopCloser(strings.NewReader(regexp.MustCompile(pattern).ReplaceAllString(string(body), "")))
		s.coline.ServeHTTP(w, r)
	}
}

// calendarRenaming plays a Coline whose reply has another name for a field than the assumed one.
func calendarRenaming(s *stack, field string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		s.coline.ServeHTTP(reply, r)
		answering(reply.Code, "application/json", strings.ReplaceAll(reply.Body.String(), `"`+field+`"`, `"other"`))(w, r)
	}
}

func TestCalendarInvitesSayWhatBecameOfEachPerson(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
	created := ada.schedule("attendees", []string{"Ben Carter <BEN@example.com>", sandbox.Ben, calendarGuest, "ZOE@partner.test"})
	event := created.Event
	equal(t, "invites", created.invited(), map[string]string{sandbox.Ben: "joined", calendarGuest: "waiting_for_approval"})
	equal(t, "the status", created.Status, "waiting_for_approval")
	contains(t, created.ApprovalURL, s.SiteURL)
	contains(t, created.Note, "not sent", "Do not resend", "seven days")
	equal(t, "Ben's answer", result[calendarWrite](ben, "respond_to_event", event.it().with("response", "Tentative")).Event.MyResponse, "tentative")

	more := ada.changeEvent(event, "add_attendees", []string{calendarGuest, sandbox.Dev}, "outside_guests", []string{"chleo@example.com"})
	equal(t, "invites", more.invited(), map[string]string{"chleo@example.com": "waiting_for_approval", calendarGuest: "already_listed", sandbox.Dev: "joined"})

	mended := ada.changeEvent(event, "remove_attendees", []string{"chleo@example.com", sandbox.Dev}, "add_attendees", []string{sandbox.Chloe})
	equal(t, "attendees", mended.Event.emails(), []string{sandbox.Ada, sandbox.Ben, sandbox.Chloe, calendarGuest})
	equal(t, "Ben's answer later", mended.Event.Attendees[1].Response, "tentative")
	equal(t, "invites after a move", ada.changeEvent(event, "start", "2031-03-08T09:00").invited(), map[string]string{calendarGuest: "waiting_for_approval"})

	replaced := ada.changeEvent(event, "attendees", []string{sandbox.Ben})
	equal(t, "attendees", replaced.Event.emails(), []string{sandbox.Ada, sandbox.Ben})
	contains(t, replaced.Note, "Taken off the event: chloe@example.com, "+calendarGuest)
	equal(t, "attendees", ada.changeEvent(event, "clear", []string{"attendees"}).Event.emails(), []string{sandbox.Ada})
	ben.refused("respond_to_event", event.it().with("response", "accepted"), "cannot see it")
	ada.refused("respond_to_event", calendarEventArgs(sandbox.DemoPracticeEvent).with("response", "accepted"), "Only an attendee")
	contains(t, ben.call("respond_to_event", calendarEventArgs(sandbox.StandupEvent).with("response", "declined", "series", true)), `"my_response":"declined"`)
}

func TestCalendarRefusesAMistypedTeammateBeforeWriting(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	event := ada.schedule("attendees", []string{sandbox.Ben, sandbox.Chloe}).Event
	const lookalike = "chleo@example.com"
	seen := s.tap.during(func() {
		for _, typed := range []string{lookalike, "Chloe <CHLOE@exmple.com>", "chloe@example.co"} {
			people, advice := []string{sandbox.Ben, typed}, `Did you mean "chloe@example.com"?`
			ada.refused("create_event", calendarMeeting.with("attendees", people), "attendees: ", advice, "outside_guests")
			ada.refused("update_event", event.it().with("attendees", people), "attendees: ", advice)
			ada.refused("update_event", event.it().with("add_attendees", people, "outside_guests", []string{calendarGuest}), "add_attendees: ", advice)
		}
		ada.refused("update_event", event.it().with("outside_guests", []string{"Chleo"}), "outside_guests: ", "not one email address")
	})
	equal(t, "reads", len(seen.withMethod(http.MethodGet)), len(seen))

	confirmed := ada.schedule("attendees", []string{sandbox.Ben, lookalike}, "outside_guests", []string{"Chleo <CHLEO@example.com>"})
	equal(t, "invites", confirmed.invited(), map[string]string{sandbox.Ben: "joined", lookalike: "waiting_for_approval"})
	equal(t, "a guest who is kept", ada.changeEvent(confirmed.Event, "attendees", []string{lookalike}).Event.emails(), []string{sandbox.Ada, lookalike})
	equal(t, "a guest who is added", ada.changeEvent(event, "outside_guests", []string{lookalike}).Event.emails(), []string{sandbox.Ada, sandbox.Ben, sandbox.Chloe, lookalike})
}

func TestCalendarAttendeeEditsAtOnceAllHold(t *testing.T) {
	t.Parallel()
	ada := newStack(t, setup{}).connect(sandbox.Ada)
	event := ada.schedule().Event
	var edits sync.WaitGroup
	for i := range 6 {
		edits.Go(func() { ada.changeEvent(event, "add_attendees", []string{fmt.Sprintf("guest%d@partner.test", i)}) })
	}
	edits.Wait()
	equal(t, "attendees", len(result[calendarEntry](ada, "get_event", event.it()).Attendees), 7)
}

func TestCalendarClaimsNothingInPublishedOnlyMode(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Sandbox: sandbox.Options{PublishedOnly: true}})
	ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
	event := ada.schedule("attendees", []string{sandbox.Ben}).Event
	before := ada.agenda("2031-03-07", "2031-03-07")

	ada.refused("create_event", calendarMeeting.with("attendees", []string{sandbox.Ben, calendarGuest}), "attendees from outside the workspace", "Nothing was changed")
	ada.refused("update_event", event.it().with("title", "New", "add_attendees", []string{sandbox.Dev, calendarGuest}), calendarGuest, "No one was invited")
	ben.refused("respond_to_event", event.it().with("response", "accepted"), "does not serve respond_to_event", "Nothing was changed")
	equal(t, "the day", ada.agenda("2031-03-07", "2031-03-07"), before)
	equal(t, "the event", result[calendarEntry](ada, "get_event", event.it()), event)

	teammates := ada.changeEvent(event, "add_attendees", []string{sandbox.Dev}, "remove_attendees", []string{sandbox.Ben})
	equal(t, "attendees", teammates.Event.emails(), []string{sandbox.Ada, sandbox.Dev})
}

func TestCalendarReportsWhatColineIgnored(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	people := []string{sandbox.Ben, calendarGuest}

	s.tap.on(http.MethodPost, "/events", calendarIgnoring(s, `,"guestAttendees":\[.*?\]`))
	dropped := ada.schedule("attendees", people)
	equal(t, "invites", dropped.invited(), map[string]string{sandbox.Ben: "joined", calendarGuest: "not_added"})
	contains(t, dropped.Note, "without "+calendarGuest)

	s.tap.on(http.MethodPost, "/events", calendarRenaming(s, "externalEmails"))
	silent := ada.schedule("attendees", people)
	equal(t, "invites", silent.invited(), map[string]string{sandbox.Ben: "joined", calendarGuest: "unconfirmed"})
	equal(t, "claims about mail", silent.Status+silent.ApprovalURL+dropped.Status+dropped.ApprovalURL, "")

	event := silent.Event
	s.tap.on(http.MethodPatch, event.ID, calendarIgnoring(s, `,"guestAttendees":\[\]|,"status":"canceled"`))
	contains(t, ada.changeEvent(event, "title", "New", "cancel", true, "remove_attendees", []string{calendarGuest}).Note,
		"did not remove "+calendarGuest, "did not cancel")

	s.tap.on(http.MethodGet, event.ID, calendarRenaming(s, "guestEmail"))
	ada.refused("update_event", event.it().with("add_attendees", []string{"yan@partner.test"}), "could erase")
	equal(t, "attendees", ada.changeEvent(event, "add_attendees", []string{sandbox.Dev}).Event.emails(), []string{sandbox.Ada, sandbox.Ben, sandbox.Dev, calendarGuest})
	s.tap.on(http.MethodGet, event.ID, calendarRenaming(s, "attendees"))
	ada.refused("update_event", event.it().with("add_attendees", []string{sandbox.Chloe}), "could erase")

	answer := calendarEventArgs(sandbox.DesignReviewEvent).with("response", "declined")
	s.tap.on(http.MethodPatch, "/response", answering(http.StatusOK, "application/json", `{"data":{"ok":true}}`))
	ada.refused("respond_to_event", answer, "did not record", "needs_action")
	s.tap.on(http.MethodPatch, "/response", calendarRenaming(s, "event"))
	sent := s.tap.during(func() { contains(t, ada.call("respond_to_event", answer), `"my_response":"declined"`) })
	equal(t, "calls with a read back", len(sent), 3)

	s.tap.on(http.MethodPost, "/events", s.tap.cutAfterActing)
	sent = s.tap.during(func() { ada.refused("create_event", calendarMeeting, "outcome is unknown") })
	equal(t, "attempts", len(sent), 1)
}
