package integration

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

const (
	calendarNewYork = "America/New_York"
	calendarBerlin  = "Europe/Berlin"
)

type calendarEntry struct {
	ID          string `json:"event_id"`
	Workspace   string `json:"workspace"`
	Title       string `json:"title"`
	Status      string `json:"status"`
	Start       string `json:"start"`
	End         string `json:"end"`
	TimeZone    string `json:"time_zone"`
	AllDay      bool   `json:"all_day"`
	Recurring   bool   `json:"recurring"`
	Rule        args   `json:"recurrence_rule"`
	MyResponse  string `json:"my_response"`
	Description string `json:"description"`
	Location    string `json:"location"`
	Visibility  string `json:"visibility"`
	Organizer   string `json:"organizer"`
	URL         string `json:"url"`
	Attendees   []struct {
		Email    string `json:"email"`
		Response string `json:"response"`
	} `json:"attendees"`
}

func (e calendarEntry) it() args      { return calendarEventArgs(e.ID) }
func (e calendarEntry) times() string { return e.Start + " " + e.End }

func (e calendarEntry) emails() (emails []string) {
	for _, attendee := range e.Attendees {
		emails = append(emails, attendee.Email)
	}
	return emails
}

type calendarWrite struct {
	Event   calendarEntry `json:"event"`
	Invites []struct {
		Email  string `json:"email"`
		Status string `json:"status"`
	} `json:"invites"`
	Status      string          `json:"status"`
	ApprovalURL string          `json:"approval_url"`
	Note        string          `json:"note"`
	Clashes     []calendarEntry `json:"clashes"`
	Busy        []string        `json:"busy_attendees"`
	Repeat      bool            `json:"repeat"`
}

func (w calendarWrite) invited() map[string]string {
	statuses := map[string]string{}
	for _, invite := range w.Invites {
		statuses[invite.Email] = invite.Status
	}
	return statuses
}

type calendarPage struct {
	Events     []calendarEntry `json:"events"`
	Elsewhere  []calendarEntry `json:"events_elsewhere"`
	Complete   bool            `json:"complete"`
	NextCursor string          `json:"next_cursor"`
	Note       string          `json:"note"`
}

func (p calendarPage) only(id string) []calendarEntry {
	return slices.DeleteFunc(slices.Clone(p.Events), func(e calendarEntry) bool { return e.ID != id })
}

var calendarMeeting = inAcme.with("title", "Planning", "start", "2031-03-07T09:00", "end", "2031-03-07T10:30", "time_zone", calendarNewYork)

func calendarEventArgs(id string) args { return inAcme.with("event_id", id) }

func (a *assistant) schedule(pairs ...any) calendarWrite {
	a.t.Helper()
	return result[calendarWrite](a, "create_event", calendarMeeting.with(pairs...))
}

func (a *assistant) changeEvent(event calendarEntry, pairs ...any) calendarWrite {
	a.t.Helper()
	return result[calendarWrite](a, "update_event", event.it().with(pairs...))
}

func (a *assistant) agenda(start, end string, pairs ...any) calendarPage {
	a.t.Helper()
	return result[calendarPage](a, "list_events", inAcme.with("start", start, "end", end).with(pairs...))
}

func TestCalendarShowsEachPersonTheirOwn(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, dev := s.connect(sandbox.Ada), s.connect(sandbox.Dev)
		start, end := time.Now().AddDate(0, 0, -2).Format(time.DateOnly), time.Now().AddDate(0, 0, 14).Format(time.DateOnly)
		ada.call("create_task", onEngineering.with("title", "Not an event", "due_date", end, "assignee_emails", []string{sandbox.Ada}))
		titles := func(page calendarPage) []string {
			found := map[string]bool{}
			for _, event := range page.Events {
				found[event.Title+event.Status] = true
			}
			return slices.Sorted(maps.Keys(found))
		}
		mine := ada.agenda(start, end)
		equal(t, "Ada's", titles(mine), []string{"Budget check-incanceled", "Dentist", "Design review", "Standup", "Team offsite"})
		contains(t, mine.Note, "Left out: 1", "workspace")
		equal(t, "all that Ada sees", len(ada.agenda(start, end, "calendars", "Workspace").only(sandbox.DemoPracticeEvent)), 1)
		equal(t, "all that Dev sees", titles(dev.agenda(start, end, "calendars", "workspace")), []string{"Demo practice", "Standup", "Team offsite"})

		review := calendarEventArgs(sandbox.DesignReviewEvent)
		event := result[calendarEntry](ada, "get_event", review)
		equal(t, "the review", []string{event.Organizer, event.MyResponse, event.Location}, []string{sandbox.Chloe, "needs_action", "Room 2"})
		dev.refused("get_event", review, "cannot see it")
		dev.refused("respond_to_event", review.with("response", "accepted"), "cannot see it")
		ada.refused("update_event", review.with("cancel", true), "organizer")

		own := dev.schedule("attendees", []string{"ADA@example.com"})
		equal(t, "Dev's invites", own.invited(), map[string]string{sandbox.Ada: "joined"})
		equal(t, "the status", dev.changeEvent(own.Event, "cancel", true).Event.Status, "canceled")
		contains(t, dev.changeEvent(own.Event, "title", "Later").Note, "still cancelled")
		equal(t, "the status that Ada sees", ada.agenda("2031-03-07", "2031-03-07").only(own.Event.ID)[0].Status, "canceled")
		equal(t, "the restored status", dev.changeEvent(own.Event, "clear", []string{"cancel"}).Event.Status, "")
	})
}

func TestCalendarScheduleSpansThePersonsWorkspaces(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	const day = "2031-03-07"
	here, there := ada.schedule().Event, ada.schedule("workspace", sandbox.SideProject, "start", day+"T08:00").Event
	mine := ada.agenda(day, day)
	if len(mine.only(here.ID)) != 1 || len(mine.only(there.ID)) != 0 || len(mine.Elsewhere) != 1 || !mine.Complete {
		t.Fatalf("the day is %+v", mine)
	}
	contains(t, ada.call("get_event", args{"workspace": mine.Elsewhere[0].Workspace, "event_id": mine.Elsewhere[0].ID}), there.Start)
	equal(t, "elsewhere in one workspace's calendars", ada.agenda(day, day, "calendars", "workspace").Elsewhere, nil)

	var paged calendarPage
	for !paged.Complete {
		page := ada.agenda(day, day, "limit", 1, "cursor", paged.NextCursor)
		equal(t, "rows on a page", len(page.Events)+len(page.Elsewhere), 1)
		page.Events, page.Elsewhere = append(paged.Events, page.Events...), append(paged.Elsewhere, page.Elsewhere...)
		paged = page
	}
	equal(t, "the pages together", paged, mine)

	for status, complete := range map[int]bool{http.StatusBadGateway: false, http.StatusForbidden: true} {
		s.tap.on(http.MethodGet, sandbox.SideProject+"/calendar/events", answering(status, "application/json", `{"error":{"code":"WORKSPACE_INACTIVE"}}`))
		part := ada.agenda(day, day)
		equal(t, "the events that could be read", part.Events, mine.Events)
		equal(t, fmt.Sprint("complete after ", status), part.Complete, complete)
		contains(t, part.Note, sandbox.SideProject)
		ada.refused("list_events", args{"workspace": sandbox.SideProject, "start": day, "end": day}, fmt.Sprint(status))
	}
}

func TestCalendarPagesLoseNothingWhenAnotherWorkspaceFails(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	const day = "2031-03-07"
	ada.schedule("workspace", sandbox.SideProject, "start", day+"T01:00")
	ada.schedule("start", day+"T02:00")
	ada.schedule("start", day+"T03:00")
	whole := ada.agenda(day, day)
	failing := answering(http.StatusBadGateway, "application/json", `{}`)

	first := ada.agenda(day, day, "limit", 2)
	s.tap.on(http.MethodGet, sandbox.SideProject+"/calendar/events", failing)
	equal(t, "with a failure on page 2", append(first.Events, ada.agenda(day, day, "cursor", first.NextCursor).Events...), whole.Events)

	first = ada.agenda(day, day, "limit", 1)
	s.tap.off()
	rest := ada.agenda(day, day, "cursor", first.NextCursor)
	equal(t, "with a failure on page 1", append(first.Events, rest.Events...), whole.Events)
	equal(t, "complete after a gap", rest.Complete, false)
	ada.refused("list_events", inAcme.with("start", day, "end", day, "cursor", "100"), "is not a next_cursor")

	s.tap.on(http.MethodGet, "/me/workspaces", failing)
	alone := s.connect(sandbox.Chloe).agenda(day, day)
	equal(t, "complete without the list of workspaces", alone.Complete, false)
	contains(t, alone.Note, "other workspaces")
}

func TestCalendarDoesNotWaitOutAnotherWorkspace(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Settings: "deadline 5m"})
	token, here := s.signIn(sandbox.Ada), s.connect(sandbox.Ada).schedule().Event
	s.hold(http.MethodGet, sandbox.SideProject+"/calendar/events")
	answer := make(chan reply, 1)
	go func() {
		answer <- s.rpc(token, toolCall(1, "list_events", inAcme.with("start", "2031-03-07", "end", "2031-03-07")))
	}()
	contains(t, receive(t, "the list, long before the deadline", answer).Body, here.ID, `"complete":false`, sandbox.SideProject)
}

func TestCalendarTimes(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada := s.connect(sandbox.Ada)
		event := ada.schedule("time_zone", "america/new york").Event
		equal(t, "the new event", event.times()+" "+event.TimeZone, "2031-03-07T09:00:00-05:00 2031-03-07T10:30:00-05:00 America/New_York")
		for _, step := range []struct {
			change []any
			want   string
		}{
			{[]any{"start", "March 10, 2031 9am"}, "2031-03-10T09:00:00-04:00 2031-03-10T10:30:00-04:00"},
			{[]any{"end", "2031-03-10T15:00Z"}, "2031-03-10T09:00:00-04:00 2031-03-10T11:00:00-04:00"},
			{[]any{"start", "2031-03-09T01:00"}, "2031-03-09T01:00:00-05:00 2031-03-09T04:00:00-04:00"},
			{[]any{"time_zone", calendarBerlin}, "2031-03-09T07:00:00+01:00 2031-03-09T09:00:00+01:00"},
			{[]any{"all_day", true}, "2031-03-09 2031-03-09"},
			{[]any{"end", "2031-03-10", "all_day", false}, "2031-03-09 2031-03-10"},
			{[]any{"start", "2031-03-29"}, "2031-03-29 2031-03-30"},
			{[]any{"time_zone", "Pacific/Auckland"}, "2031-03-29 2031-03-30"},
			{[]any{"start", "2031-07-01T09:00", "end", "2031-07-01T10:00"}, "2031-07-01T09:00:00+12:00 2031-07-01T10:00:00+12:00"},
		} {
			equal(t, fmt.Sprint(step.change), ada.changeEvent(event, step.change...).Event.times(), step.want)
		}

		for _, day := range [][2]string{
			{"2031-03-30", "2031-03-30"}, {"2031-03-30T00:00", "2031-03-31T00:00"}, {"2031-03-30T00:00Z", "2031-03-30T23:59:59Z"},
			{"2031-03-29T23:00Z", "2031-03-30T22:00Z"}, {"2031-03-30T00:00Z", "2031-03-30T00:00Z"},
		} {
			sent := s.tap.during(func() {
				event = ada.schedule("start", day[0], "end", day[1], "time_zone", calendarBerlin, "all_day", day[0] != "2031-03-30").Event
			})
			equal(t, fmt.Sprint(day), event.times(), "2031-03-30 2031-03-30")
			contains(t, sent.withMethod(http.MethodPost)[0].Body, `"startsAt":"2031-03-29T23:00:00Z","endsAt":"2031-03-30T22:00:00Z"`, `"isAllDay":true`)
		}
		for day, want := range map[string]int{"2031-03-29": 0, "2031-03-30": 1, "2031-03-31": 0} {
			for _, zone := range []string{"", "America/Los_Angeles", "Asia/Tokyo"} {
				equal(t, "all-day events on "+day+" in "+zone, len(ada.agenda(day, day, "time_zone", zone).only(event.ID)), want)
			}
		}
		late := ada.schedule("start", "2031-05-05T22:00", "end", "2031-05-05T23:00").Event
		equal(t, "on its own date", ada.agenda("2031-05-05", "2031-05-05").only(late.ID)[0].Start, late.Start)
		equal(t, "on its date in UTC", len(ada.agenda("2031-05-06", "2031-05-06").only(late.ID)), 0)
		equal(t, "in Berlin", ada.agenda("2031-05-06", "2031-05-06", "time_zone", calendarBerlin).only(late.ID)[0].Start, "2031-05-06T04:00:00+02:00")
	})
}

func TestCalendarRefusesBadInputBeforeWriting(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	timed, offsite := ada.schedule().Event.it(), calendarEventArgs(sandbox.OffsiteEvent)
	sent := s.tap.during(func() {
		create := func(want string, pairs ...any) { ada.refused("create_event", calendarMeeting.with(pairs...), want) }
		create("start: 02:30 on 2031-03-09 does not exist", "start", "2031-03-09T02:30", "end", "2031-03-09T05:00")
		create("end: 01:30 on 2031-11-02 happens twice", "end", "2031-11-02T01:30")
		create("end: 2031-03-07T09:00:00-05:00 must be after", "end", "2031-03-07T09:00")
		create("end: 2031-03-06 is before start", "start", "2031-03-07", "end", "2031-03-06")
		create("end: 2031-03-06 is before start", "all_day", true, "end", "2031-03-06T12:00")
		create("end: has no time of day", "end", "2031-03-08")
		create(`start: "03/07/2031" could put`, "start", "03/07/2031")
		create(`time_zone: "Europe/Berln" is not an IANA time zone name. The nearest is Europe/Berlin`, "time_zone", "Europe/Berln")
		create("America/Los_Angeles", "time_zone", "PST")
		create("time_zone", "time_zone", "Local")
		create(`attendees: "ben@example" is not one email address. Did you mean "ben@example.com"?`, "attendees", []string{"ben@example"})
		create("not one email address", "attendees", []string{"a@b.test\r\nBcc: c@d.test"})
		for _, pasted := range []string{"ben@example.com\u200b", "“ben@example.com”", "'ben@example.com'"} {
			create(`Did you mean "ben@example.com"?`, "attendees", []string{pasted})
		}
		create("recurrence_rule.frequency", "recurrence_rule", args{"count": 3})
		create("recurrence_rule.until", "recurrence_rule", args{"frequency": "daily", "until": "2031-03-06"})

		ada.refused("update_event", timed.with("title", "", "attendees", []string{}, "all_day", false, "cancel", false,
			"recurrence_rule", args{"frequency": "", "interval": 1, "count": 0}), "Nothing to change")
		ada.refused("update_event", timed.with("title", "New", "end", "2031-03-07T08:00"), "end:", "must be after")
		ada.refused("update_event", timed.with("start", "2031-03-08"), "start: has no time of day")
		ada.refused("update_event", offsite.with("start", "2031-03-08T09:00"), "end: is needed too")
		ada.refused("update_event", timed.with("location", "Here", "clear", []string{"location"}), "clear: location")
		ada.refused("update_event", offsite.with("remove_attendees", []string{sandbox.Ada}), "organizer")
		ada.refused("update_event", offsite.with("remove_attendees", []string{"bne@example.com"}), "remove_attendees", `Did you mean "ben@example.com"`)
		ada.refused("respond_to_event", offsite.with("response", "accept"), `Did you mean "accepted"`)
	})
	equal(t, "requests that are not reads", len(sent)-len(sent.withMethod(http.MethodGet)), 0)
}

func TestCalendarRangeIs93CalendarDaysAndPaged(t *testing.T) {
	t.Parallel()
	ada := newStack(t, setup{}).connect(sandbox.Ada)
	for _, c := range []struct{ start, longest, tooLong, zone, nearest string }{
		{"2031-09-01", "2031-12-02", "2031-12-03", "", ""},
		{"2031-09-01", "2031-12-02", "2031-12-03", calendarNewYork, ""},
		{"2031-09-01T00:00", "2031-12-03T00:00", "2031-12-03T00:01", calendarNewYork, "2031-12-03T00:00:00-05:00"},
		{"2031-01-01T00:00", "2031-04-04T00:00", "2031-04-04T00:01", calendarNewYork, "2031-04-04T00:00:00-04:00"},
		{"2031-09-01T00:00-04:00", "2031-12-03T00:00-05:00", "2031-12-03T00:01-05:00", "", "2031-12-03T00:00:00-04:00"},
	} {
		ada.agenda(c.start, c.longest, "time_zone", c.zone)
		ada.refused("list_events", inAcme.with("start", c.start, "end", c.tooLong, "time_zone", c.zone), "end:", "93 days", cmp.Or(c.nearest, c.longest))
	}
	ada.refused("list_events", inAcme.with("start", "2031-09-02", "end", "2031-09-01"), "end: 2031-09-01 is before start")
	ada.refused("list_events", inAcme.with("start", "2031-09-01T09:00", "end", "2031-09-01T17:00"), "time_zone: is needed")

	// Over all zones these dates span more than 93 days, so Coline is asked in two parts.
	across := ada.schedule("start", "2031-09-30T09:00", "end", "2031-10-03T09:00").Event
	last := ada.schedule("start", "2031-10-01T23:00", "end", "2031-10-01T23:30").Event
	quarter := ada.agenda("2031-07-01", "2031-10-01", "time_zone", calendarNewYork, "limit", 500)
	equal(t, "events across and after the cut", []int{len(quarter.only(across.ID)), len(quarter.only(last.ID))}, []int{1, 1})

	ada.schedule("recurrence_rule", args{"frequency": "daily"})
	whole := ada.agenda("2031-03-07", "2031-04-07", "limit", 500)
	first := ada.agenda("2031-03-07", "2031-04-07", "limit", 40)
	second := ada.agenda("2031-03-07", "2031-04-07", "cursor", first.NextCursor)
	equal(t, "complete", []bool{whole.Complete, first.Complete, second.Complete}, []bool{true, false, true})
	equal(t, "the pages together", append(first.Events, second.Events...), whole.Events)

	// 93 days and 66 standups are more than one result holds.
	first = ada.agenda("2031-03-07", "2031-06-07", "limit", 500)
	second = ada.agenda("2031-03-07", "2031-06-07", "limit", 500, "cursor", first.NextCursor)
	equal(t, "a list that does not fit", []any{first.Complete, second.Complete, len(first.Events) + len(second.Events)}, []any{false, true, 93 + 66})
}

func TestCalendarSeriesChangeOnlyAsAWhole(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada, ben := s.connect(sandbox.Ada), s.connect(sandbox.Ben)
		series := ada.schedule("attendees", []string{sandbox.Ben}, "recurrence_rule", args{"frequency": "Weekly", "by_day": []string{"fr", "MO"}, "until": "2031-03-14"}).Event
		starts := func() (starts []string) {
			for _, event := range ben.agenda("2031-03-01", "2031-03-31").only(series.ID) {
				starts = append(starts, event.Start+event.Status)
			}
			return starts
		}
		for _, change := range [][]any{{"cancel", true}, {"title", "New"}, {"start", "2031-03-10T11:00"}, {"clear", []string{"recurrence_rule"}}} {
			ada.refused("update_event", series.it().with(change...), "series: true", "Coline itself", s.SiteURL)
		}
		ben.refused("respond_to_event", series.it().with("response", "declined"), "series: true")
		ada.refused("update_event", series.it().with("series", true, "start", "2031-03-10T11:00"), "begins on 2031-03-07", "recurrence_rule")
		equal(t, "after refusals", starts(), []string{"2031-03-07T09:00:00-05:00", "2031-03-10T09:00:00-04:00", "2031-03-14T09:00:00-04:00"})

		ada.changeEvent(series, "series", true, "start", "2031-03-07T23:00")
		equal(t, "at a new time", starts(), []string{"2031-03-07T23:00:00-05:00", "2031-03-10T23:00:00-04:00", "2031-03-14T23:00:00-04:00"})
		moved := ada.changeEvent(series, "series", true, "start", "2031-03-10T08:00", "recurrence_rule", series.Rule)
		contains(t, moved.Note, "it began at 2031-03-07T23:00")
		equal(t, "from a new date", starts(), []string{"2031-03-10T08:00:00-04:00", "2031-03-14T08:00:00-04:00"})
		sent := s.tap.during(func() { ada.changeEvent(series, "series", true, "clear", []string{"recurrence_rule"}) })
		equal(t, "the change", sent.withMethod(http.MethodPatch)[0].Body, `{"recurrenceRule":null}`)
		equal(t, "no longer repeating", starts(), []string{"2031-03-10T08:00:00-04:00"})
	})
}

func TestCalendarUpdateKeepsWhatItWasNotAskedToChange(t *testing.T) {
	t.Parallel()
	inBothModes(t, func(t *testing.T, s *stack) {
		ada := s.connect(sandbox.Ada)
		repeatedHour := ada.schedule("start", "2031-11-02T01:15-05:00", "end", "2031-11-02T01:45-05:00", "description", "Agenda\r\n  one", "location", "Room 1",
			"recurrence_rule", args{"frequency": "monthly", "until": "2032-06-02"}).Event
		for _, id := range []string{sandbox.StandupEvent, sandbox.OffsiteEvent, sandbox.DentistEvent, repeatedHour.ID} {
			e := result[calendarEntry](ada, "get_event", calendarEventArgs(id))
			equal(t, "passed back", ada.changeEvent(e, "series", true, "title", e.Title, "start", e.Start, "end", e.End, "time_zone", e.TimeZone,
				"all_day", e.AllDay, "description", e.Description, "location", e.Location, "visibility", e.Visibility,
				"attendees", e.emails(), "recurrence_rule", e.Rule).Event, e)
			sent := s.tap.during(func() {
				ada.changeEvent(e, "series", true, "title", "Renamed", "start", "", "all_day", false, "attendees", []string{}, "location", nil)
			})
			equal(t, "the change", sent.withMethod(http.MethodPatch)[0].Body, `{"title":"Renamed"}`)
		}
		cleared := ada.changeEvent(repeatedHour, "series", true, "clear", []string{"location"}).Event
		equal(t, "after clearing", []string{cleared.Location, cleared.Description}, []string{"", "Agenda\n  one"})
	})
}

func TestCalendarToolsCostWhatTheyState(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	ada := s.connect(sandbox.Ada)
	event := ada.schedule("attendees", []string{sandbox.Ben}).Event // caches the members
	size := 0
	for _, tool := range tools.AtMCP() {
		arguments := map[string]args{
			"list_events":      inAcme.with("start", "2031-03-01", "end", "2031-03-31", "calendars", "workspace"),
			"get_event":        event.it(),
			"create_event":     calendarMeeting.with("attendees", []string{sandbox.Dev}),
			"update_event":     event.it().with("start", "2031-03-08T09:00", "add_attendees", []string{sandbox.Dev}),
			"find_time":        calendarSearch,
			"respond_to_event": calendarEventArgs(sandbox.DesignReviewEvent).with("response", "accepted"),
		}[tool.Name]
		if arguments == nil {
			continue
		}
		// The stated number is for a person with one workspace, and an update that leaves the times alone.
		more := map[string]int{"create_event": 1, "update_event": 3, "find_time": 1}[tool.Name]
		equal(t, tool.Name+"'s calls", len(s.tap.during(func() { ada.call(tool.Name, arguments) })), tool.Calls+more)
		input, err := json.Marshal(tool.Input)
		must(t, err)
		size += len(tool.Name) + len(tool.Description) + len(input)
	}
	if t.Logf("%d bytes", size); size > 7000 {
		t.Errorf("the calendar tools take %d bytes, which is over 7000", size)
	}
	ada.agenda("2031-03-01", "2031-03-31") // caches the workspaces
	equal(t, "calls to list two workspaces", len(s.tap.during(func() { ada.agenda("2031-03-01", "2031-03-31") })), 3)
	guest := []string{"zoe@partner.test"}
	equal(t, "calls to create with a guest", len(s.tap.during(func() { ada.schedule("attendees", guest) })), 5)
	equal(t, "calls to add a guest", len(s.tap.during(func() { ada.changeEvent(event, "add_attendees", guest) })), 3)
}

func BenchmarkListEvents(b *testing.B) {
	s := newStack(b, setup{})
	token := s.signIn(sandbox.Ada)
	for _, count := range []int{10, 1000, 20000} {
		var items []string
		for i := range count {
			start := time.Date(2031, 3, 1, 12, i*6, 0, 0, time.UTC)
			items = append(items, fmt.Sprintf(`{"id":"evt_%d","title":"Meeting","startsAt":%q,"endsAt":%q,"timeZone":"Europe/Berlin","status":"active","myResponse":"accepted"}`,
				i, start.Format(time.RFC3339), start.Add(time.Hour).Format(time.RFC3339)))
		}
		s.tap.on(http.MethodGet, "/calendar/events", answering(http.StatusOK, "application/json", `{"data":{"items":[`+strings.Join(items, ",")+`]}}`))
		for _, zone := range []string{"", "UTC"} {
			b.Run(fmt.Sprint(count, zone), func(b *testing.B) {
				for b.Loop() {
					contains(b, s.rpc(token, toolCall(1, "list_events", inAcme.with("start", "2031-03-01", "end", "2031-05-31", "time_zone", zone))).Body, "evt_9")
				}
			})
		}
	}
}

func TestCalendarListsAnAllDayEventAtEveryHourOfItsDate(t *testing.T) {
	t.Parallel()
	ada := newStack(t, setup{}).connect(sandbox.Ada)
	holiday := ada.schedule("start", "2031-03-07", "end", "2031-03-07", "time_zone", calendarBerlin).Event
	meeting := ada.schedule().Event
	for _, c := range []struct {
		start, end, zone   string
		holidays, meetings int
	}{
		{"2031-03-07T16:00", "2031-03-07T18:00", "America/Los_Angeles", 1, 0},
		{"2031-03-07T06:00", "2031-03-07T07:00", "Asia/Tokyo", 1, 0},
		{"2031-03-06T20:00", "2031-03-07T00:00", calendarNewYork, 0, 0},
		{"2031-03-07T08:00", "2031-03-07T09:00", calendarNewYork, 1, 0},
		{"2031-03-07T10:00", "2031-03-07T11:00", calendarNewYork, 1, 1},
		{"2031-03-07T10:30", "2031-03-07T11:00", calendarNewYork, 1, 0},
	} {
		page := ada.agenda(c.start, c.end, "time_zone", c.zone)
		equal(t, c.start+" in "+c.zone, []int{len(page.only(holiday.ID)), len(page.only(meeting.ID))}, []int{c.holidays, c.meetings})
	}
}
