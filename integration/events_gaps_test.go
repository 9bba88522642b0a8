package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
)

const oldRepliesIn = "Replies to messages before the newest 50 can be late or missed in channel:"

var threeSubscribers = map[string]string{sandbox.Ada: sandbox.AdaID, sandbox.Chloe: sandbox.ChloeID, sandbox.Dev: sandbox.DevID}

// passAMinute goes in small steps, so that the watches take their turns as they would.
func (s *eventStack) passAMinute() {
	s.t.Helper()
	for range 12 {
		s.pass(5 * time.Second)
	}
}

// rewriteReplies edits what the sandbox answers to the reads whose path ends so.
func (s *eventStack) rewriteReplies(pathSuffix string, edit func(body string) string) {
	s.tap.on(http.MethodGet, pathSuffix, func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		s.tap.next.ServeHTTP(answer, r)
		answering(answer.Code, "application/json", edit(answer.Body.String()))(w, r)
	})
}

func TestAssignmentsTakeAMinuteAtMostThoughAStatusOutgrowsTheCap(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{Sandbox: sandbox.Options{TaskListCap: 20}})
	for email, id := range threeSubscribers {
		s.subscribe(s.signIn(email), "/"+id, "task.assigned")
	}
	s.subscribe(s.signIn(sandbox.Dev), "/updates", "task.updated")
	s.passAMinute()
	var last string
	for range 25 {
		last = s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": "filler"})
	}
	s.passAMinute()
	for round := range 2 {
		for _, id := range []string{sandbox.AdaID, sandbox.ChloeID, sandbox.DevID} {
			s.editTask(sandbox.Ben, last, args{"assigneeUserIds": []string{id}})
			s.passAMinute()
			equal(t, "assignments, and degraded", fmt.Sprint(len(s.receiver.with("/"+id+"{")), s.subscriptions(id)[0].Degraded), fmt.Sprint(round+1))
		}
	}
	contains(t, s.subscriptions(sandbox.DevID)[1].Degraded, "only part of board:"+sandbox.EngineeringBoard)
}

func TestATaskThatIsTakenAwayAndGivenBackIsAssignedAgain(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	task := s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": "passed round"})
	s.pass(time.Second)
	for email, id := range threeSubscribers {
		s.subscribe(s.signIn(email), "/"+id, "task.assigned")
	}
	for range 3 { // in one of these it is not Ada's turn while the task is away
		for _, assignees := range [][]string{{sandbox.AdaID}, {}} {
			s.editTask(sandbox.Ben, task, args{"assigneeUserIds": assignees})
			s.pass(30 * time.Second)
		}
	}
	equal(t, "assignments", len(s.receiver.with()), 3)
}

func TestRepliesAreDegradedOnlyWhereAPollCannotShowThem(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	for email, id := range threeSubscribers {
		s.subscribeToGeneral(s.signIn(email), "/"+id)
	}
	s.passAMinute()
	s.say(sandbox.Ben, inThread(sandbox.MentionMessage), "on the first page")
	s.passAMinute()
	equal(t, "events, and degraded", fmt.Sprint(len(s.receiver.with()), s.subscriptions(sandbox.AdaID)[0].Degraded), "3")

	for range 120 {
		s.say(sandbox.Ben, inGeneral, "chatter")
	}
	s.passAMinute()
	for _, id := range threeSubscribers {
		equal(t, "degraded", s.subscriptions(id)[0].Degraded, oldRepliesIn+sandbox.GeneralChannel+".")
	}
	s.say(sandbox.Ben, inThread(sandbox.ThreadRootMessage), "far behind")
	s.say(sandbox.Ben, inGeneral, "chatter")
	s.pollFor(3 * time.Minute)
	equal(t, "replies far behind", len(s.receiver.with("far behind")), 3)
}

func TestAReplyIsFoundThoughItDoesNotMoveItsConversationInTheList(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	s.subscribe(s.signIn(sandbox.Ada), "/", "message.mentioned")
	s.passAMinute()
	root := s.say(sandbox.Ben, "/dms/"+sandbox.AdaBenDM+"/messages", "a question")
	var frozen atomic.Pointer[string]
	s.rewriteReplies("/dms", func(body string) string {
		frozen.CompareAndSwap(nil, &body)
		return *frozen.Load()
	})
	s.passAMinute()
	for i := range 3 {
		s.say(sandbox.Ben, inThread(root), "a reply")
		s.passAMinute()
		degraded := strings.TrimSuffix(s.subscriptions(sandbox.AdaID)[0].Degraded, oldRepliesIn+sandbox.DeploysChannel+".")
		equal(t, "replies, and degraded", fmt.Sprint(len(s.receiver.with("a reply")), degraded), fmt.Sprint(i+1))
	}
}

func TestAReplyIsFoundThoughItsFirstReaderFails(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	for email, id := range threeSubscribers {
		s.subscribeToGeneral(s.signIn(email), "/"+id)
	}
	s.passAMinute()
	var firstReader atomic.Pointer[string]
	s.tap.on(http.MethodGet, inThread(sandbox.MentionMessage), func(w http.ResponseWriter, r *http.Request) {
		token := r.Header.Get("Authorization")
		if firstReader.CompareAndSwap(nil, &token); token == *firstReader.Load() {
			w.WriteHeader(http.StatusInternalServerError)
		} else {
			s.tap.next.ServeHTTP(w, r)
		}
	})
	s.say(sandbox.Ben, inThread(sandbox.MentionMessage), "a reply")
	s.passAMinute()
	equal(t, "events", len(s.receiver.with()), 3)
}

func TestANewlyJoinedChannelIsNoticedWithinAMinute(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	s.rewriteReplies("/channels", func(body string) string {
		return strings.ReplaceAll(body, sandbox.LeadershipChannel, sandbox.GeneralChannel)
	})
	for email, id := range threeSubscribers {
		s.subscribe(s.signIn(email), "/"+id, "message.created")
	}
	s.coline.InstallApp(s.URL, appWebhookSecret)
	s.say(sandbox.Ben, inGeneral, "webhooks work")
	s.receiver.await("webhooks work")
	for round := range 2 {
		s.passAMinute()
		equal(t, "events from the channel", len(s.receiver.with("welcome")), round)
		if s.tap.off(); round == 0 {
			s.say(sandbox.Ben, inLeadership, "welcome")
		}
	}
}

func TestSubscribersAreToldWhenColineDoesNotSayWhichChannelsTheyHaveJoined(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{Sandbox: sandbox.Options{PublishedOnly: true}})
	s.subscribe(s.signIn(sandbox.Chloe), "/", "message.created")
	s.passAMinute()
	equal(t, "degraded", s.subscriptions(sandbox.ChloeID)[0].Degraded,
		"Coline lists channels that the subscriber cannot read. If they join one, its first events can take 5m0s.")
}

func TestAChangeToOneOccurrenceIsDelivered(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	s.inColine(sandbox.Ben, http.MethodPost, "/calendar/events", s.hourInDays(1).with(
		"title", "Weekly", "attendeeUserIds", []string{sandbox.AdaID}, "recurrenceRule", args{"frequency": "weekly", "interval": 1}))
	s.subscribe(s.signIn(sandbox.Ada), "/", "calendar.event_updated")
	second := s.hourInDays(8)["startsAt"].(time.Time)
	for i, c := range []struct {
		edit    func(occurrence args) args
		changed string
	}{
		{func(o args) args { return o.with("status", "canceled") }, "status"},
		{func(args) args { return args{"kind": "task"} }, "time"}, // it is gone from the list
	} {
		s.rewriteReplies("/calendar/events", func(body string) string {
			listed := decode[struct {
				Data struct {
					Items []args `json:"items"`
				} `json:"data"`
			}](t, body)
			for i, item := range listed.Data.Items {
				if starts, _ := time.Parse(time.RFC3339, fmt.Sprint(item["startsAt"])); item["title"] == "Weekly" && starts.Equal(second) {
					listed.Data.Items[i] = c.edit(item)
				}
			}
			encoded, _ := json.Marshal(listed) // it has just been decoded
			return string(encoded)
		})
		s.pollFor(time.Minute)
		equal(t, "events", len(s.receiver.with()), i+1)
		s.receiver.await(`"changed":["`+c.changed+`"]`, `"occurrences":["`+second.Format("2006-01-02T15"))
	}
	for range 3 {
		s.pass(2 * 24 * time.Hour)
	}
	equal(t, "events once the range has moved on", len(s.receiver.with()), 2)
}

func TestTheExpectedDelayShowsOnConnectionsAndInMetrics(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	registry := prometheus.NewRegistry()
	must(t, registry.Register(eventstore.QueueCollector{Events: s.store, Now: s.now}))
	degradedAndDelay := func() []float64 {
		families, err := registry.Gather()
		must(t, err)
		values := map[string]float64{}
		for _, family := range families {
			values[family.GetName()] = family.GetMetric()[0].GetGauge().GetValue()
		}
		return []float64{values["coline_event_subscriptions_degraded"], values["coline_event_expected_delay_seconds"]}
	}
	s.subscribe(s.signIn(sandbox.Ada), "/", "task.created")
	for range 3 {
		s.pauseReads()
		s.pass(50 * time.Second)
	}
	equal(t, "metrics while nothing can be read", degradedAndDelay(), []float64{1, 180})
	b := newBrowser(t)
	contains(t, b.press(b.press(b.open(s.URL+"/connections"), ""), sandbox.Ada).Body, "The expected delay is up to 3m0s for tasks.", "About 3 minutes")

	s.pollFor(time.Minute)
	equal(t, "metrics afterwards", degradedAndDelay(), []float64{0, 0})
	lacks(t, b.open(s.URL+"/connections").Body, "Degraded", "Expected delay")
}
