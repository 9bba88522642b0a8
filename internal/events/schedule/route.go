package schedule

import (
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/watch"
)

const (
	// scouts read a change whose people are not known, on behalf of all who want only their own items.
	scouts = 2
	// webhookGrace is how long after a change its webhook may come.
	webhookGrace = time.Minute
)

// Audience is the watches that a source's hints can go to.
type Audience struct {
	// Members watch the source, in the order of their turns.
	Members []Member
	// Outsiders may watch it without having joined: they have only just subscribed, or the source is new.
	Outsiders []string
}

// Member is a watch in an audience.
type Member struct {
	WatchID  string
	Interest watch.Interest
	// Proven means that it has read the source, and so can scout.
	Proven bool
}

// Recipients lists the watches that a hint goes to, each once. watchOf names a person's watch.
func (a Audience) Recipients(hint watch.Hint, watchOf func(personID string) string) []string {
	var recipients, candidates []string
	for _, person := range hint.People {
		recipients = append(recipients, watchOf(person))
	}
	actor := watchOf(hint.Actor)
	if !hint.Private {
		recipients = append(recipients, a.Outsiders...)
	}
	for _, m := range a.Members {
		switch {
		case m.WatchID == actor:
		case hint.Matches(m.Interest), hint.People == nil && !m.Proven:
			recipients = append(recipients, m.WatchID)
		case hint.People == nil:
			candidates = append(candidates, m.WatchID)
		}
	}
	first := int(fraction(hint.Item, hint.Source, hint.Queued) * float64(len(candidates)))
	for i := range min(scouts, len(candidates)) {
		recipients = append(recipients, candidates[(first+i)%len(candidates)])
	}
	slices.Sort(recipients)
	return slices.DeleteFunc(slices.Compact(recipients), func(id string) bool { return id == actor })
}

// Webhooks is what has been seen of Coline's app webhooks for one kind of change.
type Webhooks struct {
	// Heard is when the last came. Missed is the time of the first change since then that was found without one.
	Heard, Missed time.Time
}

// Trusted reports whether polling can be left to them.
func (w Webhooks) Trusted(now time.Time) bool {
	return !w.Heard.IsZero() && (w.Missed.IsZero() || now.Sub(w.Missed) < webhookGrace)
}

// Lack reports whether they have come before a change, but not since.
func (w Webhooks) Lack(changed time.Time) bool {
	return !w.Heard.IsZero() && changed.Sub(w.Heard) > ClockSlack
}

// NewSourceFor is how long it can take until every watch has read the directory that lists a new source.
func NewSourceFor(interval time.Duration) time.Duration {
	return (slowdown + 1) * interval
}
