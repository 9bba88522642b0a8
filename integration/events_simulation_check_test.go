package integration

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/events/watch"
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
	// unlisted means that it is a task past the cap of its status, or a reply to a message behind the first page.
	unlisted bool
	// quiet is how long a reply's thread had been.
	quiet time.Duration
	delay time.Duration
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
	unlisted, quiet, inStatus := map[string]bool{}, map[string]time.Duration{}, map[[2]string]int{}
	for _, task := range s.coline.View(sandbox.Acme, sandbox.Ada).Tasks() {
		inStatus[[2]string{task.BoardID, task.Status}]++
		unlisted[task.ID] = inStatus[[2]string{task.BoardID, task.Status}] > 100
	}
	for _, person := range s.people {
		view, messages, visible := s.coline.View(sandbox.Acme, person.Email), map[string]sandbox.Message{}, map[string]string{}
		for _, c := range view.Conversations() {
			visible[c.ID] = map[string]string{"dm": "DMs", "channel": "channels"}[c.Kind]
			places, active := map[string]int{}, map[string]time.Time{}
			for _, m := range c.Messages {
				thread := cmp.Or(m.RootID, m.ID)
				quiet[m.ID], active[thread] = m.Created.Sub(active[thread]), m.Created
				if messages[m.ID] = m; m.RootID == "" {
					places[m.ID] = len(places)
				} else { // one more may come before the next poll
					unlisted[m.ID] = len(places)-places[m.RootID] >= watch.PageSize
				}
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
					due[eventKey{person.ID, name, change.ID}] = dueEvent{
						at: change.At, kind: kind, source: change.ContainerID, reply: m.RootID != "", hinted: s.hinted[change.ID],
						unlisted: unlisted[change.ID], quiet: quiet[change.ID],
					}
				}
			}
		}
	}
	for subject, at := range s.mailed {
		due[eventKey{sandbox.AdaID, "mail.received", subject}] = dueEvent{at: at, kind: "mail"}
	}
	return due
}

var (
	expectedDelay = regexp.MustCompile(`(\w+) for (DMs|channels|tasks|the calendar|mail|thread replies|board:\w+)`)
	quietThreads  = regexp.MustCompile(`Thread replies in (.+) can be late once a thread has been quiet for (\w+)`)
	unlistedItems = regexp.MustCompile(`(?:lists only part of|Replies to messages before the newest \d+ can be late or missed in) ([^.]+)`)
)

// excused reports whether the subscriber was told in time that this very event could be missed, or take so long.
func (s *simulation) excused(key eventKey, event dueEvent, waited time.Duration) bool {
	const between = 30 * time.Second // samples
	return slices.ContainsFunc(s.statuses, func(status statusSample) bool {
		after := status.at.Sub(event.at)
		if status.personID != key.personID || status.event != key.event || after < -between || after > waited {
			return false
		}
		for _, match := range unlistedItems.FindAllStringSubmatch(status.Degraded, -1) {
			if event.unlisted && after <= 3*between && strings.Contains(match[1], ":"+event.source) {
				return true
			}
		}
		if match := quietThreads.FindStringSubmatch(status.Degraded); match != nil && event.reply && after <= between {
			if quiet, err := time.ParseDuration(match[2]); err == nil && event.quiet >= quiet && strings.Contains(match[1], event.kind) {
				return true
			}
		}
		return slices.ContainsFunc(expectedDelay.FindAllStringSubmatch(status.Degraded, -1), func(match []string) bool {
			delay, _ := time.ParseDuration(match[1]) // other words excuse nothing
			named := match[2] == event.kind || match[2] == "board:"+event.source || match[2] == "thread replies" && event.reply
			return named && delay > 0 && waited <= delay+2*between
		})
	})
}

type simulationReport struct {
	t                     testing.TB
	delivered             []dueEvent
	missed, delayWarnings int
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
		report.delivered, itemsSent[eventKey{personID: key.personID, item: key.item}] = append(report.delivered, event), true
	}
	for key, event := range due {
		if report.missed++; !s.excused(key, event, s.now().Sub(event.at)) {
			s.t.Errorf("%+v is missing without a warning: %+v", key, event)
		}
	}
	for _, status := range s.statuses {
		if status.Delay == 0 {
			continue
		}
		if report.delayWarnings++; report.delayWarnings <= 5 {
			_, delay, _ := strings.Cut(status.Degraded, "The expected delay")
			s.t.Logf("at %v the expected delay of %s for %s%.100s", status.at.Format(time.TimeOnly), status.event, status.personID, delay)
		}
	}
	minutes := len(s.readCounts) - 1
	reads := s.readCounts[minutes] - s.readCounts[0]
	report.readsAMinute, report.otherReadsAMinute = float64(reads)/float64(minutes), float64(reads-len(itemsSent))/float64(minutes)
	for i := range minutes {
		report.mostReadsInAMinute = max(report.mostReadsInAMinute, float64(s.readCounts[i+1]-s.readCounts[i]))
	}
	s.t.Logf("%d events and %d missed; %.0f reads in the busiest minute", len(report.delivered), report.missed, report.mostReadsInAMinute)
	s.t.Logf("reads during the work, by route: %v", s.readsByRoute)
	if slices.ContainsFunc(report.delivered, isReply) {
		s.t.Logf("replies: median %v, worst %v", report.quantile(0.5, isReply), report.quantile(1, isReply))
	}
	for _, kind := range []string{"DMs", "channels", "tasks", "the calendar", "mail"} {
		if slices.ContainsFunc(report.delivered, polledIn(kind)) {
			s.t.Logf("%s: median %v, worst %v", kind, report.quantile(0.5, polledIn(kind)), report.quantile(1, polledIn(kind)))
		}
	}
	return report
}

func everyEvent(dueEvent) bool { return true }

func isReply(event dueEvent) bool { return event.reply }

func polledTopLevel(event dueEvent) bool { return !event.reply && !event.hinted }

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
