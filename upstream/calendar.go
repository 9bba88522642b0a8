package upstream

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/fastjson"
)

// The statuses of an event.
const (
	EventActive   = "active"
	EventCanceled = "canceled"
)

// Responses to an invitation.
const (
	Unanswered = "needs_action"
	Declined   = "declined"
)

// EventBasics is what an event and its occurrences share.
type EventBasics struct {
	ID       string    `json:"id"`
	Title    string    `json:"title"`
	StartsAt time.Time `json:"startsAt"`
	// EndsAt is the first moment after the event, also if it is all-day.
	EndsAt     time.Time  `json:"endsAt"`
	TimeZone   string     `json:"timeZone"`
	IsAllDay   bool       `json:"isAllDay"`
	Visibility string     `json:"visibility"`
	Status     string     `json:"status"`
	Recurrence Recurrence `json:"recurrenceRule"`
}

// Recurrence is how an event repeats. It is empty for one that does not.
type Recurrence struct {
	Frequency string   `json:"frequency,omitzero"`
	Interval  int      `json:"interval,omitzero"`
	ByDay     []string `json:"byDay,omitempty" coline:"optional"`
	Count     int      `json:"count,omitzero" coline:"optional"`
	Until     string   `json:"until,omitzero" coline:"optional"`
}

// Repeats reports whether the event is a series.
func (r Recurrence) Repeats() bool {
	return r.Frequency != ""
}

// MarshalJSON implements json.Marshaler. Coline gives "no rule" as {}, but takes it only as null.
func (r Recurrence) MarshalJSON() ([]byte, error) {
	if !r.Repeats() {
		return []byte("null"), nil
	}
	type fields Recurrence
	return fastjson.Marshal(fields(r))
}

// Occurrence is one time at which an event takes place. Those of a series may share its ID.
type Occurrence struct {
	EventBasics
	// MyResponse is empty if the person is not an attendee.
	MyResponse    string `json:"myResponse"`
	Kind          string `json:"kind"`
	AttendeeCount int    `json:"attendeeCount"`
	// BoardID is set on a task.
	BoardID string `json:"taskboardId" coline:"optional"`
	// Workspace is the one whose list gave it, as that was named. It is empty in the combined schedule.
	Workspace string `json:"-"`
}

// TakesTime is false for what will not take place, or not with this person.
func (o *Occurrence) TakesTime() bool {
	return o.Status != EventCanceled && o.MyResponse != Declined
}

// MayBeSynced reports whether an event on which the person has no attendee row may still be theirs, as one
// from a synced calendar is: no one else is on it, or it is not shown to the whole workspace.
func (o *Occurrence) MayBeSynced() bool {
	return o.MyResponse == "" && (o.AttendeeCount == 0 || o.Visibility != "workspace")
}

func isNoEvent(item Occurrence) bool {
	return item.Kind != "" && item.Kind != "event"
}

// maxEventRange is the most that Coline is known to serve at once.
const maxEventRange = 93 * 24 * time.Hour

// Occurrences lists what the person can see of a workspace's events between two moments, cancelled
// ones included. It leaves out the tasks that Coline mixes in.
func (s *Session) Occurrences(ctx context.Context, workspace string, start, end time.Time) ([]Occurrence, error) {
	events, _, err := s.Agenda(ctx, workspace, start, end)
	return events, err
}

// Agenda is [Session.Occurrences], with the ids of the boards of the tasks that were mixed in.
func (s *Session) Agenda(ctx context.Context, workspace string, start, end time.Time) (events []Occurrence, boardIDs []string, err error) {
	items, err := occurrencesInParts(start, end, func(start, end time.Time) ([]Occurrence, error) {
		return fetch(ctx, s, routeEvents.at(workspace).between(start, end))
	})
	for i := range items {
		items[i].Workspace = workspace
		if id := items[i].BoardID; id != "" && !slices.Contains(boardIDs, id) {
			boardIDs = append(boardIDs, id)
		}
	}
	return slices.DeleteFunc(items, isNoEvent), boardIDs, err
}

func (r typedRequest[Body, Data]) between(start, end time.Time) typedRequest[Body, Data] {
	return r.where("start", start.UTC().Format(time.RFC3339Nano)).where("end", end.UTC().Format(time.RFC3339Nano))
}

// occurrencesInParts asks for both sides of a cut in a long range, and lists once what lies across it.
func occurrencesInParts(start, end time.Time, list func(start, end time.Time) ([]Occurrence, error)) ([]Occurrence, error) {
	cut := start.Add(maxEventRange)
	if !end.After(cut) {
		return list(start, end)
	}
	var before, after []Occurrence
	err := fanout.All(
		func() (err error) { before, err = list(start, cut); return err },
		func() (err error) { after, err = occurrencesInParts(cut, end, list); return err },
	)
	type key struct {
		id    string
		start time.Time
	}
	listed := make(map[key]bool, len(before))
	for _, o := range before {
		listed[key{o.ID, o.StartsAt.UTC()}] = true
	}
	return append(before, slices.DeleteFunc(after, func(o Occurrence) bool { return listed[key{o.ID, o.StartsAt.UTC()}] })...), err
}

// Event is an event in full. The times of a series are those of its first occurrence.
type Event struct {
	EventBasics
	Description string `json:"description"`
	Location    string `json:"location"`
	OrganizerID string `json:"organizerUserId"`
	CreatorID   string `json:"createdByUserId"`
	JoinURL     string `json:"callJoinUrl"`
	// Attendees is nil where Coline did not report them.
	Attendees []Attendee `json:"attendees"`
	// MyAttendance is zero if the person is not an attendee.
	MyAttendance Attendee `json:"myAttendance"`
}

// Attendee is a teammate, who has a UserID, or a guest from outside, who has none.
type Attendee struct {
	UserID       string `json:"userId"`
	User         Person `json:"user"`
	Response     string `json:"responseStatus"`
	Availability string `json:"availabilityStatus"`

	GuestEmail    string `json:"guestEmail" coline:"optional"`
	GuestName     string `json:"guestName" coline:"optional"`
	GuestTimeZone string `json:"guestTimeZone" coline:"optional"`
}

// IsGuest reports whether the attendee is from outside the workspace.
func (a Attendee) IsGuest() bool {
	return a.UserID == ""
}

// IsBusy reports whether Coline shows the attendee as having no time for the event.
func (a Attendee) IsBusy() bool {
	return a.Availability == "busy" || a.Availability == "unavailable"
}

// Email is empty if Coline did not report it.
func (a Attendee) Email() string {
	return cmp.Or(a.User.Email, a.GuestEmail)
}

// IsOrganizer reports whether an attendee organizes the event.
func (e *Event) IsOrganizer(a Attendee) bool {
	return !a.IsGuest() && a.UserID == e.OrganizerID
}

// TakesTimeOf reports whether a teammate is expected at the event. It is true of anyone if Coline did not
// report the attendees.
func (e Event) TakesTimeOf(userID string) bool {
	if i := slices.IndexFunc(e.Attendees, func(a Attendee) bool { return a.UserID == userID }); i >= 0 {
		return e.Attendees[i].Response != Declined
	}
	return e.Attendees == nil || e.OrganizerID == userID
}

// Event reads one event.
func (s *Session) Event(ctx context.Context, workspace, eventID string) (Event, error) {
	reply, err := fetch(ctx, s, routeEvent.at(workspace, eventID))
	return reply.Event, err
}

// EventInput sets fields of an event. Zero fields are left as they are; an empty slice that is not
// nil, or an empty Recurrence, empties its field. Times are in UTC.
type EventInput struct {
	Title       string      `json:"title,omitzero"`
	Description Clearable   `json:"description,omitzero"`
	Location    Clearable   `json:"location,omitzero"`
	StartsAt    time.Time   `json:"startsAt,omitzero"`
	EndsAt      time.Time   `json:"endsAt,omitzero"`
	TimeZone    string      `json:"timeZone,omitzero"`
	IsAllDay    *bool       `json:"isAllDay,omitzero"`
	Visibility  string      `json:"visibility,omitzero"`
	Status      string      `json:"status,omitzero" coline:"optional"`
	Recurrence  *Recurrence `json:"recurrenceRule,omitzero"`
	AttendeeIDs []string    `json:"attendeeUserIds,omitzero"`
	// Guests is an assumed field, which Coline may refuse or ignore.
	Guests []Guest `json:"guestAttendees,omitzero" coline:"optional"`
}

// Guest is someone to invite from outside the workspace.
type Guest struct {
	Email    string `json:"email"`
	Name     string `json:"name,omitzero"`
	TimeZone string `json:"timeZone,omitzero"`
}

// EventReply is an event after a write.
type EventReply struct {
	Event Event `json:"event"`
	// GuestMail is zero unless Coline reported an email to guests.
	GuestMail GuestMail `json:"externalEmails" coline:"optional"`
}

// GuestMail is the email to guests that a write caused.
type GuestMail struct {
	SendID      string   `json:"sendId"`
	Status      string   `json:"status"`
	Recipients  []string `json:"recipients"`
	ApprovalURL string   `json:"approvalUrl"`
}

// CreateEvent adds an event, with the person as its organizer.
func (s *Session) CreateEvent(ctx context.Context, workspace string, input EventInput) (EventReply, error) {
	return fetch(ctx, s, routeCreateEvent.at(workspace).sending(input))
}

// UpdateEvent changes an event, or the whole of a series.
func (s *Session) UpdateEvent(ctx context.Context, workspace, eventID string, input EventInput) (EventReply, error) {
	return fetch(ctx, s, routeUpdateEvent.at(workspace, eventID).sending(input))
}

type responseBody struct {
	Response string `json:"responseStatus"`
}

// RespondToEvent gives the person's answer to an invitation. The form of Coline's reply is not
// published, so the result is zero if the reply holds no event.
func (s *Session) RespondToEvent(ctx context.Context, workspace, eventID, response string) (EventReply, error) {
	reply, err := fetch(ctx, s, routeRespondToEvent.at(workspace, eventID).sending(responseBody{response}))
	if failure, ok := errors.AsType[*Error](err); ok && failure.Fault == Unreadable && failure.Status < http.StatusMultipleChoices {
		return EventReply{}, nil
	}
	return reply, err
}

// DeleteEvent removes an event, or the whole of a series. Coline's reply does not say who is told.
func (s *Session) DeleteEvent(ctx context.Context, workspace, eventID string) error {
	return s.perform(ctx, routeDeleteEvent.at(workspace, eventID))
}
