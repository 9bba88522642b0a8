package oauth

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/eventstore"
	"github.com/colineapp/coline-gateway/internal/pages"
)

func (s *Server) subscriptionsByAgent(ctx context.Context, personID string) (map[string][]pages.Subscription, error) {
	subs, err := eventstore.New(s.valkey, s.keys).OfPerson(ctx, personID)
	byAgent := map[string][]pages.Subscription{}
	for _, sub := range subs {
		byAgent[sub.AgentID] = append(byAgent[sub.AgentID], pages.Subscription{
			Event: sub.Event, Workspace: sub.WorkspaceSlug, Filter: sub.Filter, Host: sub.Host, Expires: sub.Expires,
			LastDelivery: sub.LastDelivery, Lag: sub.Lag, LastError: sub.LastError, FailingSince: sub.FailingSince,
			Degraded: sub.Degraded, Dropped: sub.Dropped,
		})
	}
	return byAgent, err
}
