package tools

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type eventFields struct {
	AllDay         bool           `json:"all_day,omitzero"`
	Description    string         `json:"description,omitzero" max:"100000"`
	Location       string         `json:"location,omitzero"`
	Visibility     string         `json:"visibility,omitzero" enum:"private,invitees,workspace"`
	Attendees      []string       `json:"attendees,omitzero" jsonschema:"Emails."`
	OutsideGuests  []string       `json:"outside_guests,omitzero" jsonschema:"Only to confirm an email refused as a likely typo."`
	RecurrenceRule recurrenceRule `json:"recurrence_rule,omitzero" exact:"Coline's rules say only: every so many days, weeks (on by_day), months (on start's day of the month) or years. Anything else, such as the second Tuesday or a skipped date, has to be set up in Coline itself."`
}

func (f eventFields) plainInput(title string) upstream.EventInput {
	return upstream.EventInput{
		Title: title, Visibility: f.Visibility,
		Description: upstream.Clearable{Value: f.Description}, Location: upstream.Clearable{Value: f.Location},
	}
}

type createEventInput struct {
	toolkit.InWorkspace
	Title    string `json:"title"`
	Start    string `json:"start" jsonschema:"ISO 8601, read in time_zone if it has no offset. Dates alone make it all-day."`
	End      string `json:"end" jsonschema:"If all-day, the last day."`
	TimeZone string `json:"time_zone" jsonschema:"IANA name, like Europe/Berlin."`
	eventFields
	repeatable
}

var _ = define(toolkit.Spec{
	Name: "create_event",
	Description: "Schedule an event. Teammates in attendees join directly; anyone else is emailed only after the person approves it in Coline. " +
		"invites says which; waiting_for_approval means not sent. It books even over clashes, and reports them.",
	Hints:     toolkit.Hints{OpenWorld: true},
	Listed:    toolkit.AtMCP | toolkit.AtCatalog,
	Calls:     3,
	MoreCalls: "One for each other workspace, to look for clashes. One more if an attendee is not a teammate.",
	Examples: []string{
		"schedule a meeting", "add an event to my calendar", "set up a call with the team tomorrow at 10", "block out focus time",
		"book a one-on-one", "send a calendar invite", "create a recurring weekly standup", "arrange an interview on Tuesday",
		"put an appointment in my diary", "plan a team lunch", "hold two hours on Friday afternoon", "organize a sync with a colleague",
		"reserve 2pm to 4pm for deep work", "new meeting with a customer on Monday", "host a workshop, demo or retro and have people join",
	},
}, func(ctx context.Context, call *toolkit.Call, in createEventInput) (eventResult, error) {
	args, err := parseTimeArguments(in.Start, in.End, in.TimeZone)
	if err != nil {
		return eventResult{}, err
	}
	times, err := args.applyTo(eventTimes{}, in.AllDay || args.areDates())
	if err != nil {
		return eventResult{}, err
	}
	input := in.plainInput(in.Title)
	input.TimeZone, input.IsAllDay = times.zone.String(), &times.allDay
	input.StartsAt, input.EndsAt = times.moments()
	if input.Recurrence, err = in.RecurrenceRule.stored(times); err != nil {
		return eventResult{}, err
	}
	if err := spellOutMe(ctx, call, in.Workspace, in.Attendees); err != nil {
		return eventResult{}, err
	}
	members, err := rosterWithEmails(ctx, call, in.Workspace, in.Attendees, in.OutsideGuests)
	if err != nil {
		return eventResult{}, err
	}
	change := listChange{field: "attendees", set: in.Attendees, add: in.OutsideGuests}
	edit := newAttendeeEdit(change, in.OutsideGuests, upstream.Event{Attendees: []upstream.Attendee{}}, members)
	if err := edit.fill(&input); err != nil {
		return eventResult{}, err
	}
	var reply upstream.EventReply
	repeat, err := in.createOnce(ctx, call, "event", in, func(ctx context.Context) (id string, err error) {
		reply, err = call.Coline.CreateEvent(ctx, in.Workspace, input)
		return reply.Event.ID, err
	}, func(id string) (err error) {
		reply.Event, err = call.Coline.Event(ctx, in.Workspace, id)
		return err
	})
	if err != nil {
		return eventResult{}, explainGuests(err, input)
	}
	if !repeat.Repeat {
		markRead(ctx, call, descriptionOfEvent(reply.Event))
	}
	result := newEventResult(ctx, call, in.Workspace, reply, edit)
	result.repeated = repeat
	result.noteClashes(ctx, call, in.Workspace, reply.Event)
	result.noteBusyAttendees(call, reply.Event)
	return result, nil
})

type updateEventInput struct {
	onEvent
	Title    string `json:"title,omitzero"`
	Start    string `json:"start,omitzero" jsonschema:"ISO 8601, read in the event's zone if it has no offset. Without end, the length stays. For a series, the first occurrence's."`
	End      string `json:"end,omitzero" jsonschema:"If all-day, the last day."`
	TimeZone string `json:"time_zone,omitzero" jsonschema:"IANA name; becomes the event's zone."`
	eventFields
	AddAttendees    []string  `json:"add_attendees,omitzero"`
	RemoveAttendees []string  `json:"remove_attendees,omitzero"`
	Cancel          bool      `json:"cancel,omitzero" jsonschema:"Cancels it for everyone."`
	Series          bool      `json:"series,omitzero" jsonschema:"True only if the person means every occurrence."`
	Clear           clearList `json:"clear,omitzero" enum:"description,location,attendees,recurrence_rule,cancel" jsonschema:"Fields to empty."`
}

var _ = define(toolkit.Spec{
	Name: "update_event",
	Description: "Change, reschedule or cancel an event. Fields left out or empty stay as they are. attendees replaces the whole list; " +
		"the add_ and remove_ forms keep the rest. Emails to outsiders wait for approval: see invites. " +
		"A recurring event changes only as a whole, with series: true.",
	Hints:     toolkit.Hints{Destructive: true, Idempotent: true, OpenWorld: true},
	Listed:    toolkit.AtMCP | toolkit.AtCatalog,
	Calls:     2,
	MoreCalls: "For new times, one for each workspace and one more, to look for clashes. One more if an attendee is not a teammate.",
	Examples: []string{
		"reschedule a meeting", "move the call to Thursday", "push the standup back 30 minutes", "add someone to the meeting",
		"change the event's location or room", "cancel tomorrow's meeting", "rename a calendar event", "invite another person to the review",
		"remove a guest from the invite", "make the meeting longer", "postpone the one-on-one", "call off the sync",
		"edit the agenda of an event", "shift my appointment to a later time", "bump the sync to next week", "shorten the meeting",
		"move the event an hour earlier to 9am", "take someone off the invite",
	},
}, func(ctx context.Context, call *toolkit.Call, in updateEventInput) (eventResult, error) {
	args, timesErr := parseTimeArguments(in.Start, in.End, in.TimeZone)
	input, err := in.plainChanges()
	if err := cmp.Or(timesErr, err); err != nil {
		return eventResult{}, err
	}
	if err := spellOutMe(ctx, call, in.Workspace, in.Attendees, in.AddAttendees, in.RemoveAttendees); err != nil {
		return eventResult{}, err
	}
	reply, edit, err := in.save(ctx, call, args, &input)
	if err != nil {
		return eventResult{}, err
	}
	result := newEventResult(ctx, call, in.Workspace, reply, edit)
	result.noteRemovals(edit.removed, reply.Event)
	result.noteFirstDate(edit.before, reply.Event)
	switch canceled := reply.Event.Status == upstream.EventCanceled; {
	case in.Cancel && !canceled:
		result.Note.Add("Coline did not cancel the event. The person can do it in Coline itself.")
	case canceled && !in.Cancel:
		result.Note.Add(`The event is still cancelled; clear: ["cancel"] restores it.`)
	case canceled:
	case !input.StartsAt.IsZero() || input.Recurrence != nil || input.Status != "":
		result.noteClashes(ctx, call, in.Workspace, reply.Event)
		fallthrough
	case input.AttendeeIDs != nil:
		result.noteBusyAttendees(call, reply.Event)
	}
	return result, nil
})

// save completes the input from the event as it is, and writes it, all under the event's lock.
func (in *updateEventInput) save(ctx context.Context, call *toolkit.Call, args timeArguments, input *upstream.EventInput) (reply upstream.EventReply, edit attendeeEdit, err error) {
	ctx, unlock, err := lockItems(ctx, call, eventItem, in.EventID)
	if err != nil {
		return reply, edit, err
	}
	defer unlock()
	if edit, err = in.readCurrent(ctx, call); err != nil {
		return reply, edit, err
	}
	before, setsDescription := edit.before, in.Description != "" || input.Description.Clear
	if err = cmp.Or(in.requireSeries(call, before, in.Series), in.fillTimes(input, args, before), edit.fill(input)); err == nil && setsDescription {
		err = descriptionOfEvent(before).checkReplace(ctx, call, "description", in.Description)
	}
	if err != nil || reflect.ValueOf(*input).IsZero() {
		return upstream.EventReply{Event: before}, edit, err
	}
	reply, err = call.Coline.UpdateEvent(ctx, in.Workspace, in.EventID, *input)
	if err == nil && setsDescription {
		markRead(ctx, call, descriptionOfEvent(reply.Event))
	}
	return reply, edit, explainGuests(err, *input)
}

func (in updateEventInput) attendeeChange() listChange {
	return listChange{"attendees", in.Attendees, slices.Concat(in.AddAttendees, in.OutsideGuests), in.RemoveAttendees, in.Clear.has("attendees")}
}

func (in updateEventInput) asksForTimes() bool {
	return in.Start != "" || in.End != "" || in.TimeZone != "" || in.AllDay || in.RecurrenceRule.given()
}

// plainChanges holds the fields that do not depend on the event as it is.
func (in updateEventInput) plainChanges() (upstream.EventInput, error) {
	input := in.plainInput(in.Title)
	input.Description.Clear, input.Location.Clear = in.Clear.has("description"), in.Clear.has("location")
	if in.Clear.has("recurrence_rule") {
		input.Recurrence = &upstream.Recurrence{}
	}
	if in.Cancel {
		input.Status = upstream.EventCanceled
	} else if in.Clear.has("cancel") {
		input.Status = upstream.EventActive
	}
	if reflect.ValueOf(input).IsZero() && !in.asksForTimes() && !in.attendeeChange().asked() {
		return input, nothingToChange()
	}
	return input, in.Clear.check(map[string]bool{
		"description": in.Description != "", "location": in.Location != "", "attendees": len(in.Attendees) > 0,
		"recurrence_rule": in.RecurrenceRule.given(), "cancel": in.Cancel,
	})
}

func (in updateEventInput) readCurrent(ctx context.Context, call *toolkit.Call) (attendeeEdit, error) {
	var current upstream.Event
	var members roster
	err := fanout.All(
		func() (err error) { current, err = call.Coline.Event(ctx, in.Workspace, in.EventID); return err },
		func() (err error) {
			members, err = rosterWithEmails(ctx, call, in.Workspace, in.Attendees, in.AddAttendees, in.OutsideGuests, in.RemoveAttendees)
			return err
		},
	)
	return newAttendeeEdit(in.attendeeChange(), in.OutsideGuests, current, members), err
}

// fillTimes leaves out times that stay the same, so that Coline has no cause to tell the attendees.
func (in updateEventInput) fillTimes(input *upstream.EventInput, args timeArguments, event upstream.Event) error {
	if !in.asksForTimes() {
		return nil
	}
	if _, known := when.StoredZone(event.TimeZone); !known && args.zone == nil {
		return toolkit.Refuse("time_zone: is needed, because the event's own zone, %s, is not an IANA name.", suggest.Quote(event.TimeZone))
	}
	current := timesOf(&event.EventBasics)
	times, err := args.applyTo(current, in.AllDay)
	if err != nil {
		return err
	}
	if input.Recurrence == nil {
		input.Recurrence, err = in.ruleFor(args, series{event.Recurrence, current}, times)
	}
	if args.zone != nil && args.zone.String() != event.TimeZone {
		input.TimeZone = args.zone.String()
	}
	if input.TimeZone != "" || times.allDay != current.allDay || !times.start.Equal(current.start) || !times.end.Equal(current.end) {
		input.StartsAt, input.EndsAt = times.moments()
		input.IsAllDay = &times.allDay
	}
	return err
}
