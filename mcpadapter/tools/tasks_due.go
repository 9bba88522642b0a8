package tools

import (
	"cmp"
	"context"
	"time"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/when"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// Coline stores a due date as an instant. 10:00 UTC is the same calendar day from Hawaii to New
// Zealand in summer, which neither midnight nor noon is.
const plainDueDateTime = 10 * time.Hour

// storedDueDate turns a due date as typed into Coline's form.
func storedDueDate(typed string) (string, error) {
	due, err := parseTime("due_date", typed)
	if err == nil {
		due.Time, err = due.moment(time.UTC)
	}
	switch {
	case err != nil:
		return "", err
	case due.Precision == when.WallClock:
		return "", toolkit.Refuse("due_date: the time has no offset. Add one, as in %s+01:00, or give the date alone.",
			due.Time.Format("2006-01-02T15:04:05"))
	case due.isDate():
		due.Time = due.Time.Add(plainDueDateTime)
	}
	return due.Time.UTC().Format(time.RFC3339Nano), nil
}

// dueAt is zero for a task without a due date.
func dueAt(t *upstream.Task) time.Time {
	due, _ := time.Parse(time.RFC3339, t.DueDate)
	return due.UTC()
}

// taskStates are the arguments that select tasks by whether they are done and when they are due.
type taskStates struct {
	Filter    string `json:"filter,omitzero" enum:"open,overdue,completed,all"`
	DueBefore string `json:"due_before,omitzero"`
	TimeZone  string `json:"time_zone,omitzero"`
}

// stateFilter applies [taskStates].
type stateFilter struct {
	open, completed bool
	zone            *time.Location
	// Unless they are zero, a task's time must have run out by lateAt, and have begun before dueBefore.
	lateAt, dueBefore time.Time
	// note is set if the zone matters and is not known.
	note toolkit.Note
}

// parse looks for the person's zone in a workspace, if one is needed and none is given.
func (s taskStates) parse(ctx context.Context, call *toolkit.Call, workspace, defaultFilter string) (f stateFilter, err error) {
	filter := cmp.Or(s.Filter, defaultFilter)
	f = stateFilter{open: filter != "completed", completed: filter == "completed" || filter == "all", zone: time.UTC}
	if filter == "overdue" {
		f.lateAt = time.Now()
	}
	before, err := parseTime("due_before", s.DueBefore)
	switch {
	case err != nil:
		return f, err
	case s.TimeZone != "":
		if f.zone, err = when.Zone(s.TimeZone); err != nil {
			return f, blame("time_zone", err)
		}
	case filter == "overdue" || before.given():
		if zone, known := personsZone(ctx, call, workspace); known {
			f.zone = zone
		} else {
			f.note = "Days are counted in UTC, because Coline does not show this person's zone. Pass time_zone for theirs."
		}
	}
	if before.given() {
		f.dueBefore, err = before.moment(f.zone)
	}
	return f, err
}

func personsZone(ctx context.Context, call *toolkit.Call, workspace string) (zone *time.Location, known bool) {
	if !call.Scopes.Has(scope.CalendarRead) {
		return nil, false
	}
	return when.StoredZone(call.Coline.TimeZone(ctx, workspace))
}

func (f stateFilter) takesAll() bool {
	return f.open && f.completed && f.dueBefore.IsZero()
}

func (f stateFilter) takesAllOpen() bool {
	return f.open && f.lateAt.IsZero() && f.dueBefore.IsZero()
}

// statuses is nil if every status is wanted.
func (f stateFilter) statuses() func(upstream.Status) bool {
	if f.open && f.completed {
		return nil
	}
	return func(s upstream.Status) bool { return s.IsCompleted == f.completed }
}

func (f stateFilter) takes(t *upstream.Task) bool {
	if t.IsCompleted && !f.completed || !t.IsCompleted && !f.open {
		return false
	}
	if f.lateAt.IsZero() && f.dueBefore.IsZero() {
		return true
	}
	begins := dueAt(t)
	if begins.IsZero() {
		return false
	}
	ends := begins
	if day := when.Date(begins); begins.Sub(day) == plainDueDateTime { // a plain date lasts all day, wherever one is
		begins, ends = when.StartOfDay(day, f.zone), when.StartOfDay(day.AddDate(0, 0, 1), f.zone)
	}
	return (f.lateAt.IsZero() || !ends.After(f.lateAt)) && (f.dueBefore.IsZero() || begins.Before(f.dueBefore))
}
