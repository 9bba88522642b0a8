package integration

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func inThread(root string) string {
	return "/messages/" + root + "/thread"
}

func (s *eventStack) turnOffAppWebhooks() {
	s.config.Events.AppWebhookSecret = ""
	s.restart()
}

var defaultPolling = config.Events{PollInterval: config.Duration(30 * time.Second), BackgroundReads: 50}

// threadReadsIn polls at the default interval.
func (s *eventStack) threadReadsIn(d time.Duration) int {
	s.t.Helper()
	return s.tap.during(func() {
		for range d / (30 * time.Second) {
			s.pass(30 * time.Second)
		}
	}).countWith("/thread")
}

func TestQuietThreadsAreReadOnlyWhenDueAndLiveOnesAtEachPoll(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, defaultPolling)
	s.turnOffAppWebhooks()
	s.pass(8 * 24 * time.Hour)
	for range 19 {
		s.say(sandbox.Chloe, inGeneral, "quiet")
	}
	s.pass(3 * time.Hour)
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	s.rest()
	equal(t, "threads read after the first four", s.threadReadsIn(3*time.Minute), 16)

	live := s.say(sandbox.Chloe, inGeneral, "live")
	s.pass(27 * time.Minute)
	for i := range 3 { // while the quiet ones come due
		s.say(sandbox.Ben, inThread(live), "a reply")
		s.threadReadsIn(time.Minute)
		equal(t, "replies found within two polls", len(s.receiver.with("a reply")), i+1)
	}
	s.pass(3 * time.Hour)
	equal(t, "threads read once all are quiet and due", s.threadReadsIn(3*time.Minute), 16) // and four as the hours passed
}

func TestWithAppWebhooksOnlyThreadsThatAreDueAreRead(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, defaultPolling)
	s.pass(8 * 24 * time.Hour)
	root := s.say(sandbox.Ben, "/dms/"+sandbox.AdaBenDM+"/messages", "a root")
	s.pass(40 * time.Minute)
	reads := s.tap.during(func() {
		s.subscribeWith(s.signIn(sandbox.Ada), s.eventParams("message.created", eventsInAcme.with("conversation_id", sandbox.AdaBenDM), "/"))
		s.threadReadsIn(5 * time.Minute)
	})
	equal(t, "reads of a thread that is due every ten minutes", reads.countWith(inThread(root)), 1)
}

func TestALiveThreadIsFollowedThoughItsRootIsOld(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.turnOffAppWebhooks()
	root := s.say(sandbox.Chloe, inGeneral, "a root")
	s.pass(8 * 24 * time.Hour)
	s.say(sandbox.Ben, inThread(root), "before the subscription")
	s.pass(time.Hour)
	s.tap.on(http.MethodGet, inThread(root), answering(http.StatusInternalServerError, "text/plain", "down"))
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	s.pass(time.Hour)
	s.tap.off()
	for i := range 3 {
		s.say(sandbox.Ben, inThread(root), "a reply")
		s.pass(24 * time.Hour)
		equal(t, "events", len(s.receiver.with()), i+1)
	}
	equal(t, "threads still read", s.tap.during(func() { s.pass(time.Hour) }).countWith("/thread"), 1)
}

func TestRepliesInThreadsAreFoundByPolling(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{PublishedOnly: true}}, config.Events{})
	s.turnOffAppWebhooks()
	inOld := inThread(sandbox.ThreadRootMessage)
	s.say(sandbox.Ben, inOld, "before the subscription", mentionOfAda)
	s.pass(time.Second)
	s.subscribe(s.signIn(sandbox.Ada), "/", "message.created", "message.mentioned")

	reply := s.say(sandbox.Ben, inOld, "a question", mentionOfAda)
	s.say(sandbox.Ada, inOld, "her own", mentionOfAda)
	s.say(sandbox.Ben, inThread(s.say(sandbox.Ada, "/dms/"+sandbox.AdaBenDM+"/messages", "her own")), "in a new thread")
	s.poll()
	s.poll()
	equal(t, "events of the mention", len(s.receiver.with(reply, `"thread_id":"`+sandbox.ThreadRootMessage)), 2)
	equal(t, "events of the reply in a DM", len(s.receiver.with("in a new thread", `"thread_id"`)), 2)

	s.config.Events.AppWebhookSecret = appWebhookSecret
	s.restart()
	s.announceInGeneral(reply)
	s.announceInGeneral(s.say(sandbox.Ben, inOld, "announced first"))
	s.rest()
	for range 3 {
		s.pass(time.Hour)
	}
	equal(t, "events in all", len(s.receiver.with()), 5)
}

// Each thread waits hours for its turn, by when its conversation has long moved on.
func TestEveryFollowedThreadIsReadOnceWithinTheBudget(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{BackgroundReads: 10})
	var roots []string
	for range 12 {
		roots = append(roots, s.say(sandbox.Chloe, inGeneral, "a root"))
	}
	s.pass(time.Second)
	s.subscribe(s.signIn(sandbox.Ada), "/", "message.created")
	s.poll()
	for i, root := range roots {
		if reply := s.say(sandbox.Ben, inThread(root), fmt.Sprint("reply ", i)); i == 0 {
			s.announceInGeneral(reply)
		}
	}
	s.rest()
	for range 24 {
		if reads := s.tap.during(func() { s.pass(20 * time.Minute) }).withMethod(http.MethodGet); len(reads) > 10 {
			t.Fatalf("%d reads within a minute", len(reads))
		}
	}
	for i := range roots {
		equal(t, fmt.Sprint("events of reply ", i), len(s.receiver.with(fmt.Sprintf(`"reply %d"`, i))), 1)
	}
}

func TestAPersonsOwnThreadOutlastsChatterButNotAWeek(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.turnOffAppWebhooks()
	s.subscribeWith(s.signIn(sandbox.Ada), s.eventParams("message.mentioned", eventsInAcme, "/").with("ttlMs", nil))
	hers := s.say(sandbox.Ada, inGeneral, "a question")
	for range 2 {
		for range 40 {
			s.say(sandbox.Chloe, inGeneral, "chatter")
		}
		s.poll()
	}
	s.say(sandbox.Ben, inThread(hers), "an answer", mentionOfAda)
	for range 6 {
		s.poll()
	}
	equal(t, "events", s.delivered("/"), []string{"message.mentioned"})
	s.pass(8 * 24 * time.Hour)
	for range 4 { // each is read once more
		s.poll()
	}
	equal(t, "threads read after a quiet week", s.tap.during(func() { s.pass(time.Hour) }).countWith("/thread"), 0)
}

func TestAThreadThatColineFailsToShowHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.turnOffAppWebhooks()
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	s.poll()
	s.tap.on(http.MethodGet, inThread(sandbox.ThreadRootMessage), answering(http.StatusInternalServerError, "text/plain", "down"))
	s.say(sandbox.Ben, inThread(sandbox.ThreadRootMessage), "late")
	s.say(sandbox.Ben, inThread(sandbox.MentionMessage), "on time")
	s.pass(time.Hour)
	s.poll()
	equal(t, "events while one thread fails", len(s.receiver.with()), 1)
	contains(t, s.subscriptions(sandbox.AdaID)[0].Degraded, "some items")
	s.tap.off()
	s.pass(time.Hour)
	s.poll()
	equal(t, "events once it is shown", len(s.receiver.with()), 2)
	equal(t, "degraded", s.subscriptions(sandbox.AdaID)[0].Degraded, "")
}

func TestSubscribersAreToldThatOlderThreadsNeedAppWebhooks(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	degraded := func(name string) string {
		return s.subscribeWith(token, s.eventParams(name, eventsInAcme, "/")).Status.Degraded
	}
	equal(t, "with app webhooks", degraded("message.mentioned"), "")
	s.turnOffAppWebhooks()
	contains(t, degraded("message.mentioned"), "older threads")
	equal(t, "of another event", degraded("task.created"), "")
	equal(t, "what the operator sees as failing", s.subscriptions(sandbox.AdaID)[0].Degraded, "")
}
