package events

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxAppWebhookSize = 1 << 20
	lateWebhook       = 2 * time.Minute
)

// ServeAppWebhook takes Coline's word that something has changed. It only makes watches look sooner:
// nothing in it reaches a subscriber.
func (s *Service) ServeAppWebhook(w http.ResponseWriter, r *http.Request) {
	if s.settings.AppWebhookSecret == "" {
		http.Error(w, "This gateway takes no app webhooks. Its operator can set app_webhook_secret in the events block.", http.StatusNotFound)
		return
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "Use POST.", http.StatusMethodNotAllowed)
		return
	}
	var body bytes.Buffer
	if errors.Is(httpx.ReadBody(w.Header(), r, maxAppWebhookSize, &body), httpx.ErrTooLarge) {
		http.Error(w, "The body is larger than 1 MiB.", http.StatusRequestEntityTooLarge)
		return
	}
	// A body that was cut short fails the signature.
	event, err := upstream.ReadAppEvent(r.Header, body.Bytes(), s.settings.AppWebhookSecret, s.now())
	switch {
	case errors.Is(err, upstream.ErrNotAppEvent):
		http.Error(w, err.Error(), http.StatusBadRequest)
	case err != nil:
		http.Error(w, err.Error(), http.StatusUnauthorized)
	default:
		if err := s.hear(r.Context(), event); err != nil {
			s.log.Error("an app webhook could not be stored", zap.Error(err))
			http.Error(w, "The event could not be stored. Send it again.", http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

func (s *Service) hear(ctx context.Context, event upstream.AppEvent) error {
	if event.Subject == upstream.AboutDeparture {
		return s.endForDeparture(ctx, eventstore.WatchID(event.ItemID, event.WorkspaceID), event.At)
	}
	hint, ok := watch.HintOf(event.Change)
	if !ok {
		return nil
	}
	if repeated, err := s.state.HasWebhook(ctx, event.ID); repeated || err != nil {
		return err
	}
	// A late retry about a reply that polling has found would have it sent again.
	if hint.Webhook = true; event.Subject == upstream.AboutMessage && s.now().Sub(event.At) > lateWebhook {
		if place, err := s.state.Place(ctx, hint.Item); place.Source != "" || err != nil {
			return err
		}
	}
	if err := s.announce(ctx, event.WorkspaceID, hint); err != nil {
		return err
	}
	// The mark comes last, so that a webhook which failed halfway is not taken for a repeat.
	return s.state.MarkWebhook(ctx, event.ID)
}
