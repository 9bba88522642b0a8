package sandbox

import (
	"cmp"
	"slices"
	"time"
)

// eventBasics is what an event and its items in the agenda share.
type eventBasics struct {
	ID         string     `json:"id"`
	Title      string     `json:"title"`
	StartsAt   time.Time  `json:"startsAt"`
	EndsAt     time.Time  `json:"endsAt"`
	TimeZone   string     `json:"timeZone"`
	IsAllDay   bool       `json:"isAllDay"`
	Visibility string     `json:"visibility"`
	Status     string     `json:"status"`
	Recurrence recurrence `json:"recurrenceRule"`
}

type event struct {
	eventBasics
	WorkspaceID  string    `json:"workspaceId"`
	Description  *string   `json:"description"`
	Location     *string   `json:"location"`
	OrganizerID  string    `json:"organizerUserId"`
	CreatorID    string    `json:"createdByUserId"`
	Links        []link    `json:"links"`
	CallJoinURL  *string   `json:"callJoinUrl"`
	CallProvider *string   `json:"callProvider"`
	CallState    *string   `json:"callState"`
	Booking      *struct{} `json:"schedulingBooking"`

	zone              *time.Location
	teammates, guests []*attendee
}

type eventInput struct {
	Title       optional[string]       `json:"title"`
	Description optional[*string]      `json:"description"`
	Location    optional[*string]      `json:"location"`
	StartsAt    optional[time.Time]    `json:"startsAt"`
	EndsAt      optional[time.Time]    `json:"endsAt"`
	TimeZone    optional[string]       `json:"timeZone"`
	IsAllDay    optional[bool]         `json:"isAllDay"`
	Visibility  optional[string]       `json:"visibility"`
	Status      optional[string]       `json:"status"`
	Recurrence  optional[*recurrence]  `json:"recurrenceRule"`
	AttendeeIDs optional[[]string]     `json:"attendeeUserIds"`
	Guests      optional[[]guestInput] `json:"guestAttendees"`
	Links       optional[[]linkInput]  `json:"linkInputs"`
}

// eventView is an event as one person sees it.
type eventView struct {
	event
	Attendees    []*attendee `json:"attendees"`
	MyAttendance *attendee   `json:"myAttendance"`
}

type eventReply struct {
	Event          eventView       `json:"event"`
	ExternalEmails *externalEmails `json:"externalEmails,omitzero"`
}

func (c *call) eventReply(e *event, emails *externalEmails) eventReply {
	return eventReply{eventView{*e, c.withAvailability(e), e.attendance(c.person)}, emails}
}

func (c *call) visibleEvents() []*event {
	return filter(c.workspace.events, func(e *event) bool {
		return e.Visibility == "workspace" || e.OrganizerID == c.person.ID || e.attendance(c.person) != nil
	})
}

func (c *call) event() (*event, error) {
	e := find(c.visibleEvents(), func(e *event) bool { return e.ID == c.PathValue("event") })
	if e == nil {
		return nil, missing("Event")
	}
	return e, nil
}

func (c *call) getEvent() (any, error) {
	e, err := c.event()
	if err != nil {
		return nil, err
	}
	return c.eventReply(e, nil), nil
}

func (s *Server) newEvent(w *workspace, organizer *person) event {
	host := s.newAttendee(organizer)
	host.Role, host.Response = "organizer", "accepted"
	return event{
		eventBasics: eventBasics{Visibility: "invitees", Status: "active"},
		WorkspaceID: w.id, OrganizerID: organizer.ID, CreatorID: organizer.ID, teammates: []*attendee{host},
	}
}

func (c *call) createEvent() (any, error) {
	blank := c.server.newEvent(c.workspace, c.person)
	e, err := c.editedEvent(blank)
	if err != nil {
		return nil, err
	}
	e.ID = c.server.newID("evt")
	c.workspace.events = append(c.workspace.events, e)
	c.announceNewEvent(e)
	return created{c.eventReply(e, c.emailGuests(&blank, e))}, nil
}

func (c *call) ownEvent() (*event, error) {
	e, err := c.event()
	if err == nil && e.OrganizerID != c.person.ID {
		return nil, notAllowed("Only the organizer can change this event.")
	}
	return e, err
}

// deleteEvent holds a cancellation for any guests, which its reply does not mention.
func (c *call) deleteEvent() (any, error) {
	e, err := c.ownEvent()
	if err != nil {
		return nil, err
	}
	canceled := *e
	canceled.Status = "canceled"
	c.emailGuests(e, &canceled)
	c.workspace.events = without(c.workspace.events, e)
	c.record("event.deleted", e.ID, "")
	return acknowledged, nil
}

func (c *call) updateEvent() (any, error) {
	e, err := c.ownEvent()
	if err != nil {
		return nil, err
	}
	edited, err := c.editedEvent(*e)
	if err != nil {
		return nil, err
	}
	emails := c.emailGuests(e, edited)
	*e = *edited
	c.record("event.updated", e.ID, "")
	return c.eventReply(e, emails), nil
}

// editedEvent applies the body to a copy, so that a refused request changes nothing.
func (c *call) editedEvent(e event) (*event, error) {
	var in eventInput
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	if in.Status.given && e.ID == "" {
		return nil, unknownField("status")
	}
	in.Title.applyTo(&e.Title)
	in.Description.applyTo(&e.Description)
	in.Location.applyTo(&e.Location)
	in.StartsAt.applyTo(&e.StartsAt)
	in.EndsAt.applyTo(&e.EndsAt)
	in.TimeZone.applyTo(&e.TimeZone)
	in.IsAllDay.applyTo(&e.IsAllDay)
	in.Visibility.applyTo(&e.Visibility)
	in.Status.applyTo(&e.Status)
	if in.Recurrence.given {
		e.Recurrence = *cmp.Or(in.Recurrence.value, &recurrence{})
	}
	e.zone = loadZone(e.TimeZone)
	return &e, cmp.Or(c.setGuests(&e, in.Guests), c.setTeammates(&e, in.AttendeeIDs), c.setLinks(&e, in.Links), e.check())
}

func (e *event) check() error {
	switch {
	case e.StartsAt.IsZero():
		return invalid("startsAt", "required")
	case !e.EndsAt.After(e.StartsAt):
		return invalid("endsAt", "must be after startsAt")
	case e.zone == nil:
		return invalid("timeZone", "must be an IANA time zone")
	}
	return cmp.Or(
		required("title", e.Title),
		oneOf("visibility", e.Visibility, "private", "invitees", "workspace"),
		oneOf("status", e.Status, "active", "canceled"),
		e.Recurrence.check())
}

func (e *event) attendees() []*attendee { return slices.Concat(e.teammates, e.guests) }

func (e *event) attendance(p *person) *attendee {
	return find(e.teammates, func(a *attendee) bool { return a.UserID == p.ID })
}
