package integration

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestEventsAreNoWayRoundTheRulesOfAReader(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		policy  config.Policy
		offered []string
	}{
		"mail and messages": {config.Policy{Hide: []string{"read_mail_thread"}, RequireApproval: []string{"read_conversation"}}, allEventNames[2:7]},
		"tasks and events":  {config.Policy{Hide: []string{"get_event"}, RequireApproval: []string{"get_task"}}, []string{"message.created", "message.mentioned", "mail.received"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newClockedEventStack(t, setup{}, config.Events{RetrySchedule: []config.Duration{config.Duration(time.Minute)}})
			token := s.signIn(sandbox.Ada)
			s.subscribe(token, "/", allEventNames...)
			s.receiver.alwaysAnswer(http.StatusInternalServerError)
			s.changeEverythingAsBen("queued")
			s.poll()
			s.receiver.alwaysAnswer(http.StatusOK)
			refused := len(s.receiver.with())

			// The retries come due before the watch does.
			s.config.Policy = c.policy
			s.restart()
			s.pass(70 * time.Second)
			s.changeEverythingAsBen("later")
			s.poll()
			sent := s.receiver.with()[refused:]
			equal(t, "deliveries", len(sent), 2*len(c.offered))
			for _, d := range sent {
				equal(t, d.Name+" is offered", slices.Contains(c.offered, d.Name), true)
			}
			equal(t, "subscriptions", len(s.subscriptions(sandbox.AdaID)), len(c.offered))

			for _, listing := range []string{string(s.eventRPC(token, "events/list", args{}).Result), s.get("/.well-known/mcp/server-card.json").Body} {
				var names []string
				for _, event := range decode[eventListing](t, listing).Events {
					names = append(names, event.Name)
				}
				equal(t, "listed events", names, c.offered)
			}
			for _, name := range allEventNames {
				if params := s.eventParams(name, eventsInAcme, "/"); !slices.Contains(c.offered, name) {
					refusal := s.eventRPC(token, "events/subscribe", params).Error
					equal(t, "code", refusal.Code, -32012)
					contains(t, refusal.Message, "operator")
					equal(t, "unsubscribing succeeds", s.eventRPC(token, "events/unsubscribe", params).Result != nil, true)
				}
			}
		})
	}
}

func TestARuleEndsASubscriptionThatHasNothingQueued(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	s.subscribe(s.signIn(sandbox.Ada), "/", "mail.received")
	s.config.Policy.Hide = []string{"read_mail_thread"}
	s.restart()
	equal(t, "reads", len(s.tap.during(s.poll)), 0)
	equal(t, "subscriptions", len(s.subscriptions(sandbox.AdaID)), 0)
}

func TestEventsFollowTheCallersRulesAndAreAudited(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	ada, ben := s.signIn(sandbox.Ada), s.signIn(sandbox.Ben)
	s.subscribe(ada, "/ada", "message.created", "task.created")
	s.subscribe(ben, "/ben", "message.created", "task.created")
	s.config.Policy.For = []config.PolicyFor{
		{People: []string{sandbox.Ben}, Rules: config.Rules{Hide: []string{"messages.*"}}},
		{Workspaces: []string{sandbox.Acme}, Rules: config.Rules{Hide: []string{"tasks.read"}}},
	}
	s.restart()
	s.say(sandbox.Chloe, inGeneral, "hello")
	s.addTask(sandbox.Chloe, sandbox.LaunchBoard, args{"title": "hello"})
	s.poll()
	equal(t, "Ada's and Ben's events", [][]string{s.delivered("/ada"), s.delivered("/ben")}, [][]string{{"message.created"}, nil})
	contains(t, string(s.eventRPC(ada, "events/list", args{}).Result), "message.created")
	lacks(t, string(s.eventRPC(ben, "events/list", args{}).Result), "message.created")
	equal(t, "Ben's code", s.eventRPC(ben, "events/subscribe", s.eventParams("message.created", eventsInAcme, "/")).Error.Code, -32012)
	equal(t, "Ada's code", s.eventRPC(ada, "events/subscribe", s.eventParams("task.updated", eventsInAcme, "/")).Error.Code, -32012)

	for _, typed := range []args{eventsInAcme.with("conversation_id", "secret-words"), {"workspace": "secret-words"}} {
		equal(t, "the code of a refusal", s.eventRPC(s.signIn(sandbox.Chloe), "events/subscribe", s.eventParams("message.created", typed, "/")).Error.Code, -32012)
	}
	params := s.eventParams("mail.received", eventsInAcme, "/secret-path")
	id := s.subscribeWith(ada, params).ID
	s.eventRPC(ada, "events/unsubscribe", params)
	var outcomes []string
	for _, line := range s.logs.All() {
		if fields := line.ContextMap(); line.LoggerName == "audit" && fields["person"] == sandbox.AdaID {
			outcomes = append(outcomes, fmt.Sprint(line.Message, " ", fields["tool"], " ", fields["area"], " ", fields["outcome"]))
			equal(t, "the client and the workspace", []any{fields["client_name"], fields["workspace"]}, []any{"Test client", sandbox.Acme})
		}
	}
	equal(t, "Ada's audit lines", outcomes, []string{
		"unsubscribe task.created tasks ok", "subscribe task.updated tasks hidden", "subscribe mail.received mail ok", "unsubscribe mail.received mail ok",
	})
	contains(t, s.logText(), id)
	lacks(t, s.logText(), "secret-path", "secret-words")
}

func TestBlockingAClientStopsItsCallsAndDeliveriesAtOnce(t *testing.T) {
	t.Parallel()
	s := newClockedEventStack(t, setup{}, config.Events{})
	token := s.signIn(sandbox.Ada)
	id := s.subscribeToGeneral(token, "/")
	s.rest()
	redirect, err := url.Parse(redirectURI)
	must(t, err)
	s.config.BlockClients = []string{redirect.Hostname()}
	s.restart()
	s.rpc(token, ping).expect(t, http.StatusUnauthorized)
	s.queueEvents(id, 0, 1) // fresh, and before the watch has a turn
	s.rest()
	equal(t, "deliveries and subscriptions", []int{len(s.receiver.with()), len(s.subscriptions(sandbox.AdaID))}, []int{0, 0})
}
