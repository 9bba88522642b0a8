package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type onEvent struct {
	toolkit.InWorkspace
	EventID string `json:"event_id" jsonschema:"From list_events."`
}

type eventRow struct {
	EventID    string `json:"event_id"`
	Title      string `json:"title"`
	Status     string `json:"status,omitzero" jsonschema:"canceled if it will not take place."`
	Start      string `json:"start"`
	End        string `json:"end" jsonschema:"If all-day, the last day."`
	TimeZone   string `json:"time_zone,omitzero"`
	AllDay     bool   `json:"all_day,omitzero"`
	Recurring  bool   `json:"recurring,omitzero"`
	MyResponse string `json:"my_response,omitzero"`
	URL        string `json:"url"`
}

type calendarEvent struct {
	eventRow
	RecurrenceRule recurrenceRule  `json:"recurrence_rule,omitzero"`
	Description    string          `json:"description,omitzero"`
	Location       string          `json:"location,omitzero"`
	Visibility     string          `json:"visibility,omitzero"`
	Organizer      string          `json:"organizer,omitzero"`
	Attendees      []eventAttendee `json:"attendees"`
	JoinURL        string          `json:"join_url,omitzero"`
}

type eventAttendee struct {
	Email    string `json:"email,omitzero"`
	Name     string `json:"name,omitzero"`
	Response string `json:"response,omitzero"`
	Outside  bool   `json:"outside,omitzero" jsonschema:"Not a teammate. Being listed does not mean that they were emailed."`
}

var _ = define(toolkit.Spec{
	Name:        "get_event",
	Description: "One event with its attendees and their answers. For a series, start and end are the first occurrence's.",
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       1,
	Examples: []string{
		"show the details of a meeting", "who is invited to this event", "where is the meeting held", "get the video call link",
		"who accepted or declined the invite", "who is coming to the kickoff", "read the event's description and agenda", "who organized it",
		"show the guest list and participants", "which room is it in", "who is attending", "meeting location and dial-in",
		"has everybody responded to the invitation",
	},
}, func(ctx context.Context, call *toolkit.Call, in onEvent) (calendarEvent, error) {
	event, err := call.Coline.Event(ctx, in.Workspace, in.EventID)
	if err != nil {
		return calendarEvent{}, err
	}
	// A long description comes in parts, and counts as read with the last.
	markRead(ctx, call, descriptionOfEvent(event))
	return eventInFull(ctx, call, in.Workspace, event), nil
})

// resolve replaces a link with the id that it names.
func (on *onEvent) resolve(ctx context.Context, call *toolkit.Call) (err error) {
	on.EventID, err = itemID(ctx, call, "event_id", on.EventID, on.Workspace, eventItem)
	return err
}

func (on onEvent) item() (itemKind, string) { return eventItem, on.EventID }

func descriptionOfEvent(event upstream.Event) itemText {
	return itemText{eventItem, event.ID, event.Description}
}

func newEventRow(call *toolkit.Call, workspace string, event *upstream.EventBasics, times eventTimes, myResponse string) eventRow {
	row := eventRow{
		EventID: event.ID, Title: event.Title, TimeZone: times.zone.String(), AllDay: event.IsAllDay,
		Recurring: event.Recurrence.Repeats(), MyResponse: myResponse,
		URL: call.Coline.Link(upstream.EventLink, workspace, event.ID),
	}
	row.Start, row.End = times.written()
	if event.Status != upstream.EventActive {
		row.Status = event.Status
	}
	return row
}

func eventInFull(ctx context.Context, call *toolkit.Call, workspace string, event upstream.Event) calendarEvent {
	times := timesOf(&event.EventBasics)
	full := calendarEvent{
		eventRow:       newEventRow(call, workspace, &event.EventBasics, times, event.MyAttendance.Response),
		RecurrenceRule: shownRule(event.Recurrence, times.zone),
		Description:    event.Description, Location: event.Location, Visibility: event.Visibility,
		Attendees: convert(event.Attendees, func(a upstream.Attendee) eventAttendee {
			return eventAttendee{Email: a.Email(), Name: cmp.Or(a.User.Name(), a.GuestName), Response: a.Response, Outside: a.IsGuest()}
		}),
		JoinURL: call.Coline.Absolute(event.JoinURL),
	}
	if i := slices.IndexFunc(event.Attendees, event.IsOrganizer); i >= 0 {
		full.Organizer = event.Attendees[i].Email()
	} else if event.OrganizerID != "" {
		members, _ := call.Coline.People(ctx, workspace, []string{event.OrganizerID}) // the event is worth having without it
		full.Organizer = members[event.OrganizerID].Email
	}
	return full
}

type deleteEventInput struct {
	onEvent
	Series bool `json:"series,omitzero" jsonschema:"Required for a recurring event, of which every occurrence is deleted."`
}

type deletedEvent struct {
	EventID string `json:"event_id"`
	Title   string `json:"title"`
	Deleted bool   `json:"deleted"`
	Note    string `json:"note,omitzero"`
	URL     string `json:"url" jsonschema:"The workspace that it was in."`
}

var _ = define(toolkit.Spec{
	Name: "delete_event",
	Description: "Delete an event or meeting, which removes it from every attendee's calendar. A recurring event goes only as a whole, with series: true. " +
		"To call it off and keep it visible, use update_event; to decline, respond_to_event.",
	Hints: toolkit.Hints{Destructive: true, Idempotent: true, OpenWorld: true},
	Calls: 2,
	Examples: []string{
		"delete a meeting", "remove an event from my calendar", "erase the appointment completely", "get rid of the recurring series",
		"take this call off the calendar", "drop the duplicate calendar entry", "cancel and remove the event",
	},
}, locking(func(ctx context.Context, call *toolkit.Call, in deleteEventInput) (deletedEvent, error) {
	event, err := call.Coline.Event(ctx, in.Workspace, in.EventID)
	if err = cmp.Or(err, in.requireSeries(call, event, in.Series)); err != nil {
		return deletedEvent{}, err
	}
	result := deletedEvent{EventID: in.EventID, Title: event.Title, Deleted: true, URL: call.Coline.Link(upstream.WorkspaceLink, in.Workspace)}
	if slices.ContainsFunc(event.Attendees, upstream.Attendee.IsGuest) {
		result.Note = "Coline did not say whether the guests from outside are told. An email to them may be waiting for approval in the person's Outbox."
	}
	return result, call.Coline.DeleteEvent(ctx, in.Workspace, in.EventID)
}))
