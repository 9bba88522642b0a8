package sandbox

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// attendee is a teammate, who has a user, or a guest from outside, who has none.
type attendee struct {
	ID           string     `json:"id"`
	Role         string     `json:"role"`
	Response     string     `json:"responseStatus"`
	RespondedAt  *time.Time `json:"respondedAt"`
	Availability string     `json:"availabilityStatus"`

	UserID string         `json:"userId,omitzero"`
	User   *attendingUser `json:"user,omitzero"`

	GuestEmail    string `json:"guestEmail,omitzero"`
	GuestName     string `json:"guestName,omitzero"`
	GuestTimeZone string `json:"guestTimeZone,omitzero"`
}

type attendingUser struct {
	*person
	TimeZone *string `json:"timezone"`
}

type guestInput struct {
	Email    string `json:"email"`
	Name     string `json:"name"`
	TimeZone string `json:"timeZone"`
}

// externalEmails tells of an email to guests that a write put in the Outbox.
type externalEmails struct {
	SendID      string    `json:"sendId"`
	Status      string    `json:"status"`
	Recipients  []string  `json:"recipients"`
	ApprovalURL *string   `json:"approvalUrl"`
	ExpiresAt   time.Time `json:"expiresAt"`
}

// newAttendee takes nil for a guest.
func (s *Server) newAttendee(p *person) *attendee {
	a := &attendee{ID: s.newID("att"), Role: "attendee", Response: "needs_action", Availability: "unknown"}
	if p != nil {
		a.UserID, a.User = p.ID, &attendingUser{person: p}
	}
	return a
}

// withAvailability marks the teammates who have another event at the first occurrence, whoever may see it.
func (c *call) withAvailability(e *event) []*attendee {
	others := filter(c.workspace.events, func(other *event) bool {
		return other != e && other.Status == "active" && len(other.occurrences(span{e.StartsAt, e.EndsAt})) > 0
	})
	for _, a := range e.teammates {
		a.Availability = "available"
		for _, other := range others {
			if find(other.teammates, func(o *attendee) bool { return o.UserID == a.UserID && o.Response != "declined" }) != nil {
				a.Availability = "busy"
			}
		}
	}
	return e.attendees()
}

// setTeammates replaces the teammates. The organizer stays, and so do the answers of those who remain.
func (c *call) setTeammates(e *event, ids optional[[]string]) error {
	if !ids.given {
		return nil
	}
	people, err := c.workspace.membersByID("attendeeUserIds", append([]string{e.OrganizerID}, ids.value...))
	e.teammates = transform(people, func(p *person) *attendee { return cmp.Or(e.attendance(p), c.server.newAttendee(p)) })
	return err
}

func (c *call) setGuests(e *event, inputs optional[[]guestInput]) error {
	if !inputs.given || c.unkind() && !c.servesAssumed() {
		return nil
	}
	if !c.servesAssumed() {
		return unknownField("guestAttendees")
	}
	before := e.guests
	e.guests = nil
	for _, in := range inputs.value {
		if err := c.checkGuest(in); err != nil {
			return err
		}
		if guestWithEmail(e.guests, in.Email) == nil {
			guest := *cmp.Or(guestWithEmail(before, in.Email), c.server.newAttendee(nil))
			guest.GuestEmail, guest.GuestName, guest.GuestTimeZone = in.Email, in.Name, in.TimeZone
			e.guests = append(e.guests, &guest)
		}
	}
	return nil
}

func (c *call) checkGuest(in guestInput) error {
	if c.workspace.has(c.server.personByEmail(in.Email)) {
		return invalid("guestAttendees", in.Email+" is a member, and belongs in attendeeUserIds")
	}
	if in.TimeZone != "" && loadZone(in.TimeZone) == nil {
		return invalid("guestAttendees", in.TimeZone+" is not an IANA time zone")
	}
	return checkAddresses("guestAttendees", in.Email)
}

func guestWithEmail(guests []*attendee, email string) *attendee {
	return find(guests, func(a *attendee) bool { return strings.EqualFold(a.GuestEmail, email) })
}

// emailGuests holds one email for the guests who are new or whose invitation has changed, if any.
func (c *call) emailGuests(before, after *event) *externalEmails {
	guests := filter(after.guests, func(a *attendee) bool {
		return guestWithEmail(before.guests, a.GuestEmail) == nil || before.invitation() != after.invitation()
	})
	if len(guests) == 0 {
		return nil
	}
	subject := "Invitation: "
	if after.Status == "canceled" {
		subject = "Canceled: "
	}
	held := c.server.describeSend(c.hold(draft{
		From: c.person.Email, To: transform(guests, func(a *attendee) string { return a.GuestEmail }),
		Subject: subject + excerpt(after.Title), Body: after.invitation(),
	}))
	return &externalEmails{held.ID, held.Status, held.To, held.ApprovalURL, held.ExpiresAt}
}

// invitation is all that a guest is told.
func (e *event) invitation() string {
	const layout = "Mon 2 Jan 2006, 15:04"
	return fmt.Sprintf("%s (%s)\n%s to %s, %s\n%s", e.Title, e.Status,
		e.StartsAt.In(e.zone).Format(layout), e.EndsAt.In(e.zone).Format(layout), e.TimeZone, *cmp.Or(e.Location, new("")))
}

func (c *call) respondToEvent() (any, error) {
	e, err := c.event()
	if err != nil {
		return nil, err
	}
	var in struct {
		Response string `json:"responseStatus"`
	}
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	if !c.servesAssumed() && c.unkind() {
		return c.eventReply(e, nil), nil
	}
	if !c.servesAssumed() {
		return nil, unknownField("responseStatus") // the path is published, but no body is
	}
	if err := oneOf("responseStatus", in.Response, "needs_action", "accepted", "tentative", "declined"); err != nil {
		return nil, err
	}
	mine := e.attendance(c.person)
	if mine == nil {
		return nil, notAllowed("Only an attendee can respond to this event.")
	}
	mine.Response, mine.RespondedAt = in.Response, new(c.server.stamp())
	c.record("event.answered", e.ID, "")
	return c.eventReply(e, nil), nil
}
