package mcpadapter

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/events"
	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// eventErrorCodes are those of the first draft of Events, which ChatGPT speaks.
var eventErrorCodes = map[events.Cause]int{
	events.Invalid: codeInvalidParams, events.NotFound: -32011, events.Forbidden: -32012,
	events.Exhausted: -32013, events.Unsupported: -32014, events.CallbackFailed: -32015,
}

type eventDescription struct {
	Name          string             `json:"name"`
	Description   string             `json:"description"`
	Delivery      []string           `json:"delivery"`
	InputSchema   *jsonschema.Schema `json:"inputSchema"`
	PayloadSchema *jsonschema.Schema `json:"payloadSchema"`
}

type subscribed struct {
	ID            string    `json:"id"`
	RefreshBefore time.Time `json:"refreshBefore"`
	// There is no replay, so these are always null and false.
	Cursor    *string        `json:"cursor"`
	Truncated bool           `json:"truncated"`
	Status    deliveryStatus `json:"deliveryStatus"`
}

type deliveryStatus struct {
	Active         bool      `json:"active"`
	LastDeliveryAt time.Time `json:"lastDeliveryAt,omitzero"`
	LastError      string    `json:"lastError,omitzero"`
	FailedSince    time.Time `json:"failedSince,omitzero"`
	// No draft has these two.
	Degraded string `json:"degraded,omitzero"`
	Dropped  int    `json:"dropped,omitzero"`
}

func (s *Server) addEventMethods() {
	// The two drafts of Events look for the capability in different places.
	s.capabilities.Events = &struct{}{}
	s.capabilities.Extensions = map[string]struct{}{"io.modelcontextprotocol/events": {}}

	// The rules alone decide: every token for /mcp has the scopes of all events.
	s.methods["events/list"] = s.list("events", func(rules *policy.Rules) ([]byte, error) { return fastjson.Marshal(s.describeEvents(rules)) })
	s.methods["events/subscribe"], s.methods["events/unsubscribe"] = s.serveEventMethod(s.subscribe), s.serveEventMethod(s.unsubscribe)
}

// describeEvents lists the offered events, for events/list and the server card.
func (s *Server) describeEvents(rules *policy.Rules) (described []eventDescription) {
	if s.options.Events == nil {
		return nil
	}
	for _, event := range s.options.Events.Offered(rules) {
		described = append(described, eventDescription{event.Name, event.Description, []string{events.WebhookMode}, event.Input, event.Payload})
	}
	return described
}

type eventMethod func(context.Context, *grant.Access, events.Request) (result any, err error)

func (s *Server) subscribe(ctx context.Context, access *grant.Access, request events.Request) (any, error) {
	sub, err := s.options.Events.Subscribe(ctx, access, request)
	if err != nil {
		return nil, err
	}
	return subscribed{ID: sub.ID, RefreshBefore: sub.Expires.UTC(), Status: deliveryStatus{
		Active: true, LastDeliveryAt: sub.LastDelivery.UTC(), LastError: sub.LastError, FailedSince: sub.FailingSince.UTC(),
		Degraded: sub.Degraded, Dropped: sub.Dropped,
	}}, nil
}

func (s *Server) unsubscribe(ctx context.Context, access *grant.Access, request events.Request) (any, error) {
	return struct{}{}, s.options.Events.Unsubscribe(ctx, access, request)
}

func (s *Server) serveEventMethod(serve eventMethod) method {
	return func(ctx context.Context, access *grant.Access, m *message, out *bytes.Buffer) *rpcError {
		var request events.Request
		if refusal := m.readParams(&request, http.StatusOK); refusal != nil {
			return refusal
		}
		_ = m.quota.Take(ctx, m.cost) // it was paid at admission, and is not to be given back
		result, err := serve(ctx, access, request)
		if err != nil {
			return s.eventError(ctx, m.Method, err)
		}
		return s.writeMembers(out, result)
	}
}

func (s *Server) eventError(ctx context.Context, method string, err error) *rpcError {
	if refusal, ok := errors.AsType[*events.Error](err); ok {
		answer := newError(http.StatusOK, eventErrorCodes[refusal.Cause], "%s", refusal.Message)
		if refusal.Detail != (events.Detail{}) {
			answer.Data = refusal.Detail
		}
		return answer
	}
	failure := toolkit.Explain(err)
	if !failure.SignedOut && ctx.Err() == nil {
		s.options.Log.Error("an events request failed", zap.String("method", method), zap.Error(err))
	}
	return failed(failure, "")
}
