package store

import (
	"context"
	"errors"
	"fmt"
)

// RequireReplicas is [Store.AwaitReplicas] for a write that does not count until they have it: a replica
// that has not confirmed makes Valkey unavailable.
func (s *Store) RequireReplicas(ctx context.Context, key string) error {
	err := s.AwaitReplicas(ctx, key)
	if errors.Is(err, ErrNotReplicated) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}
