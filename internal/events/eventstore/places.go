package eventstore

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	placeLife = 7 * 24 * time.Hour
	// longPlaceLife outlasts any subscription that is not refreshed.
	longPlaceLife = 31 * 24 * time.Hour
)

// Place is where something is that a write or a webhook may name alone: a workspace by its slug or id, a
// conversation, a message or a task. It is zero if no watch has come across it.
type Place struct {
	WorkspaceID string
	Source      watch.Source
}

func (p Place) String() string {
	return p.WorkspaceID + "\n" + string(p.Source)
}

func (s *Store) placeKey(name string) string {
	return s.key("place", secret.ID(name))
}

// Place looks up an id.
func (s *Store) Place(ctx context.Context, id string) (Place, error) {
	stored, err := s.valkey.Get(ctx, s.placeKey(id))
	if errors.Is(err, store.ErrNotFound) {
		return Place{}, nil
	}
	workspaceID, source, _ := strings.Cut(stored, "\n")
	return Place{workspaceID, watch.Source(source)}, err
}

// SetSourcePlace records which workspace a source is in.
func (s *Store) SetSourcePlace(ctx context.Context, place Place) error {
	return s.valkey.Set(ctx, s.placeKey(place.Source.ID()), place.String(), longPlaceLife)
}

func workspaceName(slugOrID string) string {
	return "workspace " + strings.ToLower(slugOrID)
}

// WorkspaceID is empty for a workspace that has had no subscription lately.
func (s *Store) WorkspaceID(ctx context.Context, slugOrID string) (string, error) {
	place, err := s.Place(ctx, workspaceName(slugOrID))
	return place.WorkspaceID, err
}

// SetWorkspacePlace lets writes find the workspace of a subscription.
func (s *Store) SetWorkspacePlace(ctx context.Context, terms Terms) error {
	place := Place{WorkspaceID: terms.WorkspaceID}.String()
	return errors.Join(
		s.valkey.Set(ctx, s.placeKey(workspaceName(terms.WorkspaceID)), place, longPlaceLife),
		s.valkey.Set(ctx, s.placeKey(workspaceName(terms.WorkspaceSlug)), place, longPlaceLife),
	)
}
