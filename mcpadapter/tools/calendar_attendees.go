package tools

import (
	"cmp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// attendeeEdit is a change to the people on an event, of whom Coline keeps two lists: teammates by
// user id, and guests by email.
type attendeeEdit struct {
	listChange
	// outsiders are among those added, and the caller has said that they are not mistyped teammates.
	outsiders []string
	before    upstream.Event
	members   roster
	// removed are the people whom fill takes off the event.
	removed []upstream.Attendee
}

func newAttendeeEdit(change listChange, outsiders []string, before upstream.Event, members roster) attendeeEdit {
	change.set, change.add, change.remove = convert(change.set, bareEmail), convert(change.add, bareEmail), convert(change.remove, bareEmail)
	return attendeeEdit{listChange: change, outsiders: convert(outsiders, bareEmail), before: before, members: members}
}

// attendeeKey is the email, or the user id of a teammate whose email Coline left out.
func attendeeKey(a upstream.Attendee) string {
	return strings.ToLower(cmp.Or(a.Email(), a.UserID))
}

// fill sets only the lists that change.
func (e *attendeeEdit) fill(input *upstream.EventInput) error {
	if !e.asked() {
		return nil
	}
	current := keyedBy(e.before.Attendees, attendeeKey)
	after, err := e.result(current)
	if err != nil {
		return err
	}
	kept := keyedBy(after, attendeeKey)
	e.removed = where(e.before.Attendees, func(a upstream.Attendee) bool { return kept[attendeeKey(a)] != a })
	added := where(after, func(a upstream.Attendee) bool { return current[attendeeKey(a)] != a })
	for _, a := range slices.Concat(added, e.removed) {
		if a.IsGuest() {
			input.Guests = []upstream.Guest{}
		} else {
			input.AttendeeIDs = []string{}
		}
	}
	if _, unnamed := current[""]; unnamed && input.Guests != nil {
		return toolkit.Refuse("attendees: Coline did not report the emails of this event's outside guests, so changing them could erase some. " +
			"The person can do it in Coline itself.")
	}
	for _, a := range after {
		switch {
		case a.IsGuest() && input.Guests != nil:
			input.Guests = append(input.Guests, upstream.Guest{Email: a.Email(), Name: a.GuestName, TimeZone: a.GuestTimeZone})
		case !a.IsGuest() && input.AttendeeIDs != nil:
			input.AttendeeIDs = append(input.AttendeeIDs, a.UserID)
		}
	}
	return nil
}

// result returns everyone who is to be on the event. The organizer always is.
func (e *attendeeEdit) result(current map[string]upstream.Attendee) ([]upstream.Attendee, error) {
	if e.before.Attendees == nil {
		return nil, toolkit.Refuse("attendees: Coline did not report the current ones, so a change could erase others. The person can do it in Coline itself.")
	}
	keys, err := e.apply(convert(e.before.Attendees, attendeeKey), strings.EqualFold)
	err = cmp.Or(err, e.checkNew("outside_guests", e.outsiders, current), e.checkNew("attendees", e.set, current),
		e.checkNew("add_attendees", e.add, current), e.checkRemovals(current))
	if err != nil {
		return nil, err
	}
	after := convert(keys, func(key string) upstream.Attendee {
		if a, ok := current[strings.ToLower(key)]; ok {
			return a
		}
		if member := e.members.withEmail(key); member != nil {
			return upstream.Attendee{UserID: member.ID, User: *member}
		}
		return upstream.Attendee{GuestEmail: key}
	})
	if i := slices.IndexFunc(e.before.Attendees, e.before.IsOrganizer); i >= 0 && !slices.ContainsFunc(after, e.before.IsOrganizer) {
		after = append(after, e.before.Attendees[i])
	}
	return after, nil
}

func (e *attendeeEdit) checkNew(field string, emails []string, current map[string]upstream.Attendee) error {
	for _, email := range emails {
		switch _, listed := current[strings.ToLower(email)]; {
		case listed || e.members.withEmail(email) != nil:
		case !isPlainAddress(email):
			return toolkit.Refuse("%s: %s is not one email address.%s find_people lists teammates.",
				field, suggest.Quote(email), suggest.DidYouMean(email, e.members.emails()))
		case !slices.ContainsFunc(e.outsiders, func(outsider string) bool { return strings.EqualFold(outsider, email) }):
			if meant := suggest.Nearest(email, e.members.emails()); meant != "" {
				return toolkit.Refuse("%s: %s is not a teammate. Did you mean %s? Nothing was changed. If it really is someone else, name them in outside_guests.",
					field, suggest.Quote(email), suggest.Quote(meant))
			}
		}
	}
	return nil
}

func (e *attendeeEdit) checkRemovals(current map[string]upstream.Attendee) error {
	for _, email := range e.remove {
		switch a, listed := current[strings.ToLower(email)]; {
		case e.before.IsOrganizer(a):
			return toolkit.Refuse("remove_attendees: %s is the organizer, who stays on the event.", a.Email())
		case !listed && e.members.withEmail(email) == nil:
			return toolkit.Refuse("remove_attendees: %s is not on this event.%s get_event lists who is.",
				suggest.Quote(email), e.members.didYouMean(email, convert(e.before.Attendees, upstream.Attendee.Email)))
		}
	}
	return nil
}
