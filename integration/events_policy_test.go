package integration

import (
	"net/http"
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
