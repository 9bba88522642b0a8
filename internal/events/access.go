package events

import (
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// Offered lists the events that can be subscribed to under some rules, as far as Coline serves them.
func (s *Service) Offered(rules *policy.Rules) []*watch.Definition {
	return slices.DeleteFunc(slices.Clone(watch.Definitions), func(event *watch.Definition) bool {
		return !rules.Permits(event.Operation()) || !s.availability.Serves(event.Operation())
	})
}

// permits reports whether the operator's rules let an app have an event in a workspace. Rules that go by
// email or workspace need Coline, so an error means that this is not known.
func (s *Service) permits(ctx context.Context, access *grant.Access, event *watch.Definition, workspace string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	coline := s.coline.As(access.PersonID, access)
	rules, err := s.policy.For(ctx, toolkit.Caller{Coline: coline, ClientID: access.ClientID, RedirectURI: access.RedirectURI})
	if err != nil {
		return false, err
	}
	return rules.PermitsIn(ctx, coline, workspace, event.Operation())
}

// EndDisconnected ends the subscriptions of a person's apps that are no longer connected.
func (s *Service) EndDisconnected(ctx context.Context, personID string) error {
	subs, err := s.state.OfPerson(ctx, personID)
	if err == nil {
		_, err = s.keepLive(ctx, subs)
	}
	return err
}

// live is what is left of one person's subscriptions.
type live struct {
	subs []*eventstore.Subscription
	// access reads for them. It is nil if there are none.
	access *grant.Access
	// rulesErr is why the rules for one of them are not known. It may be watched, but must be sent nothing.
	rulesErr error
}

// keepLive ends those of one person's subscriptions that have lapsed, lost their app or come under a rule.
func (s *Service) keepLive(ctx context.Context, subs []*eventstore.Subscription) (kept live, err error) {
	if len(subs) == 0 {
		return kept, nil
	}
	byApp, err := s.grants.BackgroundAccess(ctx, subs[0].PersonID)
	if err != nil {
		return kept, err
	}
	for _, sub := range subs {
		access, reason := byApp[sub.PrincipalID], s.lapse(sub)
		if access == nil {
			reason = "its app is disconnected or blocked"
		}
		if reason == "" && kept.rulesErr == nil {
			var permitted bool
			if permitted, kept.rulesErr = s.permits(ctx, access, watch.Named(sub.Event), sub.WorkspaceID); !permitted && kept.rulesErr == nil {
				reason = withheld
			}
		}
		if reason == "" {
			kept.subs, kept.access = append(kept.subs, sub), access
		} else if err := s.end(ctx, reason, sub); err != nil {
			return live{}, err
		}
	}
	return kept, nil
}

const withheld = "policy withholds its event"

// lapse says why a subscription must end, as far as that can be told without its app's grant, or is empty.
func (s *Service) lapse(sub *eventstore.Subscription) string {
	switch {
	case !s.now().Before(sub.Expires):
		return "it expired"
	case !s.policy.General().Permits(watch.Named(sub.Event).Operation()):
		return withheld
	}
	return ""
}
