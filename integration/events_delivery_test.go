package integration

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/webhook"
)

// queueEvents puts events about a task that everyone can see straight into a subscription's queue.
func (s *eventStack) queueEvents(subscriptionID string, first, count int) (dropped int64) {
	s.t.Helper()
	deliveries := make([]eventstore.Delivery, count)
	for i := range deliveries {
		id := fmt.Sprint("evt_", first+i)
		deliveries[i] = eventstore.Delivery{
			EventID: id, Source: "board:" + sandbox.EngineeringBoard, Item: sandbox.LoginBugTask, Happened: s.now(),
			Body: fmt.Appendf(nil, `{"eventId":%q,"name":"task.updated","data":{"text":%q},"cursor":null}`, id, strings.Repeat("word ", 100)),
		}
	}
	dropped, err := s.store.Enqueue(s.t.Context(), subscriptionID, deliveries, s.now())
	must(s.t, err)
	return dropped
}

func TestAFailingDeliveryIsRetriedForAboutADay(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{PollInterval: config.Duration(time.Hour)})
	s.subscribe(s.signIn(sandbox.Ada), "/secret-path", "message.created")
	s.receiver.alwaysAnswer(http.StatusServiceUnavailable)
	s.say(sandbox.Ben, inGeneral, "private words")
	s.pass(time.Hour + time.Second)
	for i, pause := range webhook.AboutADay {
		if pause >= time.Minute { // a shorter one could pass while a busy machine gets this far
			s.pass(pause * 7 / 10)
			equal(t, "attempts before the pause is over", len(s.receiver.with()), i+1)
			pause -= pause * 6 / 10
		}
		s.pass(pause*11/10 + time.Second)
	}
	s.pass(24 * time.Hour)

	attempts := s.receiver.with()
	equal(t, "attempts", len(attempts), 12)
	signedAt := func(d seenDelivery) int { at, _ := strconv.Atoi(d.header.Get("webhook-timestamp")); return at }
	for _, d := range attempts {
		equal(t, "the body", d.body, attempts[0].body)
		equal(t, "webhook-id and signature", d.header.Get("webhook-id") == d.EventID && d.signedWith(firstEventSecret), true)
	}
	if hours := (signedAt(attempts[len(attempts)-1]) - signedAt(attempts[0])) / 3600; hours < 21 || hours > 28 {
		t.Errorf("the attempts span %d hours", hours)
	}
	sub := s.subscriptions(sandbox.AdaID)[0]
	equal(t, "status", fmt.Sprint(sub.LastError, " ", sub.Dropped), "http_5xx 1")
	contains(t, s.logText(), "every attempt failed")
	lacks(t, s.logText(), "private words", "secret-path")
}

func TestReceiversCanRefuseForGood(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/410", "message.created")
	s.subscribe(token, "/413", "message.created")
	s.receiver.answer(func(d seenDelivery) int { status, _ := strconv.Atoi(d.path[1:]); return status })
	s.say(sandbox.Ben, inGeneral, "one")
	s.say(sandbox.Ben, inGeneral, "two")
	s.poll()
	s.poll()
	equal(t, "attempts", []int{len(s.delivered("/410")), len(s.delivered("/413"))}, []int{1, 2})
	subs := s.subscriptions(sandbox.AdaID)
	equal(t, "subscriptions, and drops of the one left", []int{len(subs), subs[0].Dropped}, []int{1, 2})
}

func TestSecretsAndKeysRotateAndSubscriptionsExpire(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token, params := s.signIn(sandbox.Ada), s.eventParams("message.created", eventsInAcme, "/")
	id := s.subscribeWith(token, params).ID
	s.config.SecretKey, s.config.PreviousSecretKeys = "new"+secretKey, []string{secretKey}
	s.restart()
	params = params.with("delivery", args{"url": s.receiver.URL, "secret": secondEventSecret})
	for range 2 {
		equal(t, "the id", s.subscribeWith(token, params).ID, id)
	}
	signers := func(after time.Duration) []bool {
		text := fmt.Sprint("after ", after)
		s.say(sandbox.Ben, inGeneral, text)
		s.pass(after)
		d := s.receiver.await(text)
		return []bool{d.signedWith(firstEventSecret), d.signedWith(secondEventSecret)}
	}
	equal(t, "signers within the day", signers(23*time.Hour), []bool{true, true})
	equal(t, "signers after it", signers(time.Hour+time.Minute), []bool{false, true})

	// This rotation has no refresh to help it.
	s.config.SecretKey, s.config.PreviousSecretKeys = "newest"+secretKey, []string{s.config.SecretKey}
	s.restart()
	s.poll()
	s.config.PreviousSecretKeys = nil
	s.restart()
	equal(t, "signers without the old key", signers(5*24*time.Hour), []bool{false, true})

	s.pass(24 * time.Hour)
	s.say(sandbox.Ben, inGeneral, "too late")
	s.poll()
	equal(t, "deliveries after expiry", len(s.receiver.with("too late")), 0)
	client, err := s.valkey.Client(t.Context())
	must(t, err)
	keys, err := client.Do(t.Context(), client.B().Keys().Pattern("*{events}*").Build()).AsStrSlice()
	must(t, err)
	for _, key := range keys {
		if life, _ := client.Do(t.Context(), client.B().Ttl().Key(key).Build()).AsInt64(); life == -1 && !strings.HasSuffix(key, ":serial") {
			t.Errorf("%s is left for good", key)
		}
	}
}

func TestValkeyHoldsNoSecretOrContentOfEvents(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Valkey: valkeytest.Start(t).URL()}, config.Events{RetrySchedule: []config.Duration{config.Duration(time.Hour)}})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/canary-path", allEventNames...)
	s.receiver.alwaysAnswer(http.StatusInternalServerError)
	s.changeEverythingAsBen("canary")
	s.say(sandbox.Ben, inThread(sandbox.ThreadRootMessage), "canary")
	s.addMeeting(sandbox.Ben, "canary", 200, sandbox.AdaID)
	s.pollFarAhead()
	s.rest()
	s.pauseReads() // so that a note and a trigger stay stored
	s.useTool(token, "update_task", args{"board_id": sandbox.EngineeringBoard, "task_id": sandbox.LoginBugTask, "description": "canary"})
	s.announce("task.updated", args{"taskId": sandbox.LoginBugTask, "taskboardId": sandbox.EngineeringBoard, "title": "canary"})
	s.rest()

	client, err := s.valkey.Client(t.Context())
	must(t, err)
	recorder := formatRecorder{formatStack: &formatStack{eventStack: s, client: client}}
	recorder.Records = map[string]formatRecord{}
	recorder.snapshot()
	stored := fmt.Sprint(recorder.Records)
	contains(t, stored, ":deliveries:", ":seen", ":notes", ":triggers", sandbox.ThreadRootMessage)
	lacks(t, stored, "canary", strings.TrimPrefix(firstEventSecret, "whsec_"), "the first secret", sandbox.Customer, sandbox.Ben)
}

func TestAccessIsCheckedBeforeARetry(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{RetrySchedule: []config.Duration{config.Duration(time.Minute)}})
	s.subscribe(s.signIn(sandbox.Ben), "/ben", "message.created")
	s.receiver.alwaysAnswer(http.StatusInternalServerError)
	s.say(sandbox.Ada, inLeadership, "hush")
	s.say(sandbox.Ada, inGeneral, "aloud")
	s.poll()
	s.coline.RemoveFromChannel(sandbox.LeadershipChannel, sandbox.Ben)
	s.receiver.alwaysAnswer(http.StatusOK)
	s.poll()
	equal(t, "attempts", []int{len(s.receiver.with("hush")), len(s.receiver.with("aloud"))}, []int{1, 2})
	contains(t, s.logText(), "can no longer see")
}

func TestLeavingOrDisconnectingEndsSubscriptionsAndQueues(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{RetrySchedule: []config.Duration{config.Duration(time.Minute)}})
	s.subscribe(s.signIn(sandbox.Ada), "/ada/secret-path", "task.created")
	for _, email := range []string{sandbox.Ben, sandbox.Chloe, sandbox.Dev} {
		s.subscribe(s.signIn(email), "/", "task.created")
	}
	s.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": "delivered"})
	s.poll()
	s.receiver.alwaysAnswer(http.StatusInternalServerError)
	s.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": "queued"})
	s.poll()

	b := newBrowser(t)
	page := b.press(b.press(b.open(s.URL+"/connections"), ""), sandbox.Ada)
	contains(t, page.Body, "task.created", strings.TrimPrefix(s.receiver.URL, "https://"), "with a lag of 2 minutes", "http_5xx")
	lacks(t, page.Body, "secret-path")
	b.press(page, "Disconnect")
	equal(t, "subscriptions once Ada has disconnected", len(s.subscriptions(sandbox.AdaID)), 0)

	s.coline.RemoveMember(sandbox.Acme, sandbox.Chloe)
	s.coline.Disconnect(sandbox.Ben)
	s.coline.InstallApp(s.URL, appWebhookSecret)
	s.coline.RemoveMember(sandbox.Acme, sandbox.Dev)
	eventually(t, "the webhook ends Dev's subscription", func() bool { return len(s.subscriptions(sandbox.DevID)) == 0 })
	s.poll()
	equal(t, "subscriptions after the next read", len(s.subscriptions(sandbox.ChloeID))+len(s.subscriptions(sandbox.BenID)), 0)
	equal(t, "attempts, none of them a retry", len(s.receiver.with("queued")), 3)
}

func TestASlowReceiverDelaysNoOtherAndItsQueueIsLimited(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	slow := s.subscribeWith(token, s.eventParams("task.updated", eventsInAcme, "/slow")).ID
	quick := s.subscribeWith(token, s.eventParams("task.updated", eventsInAcme, "/quick")).ID
	release := make(chan struct{})
	defer close(release)
	s.receiver.answer(func(d seenDelivery) int {
		if d.path == "/slow" {
			<-release
		}
		return http.StatusOK
	})
	equal(t, "dropped", s.queueEvents(slow, 0, eventstore.MaxQueued), 0)
	s.receiver.await("/slow")
	s.editTask(sandbox.Ben, sandbox.LoginBugTask, args{"title": "one too many"})
	s.queueEvents(quick, 0, 100)
	s.ahead.Add(int64(3 * time.Minute))
	s.receiver.await("/quick", "one too many")
	eventually(t, "the quick receiver has all", func() bool { return len(s.receiver.with("/quick")) == 101 })
	equal(t, "dropped", s.subscriptions(sandbox.AdaID)[0].Dropped, 1)
	contains(t, s.logText(), "the queue is full")
}

func TestKillingOrReloadingAGatewayLosesNoEvent(t *testing.T) {
	t.Parallel()
	const subscriptions, each = 20, 500
	s := newEventStack(t, setup{Valkey: valkeytest.Start(t).URL(), Replicas: 2}, "retry_schedule"+strings.Repeat(" 20ms", 40))
	var mu sync.Mutex
	taken, chance := map[string]bool{}, rand.New(rand.NewPCG(1, 2))
	s.receiver.answer(func(d seenDelivery) int {
		mu.Lock()
		defer mu.Unlock()
		if chance.IntN(3) == 0 {
			return http.StatusInternalServerError
		}
		taken[d.EventID] = true
		return http.StatusOK
	})
	count := func() int {
		mu.Lock()
		defer mu.Unlock()
		return len(taken)
	}
	token := s.signIn(sandbox.Ada)
	for i := range subscriptions {
		s.subscribe(token, fmt.Sprint("/", i), "task.updated")
	}
	for i, sub := range s.subscriptions(sandbox.AdaID) {
		s.queueEvents(sub.ID, i*each, each)
	}

	eventually(t, "deliveries are under way", func() bool { return count() > subscriptions*each/10 })
	s.replicas[0].stop(syscall.SIGKILL)
	if count() == subscriptions*each {
		t.Fatal("the kill came after the last delivery")
	}
	s.replicas[1].reload()
	eventually(t, "every event has been taken", func() bool { return count() == subscriptions*each })
	t.Logf("%d attempts", len(s.receiver.with()))
}

func TestNothingIsSentAfterAnEndDuringTheCheckOfAccess(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{RetrySchedule: []config.Duration{config.Duration(time.Minute)}})
	token, params := s.signIn(sandbox.Ada), s.eventParams("message.created", eventsInAcme, "/")
	s.subscribeWith(token, params)
	s.receiver.alwaysAnswer(http.StatusInternalServerError)
	message := s.say(sandbox.Ben, inGeneral, "hello")
	s.poll()
	s.tap.on(http.MethodGet, message, func(w http.ResponseWriter, r *http.Request) {
		s.eventRPC(token, "events/unsubscribe", params)
		s.tap.next.ServeHTTP(w, r)
	})
	s.poll()
	equal(t, "subscriptions and attempts", []int{len(s.subscriptions(sandbox.AdaID)), len(s.receiver.with())}, []int{0, 1})
}
