package sandbox_test

import (
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	events   = acme + "/calendar/events"
	lunch    = `"title":"Lunch","startsAt":"2027-03-05T12:00:00Z","endsAt":"2027-03-05T13:00:00Z","timeZone":"UTC"`
	oneGuest = `"guestAttendees":[{"email":"morgan@example.org","name":"Morgan","timeZone":"Asia/Tokyo"}]`
)

func TestAgendaMixesTasksWithWhatThePersonMaySee(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	const days = events + "?start=2027-03-04T15:00:00Z&end=2027-03-08T00:00:00Z"
	s.as(sandbox.Ada).get(days).
		want("data.items.*.title", "[Design review Fix login redirect loop Standup Demo practice Dentist Budget check-in]").
		want("data.items.*.myResponse", "[needs_action <nil> accepted <nil> accepted accepted]").
		want("data.items.0.recurrenceRule", "map[]").want("data.items.1.kind", "task").want("data.items.5.status", "canceled")
	dev := s.as(sandbox.Dev)
	dev.get(days).want("data.items.*.title", "[Standup Demo practice]")
	dev.get(events+"/"+sandbox.DentistEvent).wantError(404, "NOT_FOUND")
	dev.get(events + "?start=2027-03-04&end=2027-03-05").wantInvalid("start")
	dev.get(events + "?start=2027-03-10T00:00:00Z&end=2027-06-11T00:00:01Z").wantInvalid("end")
}

func TestOccurrences(t *testing.T) {
	// New York's clocks go forward on 14 March 2027.
	const friday = `"startsAt":"2027-03-12T09:00:00-05:00","endsAt":"2027-03-12T10:00:00-05:00"`
	for name, test := range map[string]struct{ fields, rule, ends string }{
		"daily keeps the local time": {
			friday, `"frequency":"daily","interval":2,"count":2`, "[2027-03-12T15:00:00.000Z 2027-03-14T14:00:00.000Z]",
		},
		"weeks start on Monday": {
			friday, `"frequency":"weekly","interval":2,"byDay":["MO","FR"],"until":"2027-03-26T13:00:00Z"`,
			"[2027-03-12T15:00:00.000Z 2027-03-22T14:00:00.000Z 2027-03-26T14:00:00.000Z]",
		},
		"a short day is still whole": {
			`"isAllDay":true,"startsAt":"2027-03-13T00:00:00-05:00","endsAt":"2027-03-14T00:00:00-05:00"`,
			`"frequency":"daily","interval":1,"count":2`, "[2027-03-14T05:00:00.000Z 2027-03-15T04:00:00.000Z]",
		},
		"monthly skips short months and counts from the start": {
			`"startsAt":"2027-01-31T09:00:00-05:00","endsAt":"2027-01-31T10:00:00-05:00"`,
			`"frequency":"monthly","interval":1,"count":2`, "[2027-03-31T14:00:00.000Z]",
		},
		"yearly": {
			`"startsAt":"2020-06-01T09:00:00-04:00","endsAt":"2020-06-01T10:00:00-04:00"`,
			`"frequency":"yearly","interval":1`, "[2027-06-01T14:00:00.000Z]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			const side = "/workspaces/side-project/calendar/events"
			ada := newSite(t, sandbox.Options{}).as(sandbox.Ada)
			ada.post(side, `{"title":"Run","timeZone":"America/New_York",`+test.fields+`,"recurrenceRule":{`+test.rule+`}}`).wantStatus(201)
			ada.get(side+"?start=2027-03-10T00:00:00Z&end=2027-06-11T00:00:00Z").want("data.items.*.endsAt", test.ends)
		})
	}
}

func TestEventLifecycle(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada, ben := s.as(sandbox.Ada), s.as(sandbox.Ben)
	made := ada.post(events, `{`+lunch+`,"attendeeUserIds":["`+sandbox.BenID+`"],
		"linkInputs":[{"linkType":"file","fileId":"`+sandbox.LaunchPlanDoc+`"}]}`).
		want("data.externalEmails", absent).want("data.event.links.0.file.name", "Launch plan")
	event := events + "/" + made.at("data.event.id")

	ben.patch(event+"/response", `{"responseStatus":"declined"}`).want("data.event.myAttendance.responseStatus", "declined")
	ben.patch(event, `{"title":"Mine"}`).wantError(403, "FORBIDDEN")
	ada.patch(event, `{"attendeeUserIds":["`+sandbox.DevID+`","`+sandbox.BenID+`"]}`).
		want("data.event.attendees.*.responseStatus", "[accepted needs_action declined]")

	for field, value := range map[string]string{
		"status":          `"cancelled"`,
		"endsAt":          `"2027-03-05T11:00:00Z"`,
		"timeZone":        `"Local"`,
		"attendeeUserIds": `["nobody"]`,
		"guestAttendees":  `[{"email":"BEN@example.com"}]`,
		"linkInputs":      `[{"linkType":"channel"}]`,
	} {
		ada.patch(event, `{"title":"Changed","`+field+`":`+value+`}`).wantInvalid(field)
	}
	ada.patch(event, `{"status":"canceled"}`).want("data.event.title", "Lunch").want("data.event.attendees.#", "3")
}

func TestGuestsAreEmailedOnlyWhatConcernsThem(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada := s.as(sandbox.Ada)
	made := ada.post(events, `{`+lunch+`,`+oneGuest+`}`).want("data.event.attendees.1.userId", absent)
	event := events + "/" + made.at("data.event.id")

	ada.patch(event, `{"visibility":"workspace"}`).want("data.externalEmails", absent)
	ada.patch(event, `{"guestAttendees":[{"email":"morgan@example.org"},{"email":"sam@example.org"}]}`).
		want("data.externalEmails.recipients", "[sam@example.org]")
	ada.patch(event, `{"status":"canceled"}`).want("data.externalEmails.recipients.#", "2")

	s.decide(made.at("data.externalEmails.approvalUrl"), "approve")
	ada.get(sends+made.at("data.externalEmails.sendId")).want("data.send.status", "sent").want("data.send.accountId", "<nil>")
}

func TestDeletingAnEventHoldsACancellationForGuests(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	ada := s.as(sandbox.Ada)
	event := acme + "/calendar/events/" + ada.post(acme+"/calendar/events", `{`+lunch+`,`+oneGuest+`}`).at("data.event.id")
	ada.patch(event, `{"visibility":"workspace"}`).wantStatus(200)
	s.as(sandbox.Ben).do("DELETE", event, "").wantStatus(403)
	ada.do("DELETE", event, "").want("data.ok", "true")
	ada.get(event).wantStatus(404)
	if held := s.OutboxSize(sandbox.Ada); held != 2 {
		t.Errorf("%d emails are held, want the invitation and the cancellation", held)
	}
}
