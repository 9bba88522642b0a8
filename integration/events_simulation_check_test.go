package integration

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/events/schedule"
)

type arrival struct {
	seenDelivery
	at time.Time
}

// eventKey names one event for one person. The item of mail is its subject.
type eventKey struct{ personID, event, item string }

// dueEvent is one that the sandbox's record says a subscriber should get.
type dueEvent struct {
	at time.Time
	// kind and source are as a degraded status names them.
	kind, source  string
	reply, hinted bool
	// pastCap means that Coline lists its board only in part, and that the subscriber was told so.
	pastCap bool
	delay   time.Duration
}

type statusSample struct {
	at              time.Time
	personID, event string
	schedule.Status
}

func (s *simulation) sampleStatuses() {
	for _, person := range s.people {
		for _, sub := range s.subscriptions(person.ID) {
			if sub.Degraded != "" {
				s.statuses = append(s.statuses, statusSample{s.now(), person.ID, sub.Event, sub.Status.Status})
			}
		}
	}
}

// dueEvents goes by the sandbox's changes, and by what it lets each subscriber see.
func (s *simulation) dueEvents() map[eventKey]dueEvent {
	due, changes := map[eventKey]dueEvent{}, s.coline.Changes()
	for _, person := range s.people {
		view, messages, visible := s.coline.View(sandbox.Acme, person.Email), map[string]sandbox.Message{}, map[string]string{}
		for _, c := range view.Conversations() {
			visible[c.ID] = map[string]string{"dm": "DMs", "channel": "channels"}[c.Kind]
			for _, m := range c.Messages {
				messages[m.ID] = m
			}
		}
		for _, board := range view.Boards() {
			visible[board.ID] = "tasks"
		}
		if len(s.meetings) > 0 {
			for _, event := range view.Events(s.now(), s.now().AddDate(0, 2, 0)) {
				visible[event.ID] = "the calendar"
			}
		}
		for _, change := range changes {
			kind, m := visible[cmp.Or(change.ContainerID, change.ID)], messages[change.ID]
			if kind == "" || change.Actor == person.Email {
				continue
			}
			names := []string{strings.Replace(change.Type, "event.", "calendar.event_", 1)}
			if kind == "DMs" || slices.Contains(m.Mentions, person.ID) {
				names = append(names, "message.mentioned")
			}
			if s.assigned[change.ID] == person.ID {
				names = append(names, "task.assigned")
			}
			for _, name := range names {
				if slices.Contains(s.events, name) {
					due[eventKey{person.ID, name, change.ID}] = dueEvent{at: change.At, kind: kind, source: change.ContainerID, reply: m.RootID != "", hinted: s.hinted[change.ID]}
				}
			}
		}
	}
	for subject, at := range s.mailed {
		due[eventKey{sandbox.AdaID, "mail.received", subject}] = dueEvent{at: at, kind: "mail"}
	}
	return due
}

// excused reports whether, around the time of an event, the subscriber was told that it could take so long.
func (s *simulation) excused(key eventKey, event dueEvent, waited time.Duration) bool {
	const between = 30 * time.Second // samples
	return slices.ContainsFunc(s.statuses, func(status statusSample) bool {
		then := status.at.Sub(event.at) >= -between && status.at.Sub(event.at) <= waited
		if status.personID != key.personID || status.event != key.event || !then {
			return false
		}
		_, replies, _ := strings.Cut(status.Degraded, "Thread replies in ")
		return event.reply && strings.Contains(replies, event.kind) ||
			event.source != "" && strings.Contains(status.Degraded, event.source) ||
			strings.Contains(status.Degraded, " for "+event.kind) && waited <= status.Delay+2*between
	})
}

type simulationReport struct {
	t         testing.TB
	delivered []dueEvent
	missed    int
	// otherReadsAMinute leaves out one read for each item that a person was sent.
	readsAMinute, otherReadsAMinute, mostReadsInAMinute float64
}

// check fails for each delivery that is not due, and for each event that is missing or late without a warning.
func (s *simulation) check() simulationReport {
	s.mu.Lock()
	defer s.mu.Unlock()
	report, due, itemsSent := simulationReport{t: s.t}, s.dueEvents(), map[eventKey]bool{}
	for _, a := range s.arrivals {
		data := decode[struct {
			Message string `json:"message_id"`
			Task    string `json:"task_id"`
			Event   string `json:"event_id"`
			Subject string `json:"subject"`
		}](s.t, string(a.Data))
		key := eventKey{a.path[1:], a.Name, cmp.Or(data.Subject, data.Message, data.Task, data.Event)}
		event, isDue := due[key]
		if delete(due, key); !isDue {
			s.t.Errorf("%+v is a repeat, the person's own, hidden from them, or did not happen", key)
			continue
		}
		if event.delay = max(a.at.Sub(event.at), 0); event.delay > 61*time.Second && !s.excused(key, event, event.delay) {
			s.t.Errorf("%+v was late without a warning: %+v", key, event)
		}
		event.pastCap = event.delay > time.Minute && slices.ContainsFunc(s.statuses, func(status statusSample) bool {
			return status.personID == key.personID && strings.Contains(status.Degraded, "only part of board:"+event.source+".")
		})
		if event.pastCap {
			s.t.Logf("a task past Coline's cap took %v", event.delay)
		}
		report.delivered, itemsSent[eventKey{personID: key.personID, item: key.item}] = append(report.delivered, event), true
	}
	for key, event := range due {
		if report.missed++; !s.excused(key, event, s.now().Sub(event.at)) {
			s.t.Errorf("%+v is missing without a warning: %+v", key, event)
		}
	}
	minutes := len(s.readCounts) - 1
	reads := s.readCounts[minutes] - s.readCounts[0]
	report.readsAMinute, report.otherReadsAMinute = float64(reads)/float64(minutes), float64(reads-len(itemsSent))/float64(minutes)
	for i := range minutes {
		report.mostReadsInAMinute = max(report.mostReadsInAMinute, float64(s.readCounts[i+1]-s.readCounts[i]))
	}
	s.t.Logf("%d events and %d missed; reads so far, by the minute: %v", len(report.delivered), report.missed, s.readCounts[:min(minutes+1, 20)])
	for _, kind := range []string{"DMs", "channels", "tasks", "the calendar", "mail"} {
		if slices.ContainsFunc(report.delivered, polledIn(kind)) {
			s.t.Logf("%s: median %v, worst %v", kind, report.quantile(0.5, polledIn(kind)), report.quantile(1, polledIn(kind)))
		}
	}
	return report
}

func everyEvent(dueEvent) bool { return true }

func polledTopLevel(event dueEvent) bool { return !event.reply && !event.hinted && !event.pastCap }

func polledIn(kind string) func(dueEvent) bool {
	return func(event dueEvent) bool { return polledTopLevel(event) && event.kind == kind }
}

// quantile fails if there is no such delivery.
func (r simulationReport) quantile(q float64, counts func(dueEvent) bool) time.Duration {
	var delays []time.Duration
	for _, event := range r.delivered {
		if counts(event) {
			delays = append(delays, event.delay)
		}
	}
	if len(delays) == 0 {
		r.t.Fatal("nothing of the kind was delivered")
	}
	slices.Sort(delays)
	return delays[int(math.Ceil(q*float64(len(delays))))-1].Round(time.Second)
}

func (r simulationReport) atMost(what string, value, limit float64) {
	r.t.Helper()
	if r.t.Logf("%s: %.1f", what, value); value > limit {
		r.t.Errorf("%s is over %.1f", what, limit)
	}
}
