package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type deleteEventInput struct {
	onEvent
	Series bool `json:"series,omitzero" jsonschema:"Required for a recurring event, of which every occurrence is deleted."`
}

type deletedEvent struct {
	EventID string `json:"event_id"`
	Title   string `json:"title"`
	Deleted bool   `json:"deleted"`
	Note    string `json:"note,omitzero"`
	URL     string `json:"url" jsonschema:"The workspace that it was in."`
}

var deleteEvent = toolkit.Define(toolkit.Spec{
	Name:  "delete_event",
	Title: "Delete event",
	Description: "Delete an event or meeting, which removes it from every attendee's calendar. A recurring event goes only as a whole, with series: true. " +
		"To call it off and keep it visible, use update_event; to decline, respond_to_event.",
	Scope: scope.CalendarWrite,
	Hints: toolkit.Hints{Destructive: true, Idempotent: true, OpenWorld: true},
	Calls: 2,
}, func(ctx context.Context, call *toolkit.Call, in deleteEventInput) (deletedEvent, error) {
	event, err := call.Coline.Event(ctx, in.Workspace, in.EventID)
	if err = cmp.Or(err, in.requireSeries(call, event, in.Series)); err != nil {
		return deletedEvent{}, err
	}
	result := deletedEvent{EventID: in.EventID, Title: event.Title, Deleted: true, URL: call.Coline.Link(upstream.WorkspaceLink, in.Workspace)}
	if slices.ContainsFunc(event.Attendees, upstream.Attendee.IsGuest) {
		result.Note = "Coline did not say whether the guests from outside are told. An email to them may be waiting for approval in the person's Outbox."
	}
	return result, call.Coline.DeleteEvent(ctx, in.Workspace, in.EventID)
})
