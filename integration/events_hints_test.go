package integration

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// pollFor lets time go by at the default interval.
func (s *eventStack) pollFor(d time.Duration) {
	s.t.Helper()
	for range d / (30 * time.Second) {
		s.pass(30 * time.Second)
	}
}

func TestRepliesUnderNewMessagesArriveThoughOlderThreadsAreMany(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{Sandbox: sandbox.Options{Unkind: true}})
	s.subscribe(s.signIn(sandbox.Ada), "/", "message.mentioned")
	for range 45 {
		s.say(sandbox.Ben, inThread(s.say(sandbox.Chloe, inGeneral, "this morning")), "a reply")
	}
	s.pollFor(6 * time.Minute)
	s.pass(3 * time.Hour)
	for range 10 {
		s.say(sandbox.Ben, inThread(s.say(sandbox.Chloe, inGeneral, "new")), "look", mentionOfAda)
	}
	s.pollFor(2 * time.Minute)
	equal(t, "mentions", len(s.receiver.with("look")), 10)
}

func TestAssignmentsRightAfterSubscribingArriveFromEveryBoard(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large, Members: 10}})
	s.subscribe(s.signIn(sandbox.Ada), "/", allEventNames...)
	s.pass(10 * time.Second)
	assigned := map[string]bool{sandbox.HiringBoard: true}
	for _, task := range slices.Backward(s.coline.View(sandbox.Acme, sandbox.Ada).Tasks()) {
		if !assigned[task.BoardID] && !slices.Contains(task.Assignees, sandbox.Ada) {
			assigned[task.BoardID] = true
			s.inColine(sandbox.Ben, http.MethodPatch, "/taskboards/"+task.BoardID+"/tasks/"+task.ID, args{"assigneeUserIds": []string{sandbox.AdaID}})
		}
	}
	contains(t, s.subscriptions(sandbox.AdaID)[4].Degraded, "for tasks")
	s.pollFor(15 * time.Minute)
	equal(t, "assignments, and boards", []int{len(s.receiver.with(`"task.assigned"`)), len(assigned) - 1}, []int{29, 29})
}

func TestABoardWithManyStatusesStopsNoOtherEvents(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	statuses := s.coline.AddStatuses(sandbox.EngineeringBoard, 35)
	var last string
	for i := range 150 {
		last = s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": "old", "statusId": statuses[i*len(statuses)/150]})
	}
	s.pass(time.Second)
	s.subscribe(s.signIn(sandbox.Ada), "/", "task.updated", "message.mentioned")
	s.pollFor(3 * time.Minute)
	s.editTask(sandbox.Ben, last, args{"title": "past the cap"})
	for i := range 5 {
		s.say(sandbox.Ben, "/dms/"+sandbox.AdaBenDM+"/messages", "hello")
		s.pollFor(90 * time.Second)
		equal(t, "messages", len(s.receiver.with("hello")), i+1)
	}
	equal(t, "task events", len(s.receiver.with("task.updated")), 1)
	s.receiver.await("past the cap", `"changed":["title"]`)
}

func TestASlowColineKeepsNobodyFromTheirTurn(t *testing.T) {
	t.Parallel()
	const people = 400
	s := newStoppedEventStack(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large, Members: people + 4, Boards: 4}})
	for i := range people {
		s.subscribe(s.signIn(sandbox.MemberEmail(5+i)), "/", "mail.received")
	}
	s.rest()
	var waiting atomic.Int64
	answer := make(chan struct{})
	defer close(answer)
	s.tap.on(http.MethodGet, "/mail/threads", func(w http.ResponseWriter, r *http.Request) {
		waiting.Add(1)
		<-answer
		s.tap.next.ServeHTTP(w, r)
	})
	s.ahead.Add(int64(30 * time.Second))
	eventually(t, "everyone's read is under way at once", func() bool { return waiting.Load() == people })
}

func TestAWorkspaceThatIsNotFoundEndsNothingWhileThePersonIsInIt(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	s.subscribe(s.signIn(sandbox.Ada), "/", "task.created")
	s.receiver.alwaysAnswer(http.StatusInternalServerError)
	s.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": "queued"})
	s.pass(30 * time.Second)
	s.receiver.alwaysAnswer(http.StatusOK)
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		inWorkspace := strings.Contains(r.URL.Path, "/workspaces/")
		if inWorkspace {
			answering(http.StatusNotFound, "application/json", `{"error":{"code":"WORKSPACE_NOT_FOUND"}}`)(w, r)
		}
		return inWorkspace
	})
	s.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": "meanwhile"})
	s.pass(30 * time.Second)
	contains(t, s.subscriptions(sandbox.AdaID)[0].Degraded, "could not be read")
	s.tap.off()
	s.pollFor(time.Minute)
	equal(t, "attempts", []int{len(s.receiver.with("queued")), len(s.receiver.with("meanwhile"))}, []int{2, 1})
	equal(t, "degraded", s.subscriptions(sandbox.AdaID)[0].Degraded, "")
}

func TestPollingResumesWhenWebhooksStopComing(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{Sandbox: sandbox.Options{Unkind: true}})
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	degraded := func() string { return s.subscriptions(sandbox.AdaID)[0].Degraded }
	polls := func() int { return s.tap.during(func() { s.pollFor(2 * time.Minute) }).countWith(inGeneral) }
	contains(t, degraded(), "Thread replies in channels", "can be missed")
	equal(t, "polls before any webhook", polls(), 4)

	s.announceInGeneral(s.say(sandbox.Ben, inGeneral, "announced"))
	s.rest()
	equal(t, "degraded, and polls, once one has come", fmt.Sprint(degraded(), polls()), "0")

	s.say(sandbox.Ben, inGeneral, "not announced")
	s.pollFor(4 * time.Minute)
	equal(t, "events", len(s.receiver.with()), 2)
	contains(t, degraded(), "Thread replies in channels")
	equal(t, "polls once one has failed to come", polls(), 4)
}

func TestWhatOneReaderIsRefusedOrFailedIsNobodyElsesStatus(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	onLaunch := s.eventParams("task.created", eventsInAcme.with("board_id", sandbox.LaunchBoard), "/")
	chloes := s.tap.during(func() { s.subscribeWith(s.signIn(sandbox.Chloe), onLaunch) })
	s.subscribeWith(s.signIn(sandbox.Ada), onLaunch)
	s.subscribeWith(s.signIn(sandbox.Dev), onLaunch)
	s.pollFor(time.Minute)
	polls := s.tap.during(func() { s.pollFor(3 * time.Minute) })
	byToken := map[string]int{}
	for _, poll := range polls {
		byToken[poll.Header.Get("Authorization")]++
	}
	equal(t, "polls, and people who made them", []int{len(polls), len(byToken)}, []int{6, 3})

	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		fails := r.Header.Get("Authorization") == chloes[len(chloes)-1].Header.Get("Authorization")
		if fails {
			w.WriteHeader(http.StatusInternalServerError)
		}
		return fails
	})
	for i := range 4 {
		s.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": "news"})
		s.pass(30 * time.Second)
		equal(t, "events of the two who can read", len(s.receiver.with()), 2*(i+1))
	}
	equal(t, "Ada's status", s.subscriptions(sandbox.AdaID)[0].Degraded, "")
	contains(t, s.subscriptions(sandbox.ChloeID)[0].Degraded, "could not be read")
	s.tap.off()
	s.pollFor(2 * time.Minute)
	equal(t, "events once all can", len(s.receiver.with()), 12)
}

func TestAWebhookCostsTwoScoutsAndThoseWhomItConcerns(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{Sandbox: sandbox.Options{Size: sandbox.Large, Members: 200, Boards: 4}})
	for i := range 8 {
		s.subscribe(s.signIn(sandbox.MemberEmail(100+i)), "/", "message.mentioned")
	}
	s.pollFor(6 * time.Minute)
	mentioned := s.coline.View(sandbox.Acme, sandbox.Ada).Members()[102]
	id := s.say(sandbox.Ben, inGeneral, "hello", args{"type": "mention", "userId": mentioned.ID, "displayName": mentioned.Name})
	reads := s.tap.during(func() { s.announceInGeneral(id); s.rest() }).countWith(id, inGeneral)
	equal(t, "events, and whether at most three read", fmt.Sprint(len(s.receiver.with()), reads <= 3), "1 true")
}

func TestEveryPublishedFormOfAppWebhookIsTaken(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{})
	s.subscribe(s.signIn(sandbox.Ada), "/", "calendar.event_created")
	post := func(sent time.Time) reply {
		body := fmt.Sprintf(`{"type":"calendar.event.created","timestamp":%d,"data":{"workspaceId":%q,"eventId":%q}}`,
			sent.Unix(), sandbox.AcmeID, s.addMeeting(sandbox.Ben, "news", 3, sandbox.AdaID))
		mac := hmac.New(sha256.New, []byte(appWebhookSecret))
		mac.Write(fmt.Append(nil, sent.Unix(), ".", body))
		return send(t.Context(), plainClient, http.MethodPost, s.URL+"/coline/app", body,
			"x-coline-timestamp", fmt.Sprint(sent.Unix()), "x-coline-signature", fmt.Sprintf("%x", mac.Sum(nil)))
	}
	post(s.now()).expect(t, http.StatusNoContent)
	s.receiver.await("news")
	post(s.now().Add(-6*time.Minute)).expect(t, http.StatusUnauthorized)
}

func TestAReceiverIsLeftAloneForAsLongAsItAsks(t *testing.T) {
	t.Parallel()
	for name, value := range map[string]func(time.Time) string{
		"seconds": func(time.Time) string { return "600" }, "a date": func(now time.Time) string { return now.Add(10 * time.Minute).UTC().Format(http.TimeFormat) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStoppedEventStack(t, setup{})
			s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
			s.receiver.alwaysAnswer(http.StatusTooManyRequests)
			s.receiver.retryAfter.Store(new(value(s.now().Add(30 * time.Second))))
			for range 2 {
				s.say(sandbox.Ben, inGeneral, "one")
				s.say(sandbox.Ben, inGeneral, "two")
				s.pass(30 * time.Second)
			}
			s.receiver.alwaysAnswer(http.StatusOK)
			s.pass(9*time.Minute + 29*time.Second)
			equal(t, "attempts during the pause", len(s.receiver.with()), 1)
			s.pass(time.Second)
			equal(t, "attempts after it", len(s.receiver.with()), 5)
		})
	}
}

// Nothing is polled here, so only hints can bring these events.
func TestWritesAtTheEdgeAreHints(t *testing.T) {
	t.Parallel()
	s := newEventStack(t, setup{Site: "coline_hints\ncoline_agent_api\nreverse_proxy ORIGIN"}, "poll_interval 1h")
	agent := s.outsideAgent("Scout")
	meeting := s.addMeeting(sandbox.Ada, "hers", 3, sandbox.ChloeID)
	s.subscribe(s.signIn(sandbox.Ada), "/ada", allEventNames[:7]...)
	s.subscribe(s.signIn(sandbox.Chloe), "/chloe", "task.updated", "calendar.event_updated")
	onSite := func(email, method, path, body string) reply {
		return send(t.Context(), plainClient, method, s.SiteURL+"/api/v1/workspaces/acme"+path, body,
			"Cookie", s.coline.BrowserCookie(email).String(), "Origin", s.SiteURL, "Content-Type", "application/json")
	}
	const task, text = "/taskboards/" + sandbox.EngineeringBoard + "/tasks/" + sandbox.LoginBugTask, `{"content":[{"type":"text","text":%q}]}`

	s.useTool(s.signIn(sandbox.Ben), "send_message", args{"conversation_id": sandbox.AdaBenDM, "text": "by a tool"})
	s.receiver.await("message.mentioned", "by a tool")
	s.agentCall(agent.Token, agentAPI+"/conversations/channel/"+sandbox.GeneralChannel+"/messages", `{"text":"by an agent"}`)
	s.receiver.await("by an agent")

	body := fmt.Sprintf(text, "on the site")
	passed := s.tap.during(func() {
		onSite(sandbox.Ben, http.MethodPost, inThread(sandbox.ThreadRootMessage), body).expect(t, http.StatusCreated)
	})
	equal(t, "the first request to reach Coline", passed[0].Body, body)
	s.receiver.await("on the site", `"thread_id":"`+sandbox.ThreadRootMessage)
	long := fmt.Sprintf(text, "long") + strings.Repeat(" ", 300<<10)
	passed = s.tap.during(func() { onSite(sandbox.Ben, http.MethodPost, inGeneral, long) })
	equal(t, "a long body arrives whole", len(passed.withMethod(http.MethodPost)[0].Body), len(long))

	onSite(sandbox.Ada, http.MethodPatch, "/calendar/events/"+meeting, `{"title":"her own"}`).expect(t, http.StatusOK)
	s.receiver.await("/chloe", "her own", "calendar.event_updated")
	onSite(sandbox.Ada, http.MethodPatch, task, `{"title":"her own","labels":["x"]}`).expect(t, http.StatusOK)
	s.receiver.await("/chloe", "her own", "task.updated")
	onSite(sandbox.Ben, http.MethodPatch, task, `{"priority":"low"}`).expect(t, http.StatusOK)
	s.receiver.await("/ada", "task.updated", `"changed":["priority"]`)
	equal(t, "Ada's events of edits", len(s.receiver.with("/ada", "updated")), 1)
}

func TestASubscriptionIsPausedWhileColineDoesNotServeItsRoute(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/", "mail.received")
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		isMail := strings.Contains(r.URL.Path, "/mail/")
		if isMail {
			http.NotFound(w, r)
		}
		return isMail
	})
	s.coline.ReceiveMail(sandbox.AdaMailbox, sandbox.Customer, "meanwhile", "hello")
	s.poll()
	s.poll()
	contains(t, s.subscriptions(sandbox.AdaID)[0].Degraded, "paused")
	s.tap.off()
	lacks(t, string(s.eventRPC(token, "events/list", args{}).Result), "mail.received")
	s.pass(21 * time.Minute)
	equal(t, "events", s.delivered("/"), []string{"mail.received"})
	equal(t, "degraded", s.subscriptions(sandbox.AdaID)[0].Degraded, "")
}

func TestColineIsAskedWhoEditsOnlyAfterItHasTakenTheEdit(t *testing.T) {
	t.Parallel()
	s := newEventStack(t, setup{Site: "coline_hints\nreverse_proxy ORIGIN"}, "poll_interval 1h\n"+fmt.Sprintf("app_webhook_secret %q", appWebhookSecret))
	s.subscribe(s.signIn(sandbox.Ada), "/ada", "task.updated")
	s.subscribe(s.signIn(sandbox.Chloe), "/chloe", "task.updated")
	s.coline.InstallApp(s.URL, appWebhookSecret)
	edit := func(cookie string) reply {
		return send(t.Context(), plainClient, http.MethodPatch, s.SiteURL+"/api/v1/workspaces/acme/taskboards/"+sandbox.EngineeringBoard+"/tasks/"+sandbox.LoginBugTask,
			`{"title":"her own"}`, "Cookie", cookie, "Origin", s.SiteURL, "Content-Type", "application/json")
	}
	asked, answer := make(chan string, 10), make(chan struct{})
	s.tap.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		if cookie := r.Header.Get("Cookie"); r.Method == http.MethodPatch {
			w.Header().Set("Set-Cookie", "renewed=yes; Path=/")
		} else if cookie != "" {
			asked <- cookie
			<-answer
		}
		return false
	})
	edit("session=nobodys").expect(t, http.StatusUnauthorized)
	edit(s.coline.BrowserCookie(sandbox.Ada).String()).expect(t, http.StatusOK)
	contains(t, receive(t, "the question", asked), "renewed=yes")

	// The webhook has had Ada's watch read the edit by now, and it waits to learn that it is hers.
	eventually(t, "the watches have read the board", func() bool { return s.tap.since(http.MethodPatch).countWith(sandbox.EngineeringBoard) >= 2 })
	close(answer)
	s.receiver.await("/chloe", "her own")
	s.editTask(sandbox.Ben, sandbox.LoginBugTask, args{"priority": "low"})
	s.receiver.await("/ada", `"changed":["priority"]`)
	equal(t, "Ada's events", len(s.receiver.with("/ada")), 1)
	for len(asked) > 0 {
		lacks(t, <-asked, "nobodys")
	}
}

// since returns the requests after the last one with a method.
func (t *tap) since(method string) seenRequests {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := len(t.seen)
	for i > 0 && !strings.HasPrefix(t.seen[i-1].Line, method) {
		i--
	}
	return slices.Clone(t.seen[i:])
}
