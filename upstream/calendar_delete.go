package upstream

import "context"

// DeleteEvent removes an event, or the whole of a series. Coline's reply does not say who is told.
func (s *Session) DeleteEvent(ctx context.Context, workspace, eventID string) error {
	return s.perform(ctx, routeDeleteEvent.at(workspace, eventID))
}
