package jobs

import (
	"slices"
	"time"
	_ "time/tzdata" // for a machine without zones

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const zoneName = "America/New_York"

var zone, _ = time.LoadLocation(zoneName) // it is embedded

// done is the answer of a job that only changes something.
var done = []string{"done"}

// scene is the sandbox's own data, from which a job takes what the person would say and the right answer.
type scene struct {
	sandbox.View
	coline *sandbox.Server
	// round is 0 when cold and 1 when warm. A job that changes something takes another item in each.
	round int
}

func doneIf(holds bool) []string {
	if holds {
		return done
	}
	return []string{"not done"}
}

func (s scene) tasks(holds func(sandbox.Task) bool) []sandbox.Task { return where(s.Tasks(), holds) }

func (s scene) task(id string) sandbox.Task {
	return s.tasks(func(t sandbox.Task) bool { return t.ID == id })[0]
}

func (s scene) taskIDs(holds func(sandbox.Task) bool) []string {
	return each(s.tasks(holds), func(t sandbox.Task) string { return t.ID })
}

func (s scene) conversation(id string) sandbox.Conversation {
	return where(s.Conversations(), func(c sandbox.Conversation) bool { return c.ID == id })[0]
}

func (s scene) file(id string) sandbox.File {
	return where(s.Files(), func(f sandbox.File) bool { return f.ID == id })[0]
}

// authored gives each message as its id and its author's email.
func (s scene) authored(messages []sandbox.Message) []string {
	members := s.Members()
	return each(messages, func(m sandbox.Message) string {
		return m.ID + " " + where(members, func(p sandbox.Member) bool { return p.ID == m.AuthorID })[0].Email
	})
}

func authored(p page) []string {
	return each(p.Messages, func(r row) string { return r.MessageID + " " + r.AuthorEmail })
}

func isFor(t sandbox.Task, email string) bool { return slices.Contains(t.Assignees, email) }

// midnight begins the day that is so many ahead.
func midnight(daysAhead int) time.Time {
	year, month, day := time.Now().In(zone).Date()
	return time.Date(year, month, day+daysAhead, 0, 0, 0, 0, zone)
}
