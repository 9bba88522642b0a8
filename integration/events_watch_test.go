package integration

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/localvalkey"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/events/eventstore"
)

func (s *eventStack) changeEverythingAsBen(word string) {
	s.say(sandbox.Ben, "/dms/"+sandbox.AdaBenDM+"/messages", word)
	s.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": word, "assigneeUserIds": []string{sandbox.AdaID}})
	s.editTask(sandbox.Ben, sandbox.LoginBugTask, args{"title": word})
	s.addMeeting(sandbox.Ben, word, 3, sandbox.AdaID)
	s.inColine(sandbox.Ben, http.MethodPatch, "/calendar/events/"+sandbox.DemoPracticeEvent, args{"title": word})
	s.coline.ReceiveMail(sandbox.AdaMailbox, sandbox.Customer, word, word)
}

func TestWhatCameBeforeASubscriptionIsNotReported(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(t *testing.T) string{
		"one node": func(t *testing.T) string { return valkeytest.URL(t) },
		"cluster":  func(t *testing.T) string { return valkeytest.Cluster(t) },
		"substitute": func(t *testing.T) string {
			url, err := localvalkey.Start(t.Context())
			must(t, err)
			return url
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newClockedEventStack(t, setup{Valkey: start(t)}, config.Events{})
			token, once := s.signIn(sandbox.Ada), slices.Sorted(slices.Values(allEventNames))
			s.changeEverythingAsBen("first")
			s.pass(time.Second)
			s.subscribe(token, "/early", allEventNames...)
			s.changeEverythingAsBen("second")
			s.pass(time.Second)
			s.subscribe(token, "/late", allEventNames...)
			s.poll()
			equal(t, "the earlier subscriptions' events", s.delivered("/early"), once)
			equal(t, "the later subscriptions' events", s.delivered("/late"), nil)

			s.changeEverythingAsBen("third")
			s.poll()
			s.poll()
			equal(t, "the later subscriptions' events", s.delivered("/late"), once)
			equal(t, "deliveries of what came first", len(s.receiver.with("first")), 0)

			// Days go by, the calendar's range moves on, and nothing happens.
			s.addMeeting(sandbox.Ben, "out of reach", 373, sandbox.AdaID)
			for range 2 {
				s.pass(3 * 24 * time.Hour)
			}
			equal(t, "the later subscriptions' events", s.delivered("/late"), once)
		})
	}
}

func TestOnlyWhatASubscriberCanSeeIsSent(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{PublishedOnly: true}}, config.Events{})
	s.coline.InstallApp(s.URL, appWebhookSecret)
	s.subscribe(s.signIn(sandbox.Dev), "/dev", allEventNames[:7]...)
	ben := s.signIn(sandbox.Ben)
	s.subscribe(ben, "/ben", "message.created")
	s.subscribeWith(ben, s.eventParams("message.created", eventsInAcme.with("conversation_id", sandbox.GeneralChannel), "/filtered"))

	mention := args{"type": "mention", "userId": sandbox.DevID, "displayName": "Dev"}
	s.say(sandbox.Ada, inLeadership, "hush", mention)
	s.say(sandbox.Ada, "/dms/"+sandbox.AdaBenDM+"/messages", "hush")
	s.say(sandbox.Ada, "/channels/"+sandbox.DeploysChannel+"/messages", "hush")
	s.addTask(sandbox.Ada, sandbox.HiringBoard, args{"title": "hush"})
	s.addMeeting(sandbox.Ada, "hush", 1, sandbox.BenID)
	s.inColine(sandbox.Ada, http.MethodPatch, "/calendar/events/"+sandbox.DentistEvent, args{"title": "hush"})
	s.say(sandbox.Ada, inGeneral, "aloud")
	s.receiver.await("/dev", "aloud")
	s.poll()
	equal(t, "Dev's events", s.delivered("/dev"), []string{"message.created"})
	equal(t, "Ben's events", len(s.delivered("/ben")), 4)
	equal(t, "Ben's filtered events", len(s.delivered("/filtered")), 1)
}

func TestFiltersLeaveOutOtherBoardsAndMailboxes(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/all", "task.created", "mail.received")
	s.subscribeWith(token, s.eventParams("task.created", eventsInAcme.with("board_id", sandbox.LaunchBoard), "/filtered"))
	s.subscribeWith(token, s.eventParams("mail.received", eventsInAcme.with("account_id", sandbox.SupportMailbox), "/filtered"))
	s.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": "wanted"})
	s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": "other"})
	s.coline.ReceiveMail(sandbox.SupportMailbox, sandbox.Customer, "wanted", "hello")
	s.coline.ReceiveMail(sandbox.AdaMailbox, sandbox.Customer, "other", "hello")
	s.poll()
	equal(t, "events without a filter", len(s.delivered("/all")), 4)
	equal(t, "events with one", s.delivered("/filtered"), []string{"mail.received", "task.created"})
	equal(t, "the wanted among them", len(s.receiver.with("/filtered", "wanted")), 2)
}

func TestWebhooksTriggerAWatchAtOnce(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{PollInterval: config.Duration(time.Hour)})
	s.subscribe(s.signIn(sandbox.Ada), "/ada", "message.created", "task.created", "task.updated", "calendar.event_created")
	s.coline.InstallApp(s.URL, appWebhookSecret)
	s.changeEverythingAsBen("news")
	s.say(sandbox.Ben, "/messages/"+sandbox.ThreadRootMessage+"/thread", "a reply")
	s.addMeeting(sandbox.Ben, "next year", 200, sandbox.AdaID)
	want := []string{"calendar.event_created", "calendar.event_created", "message.created", "message.created", "task.created", "task.updated"}
	eventually(t, "every change is delivered", func() bool { return len(s.delivered("/ada")) >= len(want) })
	contains(t, s.receiver.await("a reply").body, `"thread_id":"`+sandbox.ThreadRootMessage)
	s.pass(time.Hour + time.Minute)
	equal(t, "events after a poll has seen the same changes", s.delivered("/ada"), want)
}

func (s *eventStack) postAppWebhook(body, secret string, at time.Time) reply {
	timestamp := at.UTC().Format(time.RFC3339Nano)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(timestamp + "." + body))
	return send(s.t.Context(), plainClient, http.MethodPost, s.URL+"/coline/events", body,
		"x-coline-timestamp", timestamp, "x-coline-signature", fmt.Sprintf("%x", mac.Sum(nil)))
}

func TestAppWebhooksAreChecked(t *testing.T) {
	t.Parallel()
	valkey := valkeytest.Start(t)
	s := newClockedEventStack(t, setup{Valkey: valkey.URL()}, config.Events{})
	s.subscribe(s.signIn(sandbox.Ada), "/ada", "task.created", "message.created")
	event := func(kind, field, id string) string {
		return fmt.Sprintf(`{"type":%q,"deliveryId":%[3]q,"workspaceId":%[4]q,"data":{%[2]q:%[3]q}}`, kind, field, id, sandbox.AcmeID)
	}
	task := event("task.created", "taskId", s.addTask(sandbox.Ben, sandbox.LaunchBoard, args{"title": "by id alone"}))
	reply := event("message.created", "messageId", s.say(sandbox.Ben, "/messages/"+sandbox.ThreadRootMessage+"/thread", "by id alone"))
	readsAfter := func(body, secret string, at time.Time, status int) int {
		return len(s.tap.during(func() {
			s.postAppWebhook(body, secret, at).expect(t, status)
			s.rest()
		}))
	}
	equal(t, "reads", readsAfter(task, "another secret", s.now(), http.StatusUnauthorized), 0)
	equal(t, "reads", readsAfter(task, appWebhookSecret, s.now().Add(-6*time.Minute), http.StatusUnauthorized), 0)
	equal(t, "reads", readsAfter(task, appWebhookSecret, s.now().Add(6*time.Minute), http.StatusUnauthorized), 0)
	equal(t, "reads", readsAfter("[]", appWebhookSecret, s.now(), http.StatusBadRequest), 0)
	equal(t, "reads", readsAfter(event("note.created", "noteId", "n"), appWebhookSecret, s.now(), http.StatusNoContent), 0)
	readsAfter(task, appWebhookSecret, s.now(), http.StatusNoContent)
	readsAfter(reply, appWebhookSecret, s.now(), http.StatusNoContent)
	equal(t, "events", s.delivered("/ada"), []string{"message.created", "task.created"})
	equal(t, "reads after a repeat", readsAfter(task, appWebhookSecret, s.now(), http.StatusNoContent), 0)

	valkey.Stop()
	s.postAppWebhook(event("task.created", "taskId", "t"), appWebhookSecret, s.now()).expect(t, http.StatusServiceUnavailable)
	s.turnOffAppWebhooks()
	s.postAppWebhook(task, "", s.now()).expect(t, http.StatusNotFound)
}

func TestABurstIsNotLostThoughTheBudgetInterruptsIt(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{BackgroundReads: 10})
	s.subscribeWith(s.signIn(sandbox.Ada), s.eventParams("message.created", eventsInAcme.with("conversation_id", sandbox.GeneralChannel), "/"))
	for i := range 620 {
		s.say(sandbox.Ben, inGeneral, fmt.Sprint("burst ", i))
	}
	s.poll()
	if sent := len(s.receiver.with()); sent == 0 || sent >= 620 {
		t.Fatalf("%d were sent on one minute's budget", sent)
	}
	s.say(sandbox.Ben, inGeneral, "meanwhile")
	s.poll()
	s.poll()
	texts := map[string]bool{}
	for _, d := range s.receiver.with() {
		texts[string(d.Data)] = true
	}
	equal(t, "deliveries and distinct ones", []int{len(s.receiver.with()), len(texts)}, []int{621, 621})
}

func TestBackgroundReadsAreSharedAndBounded(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{BackgroundReads: 50})
	s.subscribe(s.signIn(sandbox.Ada), "/one", "message.created", "task.updated")
	s.subscribe(s.signIn(sandbox.Ada), "/two", "message.created", "message.mentioned", "task.created")
	s.poll()
	s.say(sandbox.Ben, inLeadership, "hello")
	once := s.tap.during(s.poll)
	equal(t, "subscriptions served", len(s.receiver.with("hello")), 2)
	equal(t, "reads of the channel", once.countWith(inLeadership), 1)

	s.config.Events.PollInterval = config.Duration(time.Second)
	s.restart()
	reads := s.tap.during(func() {
		s.poll()
		for range 50 {
			s.announceInGeneral(s.say(sandbox.Ben, inGeneral, "chatter"))
			s.rest()
		}
		s.rest()
	})
	if len(reads) > 50 || len(reads) < 40 {
		t.Errorf("%d reads within a minute", len(reads))
	}
	s.pass(time.Minute)
	equal(t, "deliveries", len(s.receiver.with("/one", "chatter")), 50)
}

func TestTheRecentlyActiveAreVisitedFirst(t *testing.T) {
	t.Parallel()
	s := newStoppedEventStack(t, setup{Sandbox: sandbox.Options{Unkind: true}})
	s.subscribe(s.signIn(sandbox.Ada), "/", "message.created", "task.updated")
	s.pass(48 * time.Hour)
	s.say(sandbox.Ben, inLeadership, "hello")
	s.poll()
	reads := s.tap.during(s.poll)
	contains(t, reads[slices.IndexFunc(reads, func(r seenRequest) bool {
		return strings.Contains(r.Line, "/channels/") || strings.Contains(r.Line, "/tasks")
	})].Line, inLeadership)
}

func TestPollingYieldsWhenColinesBudgetRunsLow(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.subscribe(s.signIn(sandbox.Ada), "/", "message.created")
	s.tap.on(http.MethodGet, "", func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		s.tap.next.ServeHTTP(answer, r)
		w.Header().Set("X-RateLimit-Limit", "200")
		w.Header().Set("X-RateLimit-Remaining", "49")
		answering(answer.Code, "application/json", answer.Body.String())(w, r)
	})
	s.say(sandbox.Ben, inGeneral, "hello")
	equal(t, "reads", len(s.tap.during(s.poll)), 1)
	s.tap.on(http.MethodGet, "", answering(http.StatusTooManyRequests, "application/json", `{"error":{"code":"RATE_LIMIT_EXCEEDED"}}`))
	equal(t, "reads", len(s.tap.during(s.poll)), 1)
	s.tap.off()
	s.poll()
	equal(t, "deliveries", len(s.receiver.with("hello")), 1)
}

func TestFailedAndEmptyReadsAreNoChanges(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/ada", allEventNames...)
	s.changeEverythingAsBen("before")
	s.poll()

	s.tap.on(http.MethodGet, "", answering(http.StatusInternalServerError, "text/plain", "down"))
	s.changeEverythingAsBen("during")
	s.poll()
	for _, sub := range s.subscriptions(sandbox.AdaID) {
		contains(t, sub.Degraded, "could not be read")
	}
	for suffix, field := range map[string]string{"/tasks": "tasks", "/events": "items", "/messages": "messages", "/dms": "dms", "/taskboards": "taskboards"} {
		s.tap.on(http.MethodGet, suffix, answering(http.StatusOK, "application/json", `{"data":{"`+field+`":[]}}`))
		s.poll()
	}
	s.tap.off()
	s.poll()
	equal(t, "events from before, during and in all", []int{len(s.receiver.with("before")), len(s.receiver.with("during")), len(s.receiver.with())}, []int{8, 8, 16})
	for _, sub := range s.subscriptions(sandbox.AdaID) {
		equal(t, "degraded, but for the one long channel", strings.TrimSuffix(sub.Degraded, oldRepliesIn+sandbox.DeploysChannel+"."), "")
	}
}

func TestACappedBoardIsReadByStatusAndThenDegraded(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{TaskListCap: 20}}, config.Events{})
	token := s.signIn(sandbox.Ada)
	var last string
	fill := func(count int, title string) {
		for range count {
			last = s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": title})
		}
	}
	fill(14, "old")
	s.pass(time.Second)
	s.subscribe(token, "/ada", "task.created", "task.assigned")
	fill(1, "past the cap")
	s.poll()
	equal(t, "events", s.delivered("/ada"), []string{"task.created"})
	equal(t, "degraded", s.subscriptions(sandbox.AdaID)[0].Degraded, "")

	// No filter finds the tasks that have no status.
	s.tap.on(http.MethodGet, sandbox.EngineeringBoard+"/tasks", func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		s.tap.next.ServeHTTP(answer, r)
		body := answer.Body.String()
		if !r.URL.Query().Has("statusId") {
			body = strings.Replace(body, `"status":{`, `"status":null,"former":{`, 1)
		}
		answering(answer.Code, "application/json", body)(w, r)
	})
	s.poll()
	contains(t, s.subscriptions(sandbox.AdaID)[0].Degraded, "only part of")
	s.tap.off()

	fill(10, "past the cap of its status")
	s.poll()
	contains(t, s.subscribeWith(token, s.eventParams("task.created", eventsInAcme, "/ada")).Status.Degraded, "only part of board:"+sandbox.EngineeringBoard)
	s.editTask(sandbox.Ben, last, args{"assigneeUserIds": []string{sandbox.AdaID}})
	s.poll()
	equal(t, "assignments", len(s.receiver.with("task.assigned", last)), 1)
	equal(t, "events about old tasks", len(s.receiver.with(`"old"`)), 0)

	s.pauseReads()
	for range 12 {
		fill(1, "announced")
		s.announce("task.created", args{"taskId": last, "taskboardId": sandbox.EngineeringBoard})
	}
	s.poll()
	equal(t, "tasks known only from webhooks", len(s.receiver.with("announced")), 12)
}

func TestOwnActionsTriggerNothing(t *testing.T) {
	t.Parallel()
	for name, flat := range map[string]bool{"nested tasks": false, "flat tasks": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{FlatTasks: flat}}, config.Events{})
			tomorrow := s.hourInDays(1)
			series := s.inColine(sandbox.Ada, http.MethodPost, "/calendar/events", tomorrow.with(
				"title", "Weekly", "attendeeUserIds", []string{sandbox.BenID}, "recurrenceRule", args{"frequency": "weekly", "interval": 1}))
			s.coline.InstallApp(s.URL, appWebhookSecret)
			s.subscribe(s.signIn(sandbox.Ada), "/ada", allEventNames...)
			s.subscribe(s.signIn(sandbox.Ben), "/ben", "task.updated", "calendar.event_updated")
			// The watch looks at each change before the gateway has Coline's answer.
			s.tap.on(http.MethodPatch, "", func(w http.ResponseWriter, r *http.Request) {
				answer := httptest.NewRecorder()
				s.tap.next.ServeHTTP(answer, r)
				s.poll()
				answering(answer.Code, "application/json", answer.Body.String())(w, r)
			})
			other := s.signIn(sandbox.Ada)
			s.useTool(other, "send_message", args{"conversation_id": sandbox.AdaBenDM, "text": "hello"})
			s.useTool(other, "create_task", args{"board_id": sandbox.LaunchBoard, "title": "mine", "assignee_emails": []string{sandbox.Ada}})
			s.useTool(other, "update_task", args{
				"board_id": sandbox.LaunchBoard, "task_id": sandbox.AnnouncementTask, "title": "new", "status_id": "Done", "due_date": "2031-01-05",
				"description": "two\n\nlines", "add_assignee_emails": []string{sandbox.Ada}, "add_labels": []string{"b", "a"},
			})
			s.useTool(other, "create_event", args{"title": "mine", "start": tomorrow["startsAt"], "end": tomorrow["endsAt"], "time_zone": "UTC"})
			s.useTool(other, "update_event", args{"event_id": series, "title": "Shorter", "series": true, "start": tomorrow["startsAt"].(time.Time).Add(time.Minute), "end": tomorrow["endsAt"]})
			s.tap.off()
			s.useTool(other, "update_task", args{"board_id": sandbox.EngineeringBoard, "task_id": sandbox.LoginBugTask, "clear": []string{"due_date", "labels"}})
			s.useTool(other, "respond_to_event", args{"event_id": sandbox.DesignReviewEvent, "response": "accepted"})
			s.say(sandbox.Ada, inGeneral, "in Coline itself", mentionOfAda)
			s.addTask(sandbox.Ada, sandbox.LaunchBoard, args{"title": "in Coline itself", "assigneeUserIds": []string{sandbox.AdaID}})
			s.addMeeting(sandbox.Ada, "in Coline itself", 2)
			s.coline.ReceiveMail(sandbox.SupportMailbox, sandbox.AdaAlias, "a note to ourselves", "hello")
			s.poll()
			equal(t, "Ada's events", s.delivered("/ada"), nil)
			equal(t, "Ben's events", s.delivered("/ben"), []string{"calendar.event_updated", "task.updated", "task.updated"})
		})
	}
}

// Coline does not say who changed a task or an event.
func TestAChangeMadeInColineItselfFiresWhatWarnsOfIt(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	task, meeting := s.addTask(sandbox.Ada, sandbox.EngineeringBoard, args{"title": "hers"}), s.addMeeting(sandbox.Ada, "hers", 3)
	s.pass(time.Second)
	s.subscribe(token, "/", allEventNames...)
	s.editTask(sandbox.Ada, task, args{"assigneeUserIds": []string{sandbox.AdaID}})
	s.editMeeting(sandbox.Ada, meeting, args{"title": "renamed"})
	s.poll()
	fired := s.delivered("/")
	equal(t, "events", fired, []string{"calendar.event_updated", "task.assigned", "task.updated"})
	for _, event := range decode[eventListing](t, string(s.eventRPC(token, "events/list", args{}).Result)).Events {
		equal(t, event.Name+" warns", strings.Contains(event.Description, "you make in Coline itself"), slices.Contains(fired, event.Name))
	}
}

func TestHoldingBackAnOwnWriteHidesNoColleaguesChange(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	task := s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": "A"})
	s.pass(time.Second)
	s.subscribe(token, "/ada", "task.updated", "task.assigned")
	ada := func(fields args) {
		s.useTool(token, "update_task", fields.with("board_id", sandbox.EngineeringBoard, "task_id", task))
	}
	ben := func(fields args) { s.editTask(sandbox.Ben, task, fields) }
	expect := func(what string, parts ...string) {
		t.Helper()
		before := len(s.receiver.with())
		s.poll()
		sent := s.receiver.with()[before:]
		equal(t, what, len(sent), len(parts))
		contains(t, fmt.Sprint(sent), parts...)
	}

	ada(args{"title": "B"})
	ben(args{"priority": "high"})
	expect("another field", `"changed":["priority"]`)
	ada(args{"title": "C"})
	ben(args{"title": "B"})
	expect("undoing it", `"changed":["title"]`)
	ben(args{"title": "C"})
	expect("the same change later", `"changed":["title"]`)
	ben(args{"assigneeUserIds": []string{sandbox.AdaID}})
	ada(args{"add_assignee_emails": []string{sandbox.Chloe}})
	expect("a list that Ada then added to", "task.assigned", `"changed":["assignees"]`)

	s.tap.on(http.MethodPatch, task, answering(http.StatusConflict, "application/json", `{"error":{"code":"CONFLICT"}}`))
	s.rpc(token, toolCall(1, "update_task", eventsInAcme.with("board_id", sandbox.EngineeringBoard, "task_id", task, "title", "D")))
	ben(args{"title": "D"})
	expect("what Ada was refused", `"changed":["title"]`)
	s.tap.on(http.MethodPatch, task, s.tap.cutAfterActing)
	s.rpc(token, toolCall(1, "update_task", eventsInAcme.with("board_id", sandbox.EngineeringBoard, "task_id", task, "title", "E")))
	expect("a write whose answer was lost")

	_, created, _ := strings.Cut(s.useTool(token, "create_task", args{"board_id": sandbox.EngineeringBoard, "title": "new"}), `"task_id":"`)
	task, _, _ = strings.Cut(created, `"`)
	ben(args{"assigneeUserIds": []string{sandbox.AdaID}})
	expect("a task that Ada had just made", "task.assigned", `"changed":["assignees"]`)
}

func TestCalendarChangesAreToldApart(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.subscribe(s.signIn(sandbox.Chloe), "/chloe", "calendar.event_created", "calendar.event_updated")
	moved := s.addMeeting(sandbox.Ben, "moved", 5, sandbox.ChloeID)
	deleted := s.addMeeting(sandbox.Ben, "deleted", 5, sandbox.ChloeID)
	s.poll()
	s.inColine(sandbox.Ben, http.MethodPatch, "/calendar/events/"+moved, s.hourInDays(200))
	s.inColine(sandbox.Ben, http.MethodDelete, "/calendar/events/"+deleted, nil)
	s.inColine(sandbox.Ben, http.MethodPatch, "/calendar/events/"+sandbox.DemoPracticeEvent, args{"attendeeUserIds": []string{sandbox.ChloeID}})
	s.inColine(sandbox.Ada, http.MethodPatch, "/calendar/events/"+sandbox.OffsiteEvent, args{"location": "elsewhere"})
	s.poll()
	s.inColine(sandbox.Ben, http.MethodPatch, "/calendar/events/"+moved, s.hourInDays(6))
	s.poll()
	equal(t, "out of the range and back", len(s.receiver.with("event_updated", moved, `"changed":["time"]`)), 2)
	contains(t, s.subscriptions(sandbox.ChloeID)[1].Degraded, "An event left the calendar at")
	equal(t, "degraded, of new events", s.subscriptions(sandbox.ChloeID)[0].Degraded, "")
	equal(t, "a later invitation", len(s.receiver.with("event_created", sandbox.DemoPracticeEvent)), 1)
	s.pass(24 * time.Hour)
	equal(t, "events in all, and degraded a day later", fmt.Sprint(len(s.receiver.with()), s.subscriptions(sandbox.ChloeID)[1].Degraded), "5")
}

// announce posts the app webhook for one item in Acme.
func (s *eventStack) announce(kind string, data args) {
	s.t.Helper()
	body, err := json.Marshal(args{"type": kind, "workspaceId": sandbox.AcmeID, "data": data})
	must(s.t, err)
	s.postAppWebhook(string(body), appWebhookSecret, s.now()).expect(s.t, http.StatusNoContent)
}

func (s *eventStack) announceInGeneral(messageID string) {
	s.t.Helper()
	s.announce("message.created", args{"messageId": messageID, "containerType": "channel", "containerId": sandbox.GeneralChannel})
}

func TestMoreWebhooksThanTheBudgetAreWorkedOff(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{BackgroundReads: 10})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/", "calendar.event_created")
	s.subscribeWith(token, s.eventParams("message.created", eventsInAcme.with("conversation_id", sandbox.GeneralChannel), "/"))
	s.pauseReads()
	for i := range 12 {
		s.announce("calendar_event.created", args{"eventId": s.addMeeting(sandbox.Ben, "private", 3)})
		s.announceInGeneral(fmt.Sprint("msg_deleted_", i))
	}
	s.addMeeting(sandbox.Ben, "invited", 3, sandbox.AdaID)
	for range 6 {
		s.poll()
	}
	equal(t, "events", s.delivered("/"), []string{"calendar.event_created"})
	equal(t, "lookups once all is quiet", s.tap.during(s.poll).countWith("/events/", "msg_deleted"), 0)
}

func TestAReplyOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.subscribe(s.signIn(sandbox.Ada), "/", "message.created")
	s.tap.on(http.MethodGet, "", answering(http.StatusInternalServerError, "text/plain", "down"))
	s.announceInGeneral(s.say(sandbox.Ben, "/messages/"+sandbox.ThreadRootMessage+"/thread", "a reply"))
	s.pass(10 * time.Minute)
	s.say(sandbox.Ben, inGeneral, "later")
	s.tap.off()
	s.poll()
	equal(t, "deliveries", []int{len(s.receiver.with("a reply")), len(s.receiver.with("later"))}, []int{1, 1})
}

func TestACalendarThatIsNotYetReadIsDegraded(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.pauseReads()
	s.subscribe(s.signIn(sandbox.Ada), "/", "calendar.event_updated")
	s.rest()
	contains(t, s.subscriptions(sandbox.AdaID)[0].Degraded, "not been read yet")
	s.poll()
	equal(t, "degraded", s.subscriptions(sandbox.AdaID)[0].Degraded, "")
}

func TestAWriteIsMadeThoughTheReadBeforeItHangs(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/", "task.updated")
	s.config.Deadline = config.Duration(9 * time.Second)
	s.restart()
	s.tap.on(http.MethodGet, sandbox.LoginBugTask, func(_ http.ResponseWriter, r *http.Request) {
		s.tap.off()
		<-r.Context().Done()
	})
	contains(t, s.useTool(token, "update_task", args{"board_id": sandbox.EngineeringBoard, "task_id": sandbox.LoginBugTask, "title": "Mended"}), "Mended")
}

func TestAReplyNamedByIDAloneWaitsForABudget(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.subscribe(s.signIn(sandbox.Ada), "/", "message.created")
	s.pauseReads()
	s.announce("message.created", args{"messageId": s.say(sandbox.Ben, "/messages/"+sandbox.ThreadRootMessage+"/thread", "a reply")})
	s.rest()
	s.poll()
	equal(t, "deliveries", len(s.receiver.with("a reply")), 1)
}

// pauseReads leaves Ada's watch on Acme without a budget for a minute.
func (s *eventStack) pauseReads() {
	s.t.Helper()
	must(s.t, s.store.PauseReads(s.t.Context(), eventstore.WatchID(sandbox.AdaID, sandbox.AcmeID), s.now().Add(time.Minute)))
}

func TestOwnWritesAreHeldBackWhileLookupsWait(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{TaskListCap: 20}}, config.Events{})
	token := s.signIn(sandbox.Ada)
	var tasks []string
	for range 35 {
		tasks = append(tasks, s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": "old"}))
	}
	s.pass(time.Second)
	s.subscribe(token, "/", "task.updated")
	s.pauseReads()
	for _, task := range tasks {
		s.useTool(token, "update_task", args{"board_id": sandbox.EngineeringBoard, "task_id": task, "title": "mine"})
		s.announce("task.updated", args{"taskId": task, "taskboardId": sandbox.EngineeringBoard})
	}
	s.poll()
	equal(t, "events", s.delivered("/"), nil)
}

func TestAnOwnWritePastABoardsCapIsHeldBackThoughItsWebhookIsLate(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{TaskListCap: 20}}, config.Events{})
	token := s.signIn(sandbox.Ada)
	var last string
	for range 25 {
		last = s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": "old"})
	}
	s.pass(time.Second)
	s.subscribe(token, "/", "task.updated")
	s.useTool(token, "update_task", args{"board_id": sandbox.EngineeringBoard, "task_id": last, "title": "mine"})
	s.poll()
	s.announce("task.updated", args{"taskId": last, "taskboardId": sandbox.EngineeringBoard})
	s.rest()
	equal(t, "events", s.delivered("/"), nil)
}

func TestAWatchDoesNotTakeADefaultPageForTheWholeBoard(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{Sandbox: sandbox.Options{TaskListCap: 15}}, config.Events{})
	s.tap.on(http.MethodGet, "/tasks", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("limit") {
			answering(http.StatusBadRequest, "application/json", `{"error":{"code":"VALIDATION_ERROR"}}`)(w, r)
			return
		}
		s.tap.next.ServeHTTP(w, r)
	})
	for range 9 {
		s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": "old"})
	}
	s.pass(time.Second)
	s.subscribe(s.signIn(sandbox.Ada), "/ada", "task.created")
	s.addTask(sandbox.Ben, sandbox.EngineeringBoard, args{"title": "past the page"})
	s.poll()
	equal(t, "events", s.delivered("/ada"), []string{"task.created"})
}

func TestTaskEventsNameAssigneesThatColineGivesByID(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.subscribe(s.signIn(sandbox.Ada), "/", "task.created")
	s.rest()
	s.areaReplies(sandbox.EngineeringBoard+"/tasks", fmt.Sprintf(`{"tasks":[{"id":"flat","title":"for Chloe","createdAt":%q,"assigneeUserIds":[%q]}]}`,
		s.now().Add(time.Minute).Format(time.RFC3339), sandbox.ChloeID))
	s.poll()
	contains(t, s.receiver.await("for Chloe").body, `"assignee_emails":["`+sandbox.Chloe+`"]`)
}

func TestAGuestInADMHasOneNameEverywhere(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.tap.on(http.MethodGet, "/members", answering(http.StatusOK, "application/json", `{"data":{"members":[]}}`))
	token := s.signIn(sandbox.Ada)
	s.subscribe(token, "/", "message.created")
	s.rest()
	id := s.say(sandbox.Ben, "/dms/"+sandbox.AdaBenDM+"/messages", "from a guest")
	s.poll()
	contains(t, s.receiver.await("from a guest").body, `"author_email":"`+sandbox.Ben)
	contains(t, s.useTool(token, "read_conversation", args{"thread_id": id}), `"author_email":"`+sandbox.Ben)
	contains(t, s.useTool(token, "fetch", args{"id": "message:acme:" + id}), sandbox.Ben)
}

func TestMessagesFromOneWhoIsNoMemberCostNoMoreReadsOfTheMembers(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.tap.on(http.MethodGet, "/members", answering(http.StatusOK, "application/json", `{"data":{"members":[]}}`))
	s.subscribeToGeneral(s.signIn(sandbox.Ada), "/")
	reads := s.tap.during(func() {
		for range 3 {
			s.announceInGeneral(s.say(sandbox.Ben, inGeneral, "from a bot"))
			s.rest()
		}
	})
	equal(t, "events, and reads of the members", []int{len(s.receiver.with()), reads.countWith("/members")}, []int{3, 1})
}
