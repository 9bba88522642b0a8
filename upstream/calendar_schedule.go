package upstream

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
)

// scheduleRetry is how long a person's combined schedule is not asked for after it proved unusable.
const scheduleRetry = 10 * time.Minute

var errOtherForm = errors.New("the schedule lacks fields, or is for another range")

type scheduleReply struct {
	Items []Occurrence `json:"items"`
	Range struct {
		Start time.Time `json:"start"`
		End   time.Time `json:"end"`
	} `json:"range" coline:"optional"`
}

// MySchedule lists the person's own events, those without an attendee row included. Coline publishes the
// route but not its fields, so served is false unless the reply has the form of a workspace's list.
func (s *Session) MySchedule(ctx context.Context, workspace string, start, end time.Time) (found []Occurrence, served bool) {
	unusableKey := directoryKey{route: routeMySchedule.Route, personID: s.personID}
	if _, unusable := s.client.directories.Get(unusableKey); unusable {
		return nil, false
	}
	found, err := occurrencesInParts(start, end, func(start, end time.Time) ([]Occurrence, error) {
		data, err := fetch(ctx, s, routeMySchedule.at(workspace).between(start, end))
		items := slices.DeleteFunc(data.Items, isNoEvent)
		if data.Range.Start.After(start) || !data.Range.End.IsZero() && data.Range.End.Before(end.Truncate(time.Second)) ||
			slices.ContainsFunc(items, func(o Occurrence) bool { return o.ID == "" || o.StartsAt.IsZero() || o.EndsAt.IsZero() }) {
			return nil, errOtherForm
		}
		return slices.DeleteFunc(items, func(o Occurrence) bool { return !o.StartsAt.Before(end) || o.EndsAt.Before(start) }), err
	})
	failure, fromColine := errors.AsType[*Error](err)
	if errors.Is(err, errOtherForm) || HasStatus(err, http.StatusBadRequest) || ItemHidden(err) ||
		fromColine && (failure.Fault == NotServed || failure.Fault == Unreadable) {
		s.client.directories.Set(unusableKey, struct{}{}, 0, scheduleRetry)
	}
	if err != nil {
		return nil, false
	}
	return found, true
}

const (
	timeZoneLife = time.Hour
	// timeZoneDays is how far around today an event of the person's is looked for.
	timeZoneDays = 14
)

// TimeZone is the zone in the person's profile, or "". Coline shows it only on an event that they attend.
func (s *Session) TimeZone(ctx context.Context, workspace string) string {
	key, now := directoryKey{route: routeEvent.Route, personID: s.personID, ids: strings.Clone(workspace)}, time.Now()
	if zone, known := s.client.directories.Get(key); known {
		return zone.(string)
	}
	var event Event
	listed, err := s.Occurrences(ctx, workspace, now.AddDate(0, 0, -timeZoneDays), now.AddDate(0, 0, timeZoneDays))
	if i := slices.IndexFunc(listed, func(o Occurrence) bool { return o.MyResponse != "" }); i >= 0 {
		event, err = s.Event(ctx, workspace, listed[i].ID)
	}
	zone := strings.Clone(event.MyAttendance.User.TimeZone)
	if err == nil {
		s.client.directories.Set(key, zone, 0, timeZoneLife)
	}
	return zone
}
