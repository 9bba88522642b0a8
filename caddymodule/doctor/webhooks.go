package doctor

import (
	"context"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
)

// checkWebhooks reads what running gateways have noted, since only Coline can send one.
func (e *examination) checkWebhooks(ctx context.Context) Check {
	const id = "events.app_webhooks"
	if e.Config.Events.AppWebhookSecret == "" {
		return found(id, unchecked, "app_webhook_secret is not set, so events are polled").advising("docs/events.md says how to get them in seconds.")
	}
	last, err := eventstore.WebhooksSeen(ctx, e.valkey)
	if err != nil {
		return found(id, unchecked, err.Error())
	}
	var seen, unseen []string
	for _, kind := range watch.ChangeKinds {
		if at := last[kind]; at.IsZero() {
			unseen = append(unseen, string(kind))
		} else {
			seen = append(seen, string(kind)+" (last at "+at.UTC().Format(time.RFC3339)+")")
		}
	}
	const advice = "With the gateway running, subscribe to an event, make such a change in Coline, and run this again."
	switch arrived := "they have arrived for " + strings.Join(seen, ", "); {
	case seen == nil:
		return found(id, warning, "none has arrived").advising("Check that the app's base URL is " + e.Config.PublicURL + ", and its secret. " + advice)
	case unseen != nil:
		return found(id, passed, arrived+"; none yet for "+strings.Join(unseen, ", ")).advising(advice)
	default:
		return found(id, passed, arrived)
	}
}
