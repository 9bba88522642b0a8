package tools

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type respondToEventInput struct {
	onEvent
	Response string `json:"response" enum:"accepted,tentative,declined,needs_action"`
	Series   bool   `json:"series,omitzero" jsonschema:"True only if the person means every occurrence."`
}

var _ = define(toolkit.Spec{
	Name:        "respond_to_event",
	Description: "RSVP to an invitation; needs_action withdraws the answer. A recurring event is answered only as a whole, with series: true.",
	Hints:       toolkit.Hints{Idempotent: true, OpenWorld: true},
	Listed:      toolkit.AtMCP | toolkit.AtCatalog,
	Calls:       2,
	MoreCalls:   "One more if Coline's reply does not show the answer.",
	Examples: []string{
		"accept a meeting invite", "decline the meeting", "RSVP yes", "say maybe to an event", "tell them I will attend",
		"I cannot go to the review", "mark me as tentative", "turn down an invitation", "confirm my attendance",
		"reply no to a calendar invite", "I won't be there, I will skip the call", "let the organizer know I am coming", "say I might join",
		"send my regrets, I can't make it",
	},
}, locking(func(ctx context.Context, call *toolkit.Call, in respondToEventInput) (eventResult, error) {
	event, err := call.Coline.Event(ctx, in.Workspace, in.EventID)
	if err = cmp.Or(err, in.requireSeries(call, event, in.Series)); err != nil {
		return eventResult{}, err
	}
	reply, err := in.respond(ctx, call)
	if err != nil {
		return eventResult{}, err
	}
	return newEventResult(ctx, call, in.Workspace, reply, attendeeEdit{}), nil
}))

// respond succeeds only once Coline shows the answer, since it may ignore a body that is assumed.
func (in respondToEventInput) respond(ctx context.Context, call *toolkit.Call) (reply upstream.EventReply, err error) {
	const byHand = "Do not retry; the person can answer in Coline itself."
	reply, err = call.Coline.RespondToEvent(ctx, in.Workspace, in.EventID, in.Response)
	if failure, ok := errors.AsType[*upstream.Error](err); ok && upstream.HasStatus(err, http.StatusBadRequest) {
		return reply, toolkit.Fail("This Coline does not serve respond_to_event in the form that the gateway assumes; it said %s. Nothing was changed. %s",
			suggest.Quote(failure.Message), byHand)
	}
	if err != nil || reply.Event.MyAttendance.Response == in.Response {
		return reply, err
	}
	if reply.Event, err = call.Coline.Event(ctx, in.Workspace, in.EventID); err != nil {
		return reply, toolkit.Unsure(err, "Coline took the request, but the event could not be read back, so the outcome is unknown. Check my_response with get_event.")
	}
	if shown := reply.Event.MyAttendance.Response; shown != in.Response {
		return reply, toolkit.Fail("Coline took the request but did not record the answer: the event shows %s. %s", cmp.Or(shown, "none"), byHand)
	}
	return reply, nil
}
