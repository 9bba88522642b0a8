package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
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

const (
	// maxNames keeps a sentence to a few kilobytes.
	maxNames = 100
	// lossNotice is how long a subscriber is told of an item that has gone.
	lossNotice = 24 * time.Hour
)

var kindNames = map[watch.Source]string{watch.DMs: "DMs", watch.Channels: "channels", watch.Boards: "tasks", watch.Calendar: "the calendar", watch.Mail: "mail"}

// Assess returns a function that gives a subscription's status, from its interest in each source and its serial.
func Assess(w Watch) func(interestIn func(watch.Source) watch.Interest, serial int64) Status {
	timings := w.timings()
	return func(interestIn func(watch.Source) watch.Interest, serial int64) (status Status) {
		// problems holds, for each sentence, the names that take the place of its %s.
		problems, delays := map[string][]string{}, map[string]time.Duration{}
		for _, s := range w.Sources {
			if s.Interest = interestIn(s.Name); s.Interest == watch.NoInterest {
				continue
			}
			note := func(sentence, name string) { problems[sentence] = append(problems[sentence], name) }
			w.noteFaults(s, timings[s.Name].poll, note)
			if !s.Hidden && !s.Pushed {
				w.noteGaps(s, serial, note)
			}
			if name, delay := w.delay(s, timings); delay > 2*w.Interval {
				delays[name] = max(delays[name], roundUp(delay))
			}
			if due := s.Poll.ThreadsDue; !w.ListsShowReplies && !s.Pushed && !s.Hidden && !due.IsZero() && w.Now.Sub(due) > w.Interval {
				delays["thread replies"] = max(delays["thread replies"], roundUp(w.Now.Sub(due)+w.Interval))
			}
		}
		for name, delay := range delays {
			const late = "The expected delay is up to %s."
			problems[late], status.Delay = append(problems[late], delay.String()+" for "+name), max(status.Delay, delay)
		}
		var sentences []string
		for _, sentence := range slices.Sorted(maps.Keys(problems)) {
			names := slices.Compact(slices.Sorted(slices.Values(problems[sentence])))
			if len(names) > maxNames {
				names = append(names[:maxNames], "and others")
			}
			sentences = append(sentences, fmt.Sprintf(sentence, strings.Join(names, ", ")))
		}
		status.Degraded = strings.Join(sentences, " ")
		return status
	}
}

// noteFaults notes what keeps a source from being read.
func (w Watch) noteFaults(s Source, period time.Duration, note func(sentence, name string)) {
	name, kind := string(s.Name), kindNames[s.Name.Root()]
	switch {
	case s.Fault != "":
		note("Coline could not be read for %s. Events wait until it can.", kind+" ("+s.Fault+")")
	case s.Hidden && s.Pinned:
		note("Coline no longer shows the subscriber %s.", name)
	case s.Hidden:
		note("Coline lists %s that the subscriber cannot read. If they join one, its first events can take "+roundUp(period).String()+".", string(s.Name.Root()))
	case len(s.Failing) > 0:
		note("Coline fails to show some items of %s. Their events will be late.", name)
	case s.Held:
		note("A receiver is working through a backlog. Events for %s will be late.", kind)
	}
}

// noteGaps notes the changes in a source that polling can miss.
func (w Watch) noteGaps(s Source, serial int64, note func(sentence, name string)) {
	name, isConversation := string(s.Name), s.Name.IsShared() && s.Name.HoldsMessages()
	switch {
	case s.Name == watch.Calendar && serial > s.Covers: // events have no times of change to go by
		note("Coline's %s has not been read yet. Changes before then will be missed.", name)
	case !s.Cut:
	case s.Name == watch.Calendar:
		note("Coline does not list the %s over 90 days ahead. Changes there will be late or missed.", name)
	case isConversation:
		note("Coline lists %s from its oldest message. Only app webhooks reveal new ones.", name)
	case s.Interest > watch.OwnItems || s.OwnCut:
		note("Coline lists only part of %s. Changes to tasks past the cap of a status can be missed.", name)
	}
	switch {
	case s.Interest == watch.AllChanges && w.Now.Sub(s.Lost) < lossNotice:
		note("An event left the calendar at %s. Nothing was sent, since Coline does not say whether it was deleted or hidden.", s.Lost.UTC().Format(time.RFC3339))
	case isConversation && !w.ListsShowReplies:
		note("Thread replies in %s can be late once a thread has been quiet for "+(2*w.Interval).String()+
			", and those in older threads can be missed: neither Coline's lists nor its app webhooks are seen to show them.", kindNames[s.Name.Root()])
	case s.Long:
		note("Replies to messages before the newest "+strconv.Itoa(watch.PageSize)+" can be late or missed in %s.", name)
	}
}

// delay is what the schedule plans for a source, or how long it has in fact waited if that is longer. The name
// is that of the kind of source, unless the delay is peculiar to this one.
func (w Watch) delay(s Source, timings map[watch.Source]*timing) (name string, delay time.Duration) {
	name, planned := kindNames[s.Name.Root()], timings[s.Name]
	if s.hasMoved() {
		delay = w.Now.Sub(s.Moved)
	}
	if !s.Hinted.IsZero() {
		delay = max(delay, w.Now.Sub(s.Hinted))
	}
	waited := func(read time.Time) time.Duration { return w.Now.Sub(cmp.Or(read, when.Latest(s.Since, s.From))) }
	// pause is how long polls have no reads. A list that can borrow them, or that others poll, need not wait.
	pause := max(w.PollsResume.Sub(w.Now), 0)
	switch {
	case s.Hidden:
		return name, 0
	case s.polled().IsZero() && planned.reconciled:
		return name, max(delay, waited(time.Time{})+pause)
	case s.Pushed:
		return name, delay
	case planned.own > 0 && s.Interest == watch.OwnItems:
		if s.Cut {
			name = string(s.Name)
		}
		if w.mayBorrow(planned.own) {
			pause = 0
		}
		return name, max(delay, planned.own, waited(cmp.Or(s.OwnRead, s.polled()))+pause) // polls found its tasks until it was cut
	case planned.reconciled: // its directory shows its changes, and then it must be read
		return name, max(delay, cmp.Or(timings[s.Name.Root()], planned).poll+w.Interval/2)
	case s.Poll.Readers > 1 && waited(s.polled()) <= 2*w.Interval: // others make up for a watch that is busy
		return name, delay
	}
	return name, max(delay, planned.poll, waited(s.polled())+pause)
}

// roundUp keeps a status from changing with every second.
func roundUp(d time.Duration) time.Duration {
	step := time.Minute
	if d < 2*time.Minute {
		step = 10 * time.Second
	}
	return (d + step - 1).Truncate(step)
}
