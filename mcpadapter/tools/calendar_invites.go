package tools

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// What became of an invite.
const (
	inviteJoined      = "joined"
	inviteWaiting     = "waiting_for_approval"
	inviteSent        = "sent"
	inviteListed      = "already_listed"
	inviteUnconfirmed = "unconfirmed"
	inviteNotAdded    = "not_added"
)

type eventResult struct {
	Event         calendarEvent    `json:"event"`
	Invites       []eventInvite    `json:"invites"`
	Status        string           `json:"status,omitzero" jsonschema:"Of the email to outside guests; waiting_for_approval means not sent."`
	SendID        string           `json:"send_id,omitzero" jsonschema:"For get_mail_send_status."`
	ApprovalURL   string           `json:"approval_url,omitzero"`
	Clashes       []eventElsewhere `json:"clashes,omitempty" jsonschema:"The person's own events at the same time, in any workspace."`
	BusyAttendees []string         `json:"busy_attendees,omitempty" jsonschema:"Those whom Coline shows as busy then."`
	repeated
	Note toolkit.Note `json:"note,omitzero"`
}

type eventInvite struct {
	Email  string `json:"email"`
	Status string `json:"status" enum:"joined,waiting_for_approval,sent,already_listed,unconfirmed,not_added"`
}

// newEventResult reports a write by Coline's reply alone, never by what was asked for.
func newEventResult(ctx context.Context, call *toolkit.Call, workspace string, reply upstream.EventReply, edit attendeeEdit) eventResult {
	result := eventResult{
		Event:       eventInFull(ctx, call, workspace, reply.Event),
		Invites:     edit.invites(reply),
		Status:      guestMailStatus(reply.GuestMail),
		SendID:      reply.GuestMail.SendID,
		ApprovalURL: call.Coline.Absolute(reply.GuestMail.ApprovalURL),
	}
	if result.Status == inviteWaiting {
		result.Note.Add("The event is saved, but the email to outside guests is not sent: it waits in Coline for the person's approval, " +
			"and expires after seven days. Do not resend it; check it with get_mail_send_status.")
	}
	emails := map[string][]string{}
	for _, invite := range result.Invites {
		emails[invite.Status] = append(emails[invite.Status], invite.Email)
	}
	if dropped := emails[inviteNotAdded]; dropped != nil {
		result.Note.Add("Coline saved the event without %s, and reported no invitation. Do not repeat the call; the person can invite them in Coline itself.",
			strings.Join(dropped, ", "))
	}
	if unknown := emails[inviteUnconfirmed]; unknown != nil {
		result.Note.Add("Coline's reply does not show whether %s will get an invitation. The person can check in Coline.", strings.Join(unknown, ", "))
	}
	return result
}

func guestMailStatus(mail upstream.GuestMail) string {
	switch mail.Status {
	case "":
		return ""
	case upstream.MailPending:
		return inviteWaiting
	case upstream.MailSent:
		return inviteSent
	}
	return inviteUnconfirmed
}

// invites covers the people whom the call named, and the guests who are emailed because of it.
func (e *attendeeEdit) invites(reply upstream.EventReply) []eventInvite {
	before, after := keyedBy(e.before.Attendees, attendeeKey), keyedBy(reply.Event.Attendees, attendeeKey)
	_, someUnnamed := after[""]
	emails := edited(reply.GuestMail.Recipients, slices.Concat(e.set, e.add), nil, strings.EqualFold)
	invites := make([]eventInvite, len(emails))
	for i, email := range emails {
		key := strings.ToLower(email)
		attendee, listed := after[key]
		_, wasListed := before[key]
		status := inviteNotAdded
		switch {
		case i < len(reply.GuestMail.Recipients):
			status = cmp.Or(guestMailStatus(reply.GuestMail), inviteUnconfirmed)
		case listed && !attendee.IsGuest():
			status = inviteJoined
		case listed && wasListed:
			status = inviteListed
		case listed || someUnnamed || reply.Event.Attendees == nil:
			status = inviteUnconfirmed
		}
		invites[i] = eventInvite{Email: cmp.Or(attendee.Email(), email), Status: status}
	}
	return invites
}

// explainGuests adds to Coline's refusal of a write that used the assumed field for guests.
func explainGuests(err error, input upstream.EventInput) error {
	if input.Guests == nil || !upstream.HasStatus(err, http.StatusBadRequest) {
		return err
	}
	guests := convert(input.Guests, func(guest upstream.Guest) string { return guest.Email })
	return toolkit.Reword(err, "", fmt.Sprintf(" No one was invited. Not every Coline takes attendees from outside the workspace (here: %s) through its API. "+
		"If that is the cause, call again with teammates only; the person can invite others in Coline itself.", cmp.Or(strings.Join(guests, ", "), "their removal")))
}

// noteRemovals says who is gone, since a replaced list can drop people whom the caller forgot.
func (r *eventResult) noteRemovals(removed []upstream.Attendee, after upstream.Event) {
	remaining := keyedBy(after.Attendees, attendeeKey)
	var gone, still []string
	for _, a := range removed {
		if _, listed := remaining[attendeeKey(a)]; listed {
			still = append(still, attendeeKey(a))
		} else if after.Attendees != nil {
			gone = append(gone, attendeeKey(a))
		}
	}
	if gone != nil {
		r.Note.Add("Taken off the event: %s.", strings.Join(gone, ", "))
	}
	if still != nil {
		r.Note.Add("Coline did not remove %s. The person can do it in Coline itself.", strings.Join(still, ", "))
	}
}
