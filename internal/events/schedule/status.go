package schedule

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/text/when"
)

// Status is what a subscriber is told of how their events are found.
type Status struct {
	// Degraded says which events can be missed or late, and is empty when all is well.
	Degraded string
	// Delay is the longest that an event is expected to take, if that is over twice the poll interval.
	Delay time.Duration
}

// maxProblems keeps a status short when many sources fail at once.
const maxProblems = 5

var kindNames = map[watch.Source]string{watch.DMs: "DMs", watch.Channels: "channels", watch.Boards: "tasks", watch.Calendar: "the calendar", watch.Mail: "mail"}

// Assess returns a function that gives the status of a subscription, from the sources that it wants and its serial.
func Assess(w Watch) func(wants func(watch.Source) bool, serial int64) Status {
	timings := w.periods()
	return func(wants func(watch.Source) bool, serial int64) (status Status) {
		problems, delays, repliesPolled := map[string]bool{}, map[string]time.Duration{}, map[string]bool{}
		for _, s := range w.Sources {
			if !wants(s.Name) {
				continue
			}
			if problem := s.problem(serial); problem != "" {
				problems[problem] = true
			}
			kind := kindNames[s.Name.Root()]
			if delay := w.delay(s, timings[s.Name]); delay > 2*w.Interval {
				delays[kind] = max(delays[kind], roundUp(delay))
			}
			if s.Name.IsShared() && s.Name.HoldsMessages() && !s.Pushed && !s.Hidden {
				repliesPolled[kind] = true
			}
		}
		sentences := slices.Sorted(maps.Keys(problems))
		if len(sentences) > maxProblems {
			sentences = append(sentences[:maxProblems], "Other sources have problems too.")
		}
		var late []string
		for _, kind := range slices.Sorted(maps.Keys(delays)) {
			late, status.Delay = append(late, delays[kind].String()+" for "+kind), max(status.Delay, delays[kind])
		}
		if late != nil {
			sentences = append(sentences, "The expected delay is up to "+strings.Join(late, ", ")+".")
		}
		if len(repliesPolled) > 0 {
			sentences = append(sentences, "Thread replies in "+strings.Join(slices.Sorted(maps.Keys(repliesPolled)), " and ")+
				" can be late, by an hour or more once a thread is quiet, and those in older threads can be missed: Coline's app webhooks are not seen to bring them all.")
		}
		status.Degraded = strings.Join(sentences, " ")
		return status
	}
}

func (s Source) problem(serial int64) string {
	switch {
	case s.Fault != "":
		return "Coline could not be read for " + kindNames[s.Name.Root()] + " (" + s.Fault + "). Events wait until it can."
	case s.Hidden && s.Pinned:
		return "Coline no longer shows the subscriber " + string(s.Name) + "."
	case s.Name == watch.Calendar && serial > s.Covers: // events have no times of change to go by
		return "The calendar has not been read yet. Changes before then will be missed."
	case s.Hidden:
	case s.Cut:
		return s.Name.ExplainCut()
	case len(s.Failing) > 0:
		return "Coline fails to show some items of " + string(s.Name) + ". Their events will be late."
	case s.Held:
		return "A receiver is working through a backlog. Events will be late."
	}
	return ""
}

// delay is what the schedule plans for a source, or how long it has in fact waited if that is longer.
func (w Watch) delay(s Source, planned timing) (delay time.Duration) {
	if !s.Hinted.IsZero() {
		delay = w.Now.Sub(s.Hinted)
	}
	unread := when.Latest(w.Now, w.PollsResume).Sub(cmp.Or(s.polled(), when.Latest(s.Since, s.From)))
	switch {
	case s.Hidden:
		return 0
	case s.polled().IsZero() && (s.Pushed || planned.reconciled):
		return max(delay, unread)
	case s.Pushed:
		return delay
	case planned.reconciled: // its directory's own lateness is counted there
		return max(delay, planned.notice)
	case s.Name.IsDirectory() && s.Name != watch.DMs && !planned.reliedOn: // only as far as it is overdue
		return max(delay, unread-planned.poll+w.Interval)
	}
	return max(delay, unread, planned.notice)
}

// roundUp keeps a status from changing with every second.
func roundUp(d time.Duration) time.Duration {
	step := time.Minute
	if d < 2*time.Minute {
		step = 10 * time.Second
	}
	return (d + step - 1).Truncate(step)
}
