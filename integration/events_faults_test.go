package integration

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
)

func (s *eventStack) subscribeToGeneral(token, path string) string {
	s.t.Helper()
	return s.subscribeWith(token, s.eventParams("message.created", eventsInAcme.with("conversation_id", sandbox.GeneralChannel), path)).ID
}

func TestABurstLargerThanAQueueIsNotLost(t *testing.T) {
	t.Parallel()
	const burst = eventstore.MaxQueued + 100
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	s.rest()
	s.receiver.alwaysAnswer(http.StatusServiceUnavailable)
	for i := range burst {
		s.say(sandbox.Ben, inGeneral, fmt.Sprint("burst ", i))
	}
	s.poll()
	sub := s.subscriptions(sandbox.AdaID)[0]
	equal(t, "dropped", sub.Dropped, 0)
	contains(t, sub.Degraded, "backlog")

	s.receiver.alwaysAnswer(http.StatusOK)
	refused := len(s.receiver.with())
	s.pass(40 * time.Second)
	s.pass(5 * time.Second)
	taken := map[string]bool{}
	for _, d := range s.receiver.with()[refused:] {
		taken[d.EventID] = true
	}
	equal(t, "events taken", len(taken), burst)
}

func TestADeadReceiverHoldsUpNoOtherForLong(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{RetrySchedule: []config.Duration{config.Duration(time.Hour)}})
	token := s.signIn(sandbox.Ada)
	dead := s.subscribeToGeneral(token, "/dead")
	s.subscribeToGeneral(token, "/live")
	s.receiver.answer(func(d seenDelivery) int {
		if d.path == "/dead" {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	s.queueEvents(dead, 0, eventstore.BacklogDepth+1)
	s.rest()
	s.announceInGeneral(s.say(sandbox.Ben, inGeneral, "hello"))
	s.rest()
	equal(t, "deliveries while the receiver may yet recover", len(s.receiver.with("/live")), 0)
	s.poll()
	equal(t, "deliveries after that", len(s.receiver.with("/live")), 1)
}

func TestAQueueWithRoomTakesAllOfOneRead(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	equal(t, "dropped", s.queueEvents(s.subscribeToGeneral(s.signIn(sandbox.Ada), "/"), 0, eventstore.MaxQueued+1), 0)
}

func TestPagesThatBeginWithTheOldestMessagesAreNoticed(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]int{"from the start": 1, "from the end, each oldest first": -1} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newClockedEventStack(t, setup{}, config.Events{})
			token, past := s.signIn(sandbox.Ada), s.now().Add(-100*time.Hour)
			s.subscribeToGeneral(token, "/")
			s.tap.on(http.MethodGet, inGeneral, func(w http.ResponseWriter, r *http.Request) {
				page, _ := strconv.Atoi(r.URL.Query().Get("cursor")) // the first has none
				at := past.Add(time.Duration(step*page) * time.Hour)
				body, _ := json.Marshal(args{"data": args{
					"messages": []args{{"id": fmt.Sprint("a", page), "createdAt": at}, {"id": fmt.Sprint("b", page), "createdAt": at.Add(time.Minute)}},
					"page":     args{"hasMore": true, "nextCursor": strconv.Itoa(page + 1)},
				}})
				answering(http.StatusOK, "application/json", string(body))(w, r)
			})
			s.poll()
			equal(t, "degraded", strings.Contains(s.subscriptions(sandbox.AdaID)[0].Degraded, "from its oldest message"), step > 0)
			answer := s.useTool(token, "read_conversation", args{"conversation_id": sandbox.GeneralChannel})
			equal(t, "read_conversation warns", strings.Contains(answer, "from its start"), step > 0)
			equal(t, "reads of the list once the order is known", s.tap.during(s.poll).countWith(inGeneral), 1)
		})
	}
}

// Coline does not say what its thread route makes of a reply's id.
func TestAReplyIsSentWhateverTheThreadRouteMakesOfIt(t *testing.T) {
	t.Parallel()
	for name, status := range map[string]int{"not found": http.StatusNotFound, "invalid": http.StatusBadRequest, "a root": http.StatusOK} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newClockedEventStack(t, setup{}, config.Events{})
			s.subscribe(s.signIn(sandbox.Ada), "/", "message.created")
			s.rest()
			reply, body := s.say(sandbox.Ben, "/messages/"+sandbox.ThreadRootMessage+"/thread", "a reply"), `{"error":{"code":"REFUSED"}}`
			if status == http.StatusOK {
				body = fmt.Sprintf(`{"data":{"rootMessage":{"id":%q},"replies":[]}}`, reply)
			}
			s.tap.on(http.MethodGet, "/thread", answering(status, "application/json", body))
			s.receiver.alwaysAnswer(http.StatusInternalServerError)
			s.announce("message.created", args{"messageId": reply})
			s.rest()
			s.receiver.alwaysAnswer(http.StatusOK)
			s.poll()
			equal(t, "the attempt and its retry", len(s.receiver.with("a reply")), 2)
		})
	}
}

func TestALateWebhookReportsNoEventFromBeforeASubscription(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/early", "calendar.event_created")
	body, err := json.Marshal(args{
		"type": "calendar_event.created", "workspaceId": sandbox.AcmeID, "timestamp": s.now(),
		"data": args{"eventId": s.addMeeting(sandbox.Ben, "next year", 400, sandbox.AdaID)},
	})
	must(t, err)
	s.pass(time.Minute)
	s.subscribe(token, "/late", "calendar.event_created")
	s.rest()
	s.postAppWebhook(string(body), appWebhookSecret, s.now()).expect(t, http.StatusNoContent)
	s.rest()
	equal(t, "events of the earlier and the later one", []int{len(s.delivered("/early")), len(s.delivered("/late"))}, []int{1, 0})
}

func TestAnItemThatColineFailsToShowHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		event, path string
		add         func(s *eventStack)
	}{
		"calendar": {"calendar.event_created", "/calendar/events/", func(s *eventStack) { s.addMeeting(sandbox.Ben, "news", 3, sandbox.AdaID) }},
		"calendar, by webhook": {"calendar.event_created", "/calendar/events/", func(s *eventStack) {
			s.announce("calendar_event.created", args{"eventId": s.addMeeting(sandbox.Ben, "news", 400, sandbox.AdaID)})
		}},
		"calendar, far ahead": {"calendar.event_created", "/calendar/events/", func(s *eventStack) { s.addMeeting(sandbox.Ben, "news", 200, sandbox.AdaID) }},
		"mail":                {"mail.received", "/threads/", func(s *eventStack) { s.coline.ReceiveMail(sandbox.AdaMailbox, sandbox.Customer, "news", "news") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newClockedEventStack(t, setup{}, config.Events{})
			s.subscribe(s.signIn(sandbox.Ada), "/", c.event)
			s.pass(time.Second)
			var firstRead atomic.Pointer[string]
			s.tap.on(http.MethodGet, "", func(w http.ResponseWriter, r *http.Request) {
				if strings.Contains(r.URL.Path, c.path) && (firstRead.CompareAndSwap(nil, &r.URL.Path) || *firstRead.Load() == r.URL.Path) {
					w.WriteHeader(http.StatusInternalServerError)
				} else {
					s.tap.next.ServeHTTP(w, r)
				}
			})
			for range 3 {
				c.add(s)
			}
			s.poll()
			s.pass(time.Hour)
			s.poll()
			equal(t, "events while one item fails", len(s.receiver.with()), 2)
			contains(t, s.subscriptions(sandbox.AdaID)[0].Degraded, "some items")
			s.tap.off()
			s.pass(time.Hour)
			equal(t, "events once it is shown", len(s.receiver.with()), 3)
			equal(t, "degraded", s.subscriptions(sandbox.AdaID)[0].Degraded, "")
		})
	}
}
