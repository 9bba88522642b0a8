package integration

import (
	"fmt"
	"net/http"
	"strings"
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

func TestQuietThreadsTakeTurnsAndLiveOnesAreReadOften(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{Sandbox: sandbox.Options{Unkind: true}})
	for range 19 {
		s.say(sandbox.Chloe, inGeneral, "quiet")
	}
	s.pass(3 * time.Hour)
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	s.pollFor(2 * time.Minute)
	equal(t, "quiet threads read in ten minutes", s.threadReadsIn(10*time.Minute), 5)

	live := s.say(sandbox.Chloe, inGeneral, "live")
	for i := range 3 {
		s.pollFor(time.Minute)
		s.say(sandbox.Ben, inThread(live), "a reply")
		s.pollFor(time.Minute)
		equal(t, "replies found within two polls", len(s.receiver.with("a reply")), i+1)
	}
}

func TestAReplyThatMovesItsRootsStampIsFoundAtTheNextPoll(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	root := s.say(sandbox.Chloe, inGeneral, "a root")
	s.pass(time.Second)
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	s.pass(5 * time.Hour)
	s.pollFor(10 * time.Minute)
	s.say(sandbox.Ben, inThread(root), "a reply")
	s.pass(31 * time.Second)
	equal(t, "events", s.delivered("/"), []string{"message.created"})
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
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{Unkind: true}}, config.Events{})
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
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{Unkind: true}}, config.Events{})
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
	for range 15 { // each is read once more
		s.pass(10 * time.Minute)
	}
	equal(t, "threads read after a quiet week", s.tap.during(func() { s.pass(time.Hour) }).countWith("/thread"), 0)
}

func TestAThreadThatColineFailsToShowHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{Unkind: true}}, config.Events{})
	s.turnOffAppWebhooks()
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	s.poll()
	s.tap.on(http.MethodGet, inThread(sandbox.ThreadRootMessage), answering(http.StatusInternalServerError, "text/plain", "down"))
	s.say(sandbox.Ben, inThread(sandbox.ThreadRootMessage), "late")
	s.say(sandbox.Ben, inThread(sandbox.MentionMessage), "on time")
	s.pass(time.Hour)
	s.poll()
	equal(t, "events while one thread fails", len(s.receiver.with()), 1)
	contains(t, s.subscriptions(sandbox.AdaID)[0].Degraded, "Thread replies in channels can be late")
	s.tap.off()
	s.pass(time.Hour)
	s.poll()
	equal(t, "events once it is shown", len(s.receiver.with()), 2)
}

func TestSubscribersAreToldThatOlderThreadsNeedAppWebhooks(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{Unkind: true}}, config.Events{})
	token := s.signIn(sandbox.Ada)
	degraded := func(name string) string {
		return s.subscribeWith(token, s.eventParams(name, eventsInAcme, "/")).Status.Degraded
	}
	contains(t, degraded("message.mentioned"), "in DMs, channels", "older threads")
	s.coline.InstallApp(s.URL, appWebhookSecret)
	for _, path := range []string{inGeneral, inLeadership} {
		s.say(sandbox.Ben, path, "hello")
	}
	eventually(t, "only DMs are left", func() bool { return strings.Contains(degraded("message.mentioned"), "in DMs can") })
	s.say(sandbox.Ben, "/dms/"+sandbox.AdaBenDM+"/messages", "hello")
	eventually(t, "nothing is", func() bool { return degraded("message.mentioned") == "" })
	s.turnOffAppWebhooks()
	s.poll()
	contains(t, s.subscriptions(sandbox.AdaID)[0].Degraded, "older threads")
	equal(t, "of another event", degraded("task.created"), "")
}
