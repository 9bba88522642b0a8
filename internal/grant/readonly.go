package grant

import (
	"context"
	"errors"

	"github.com/colineapp/coline-gateway/internal/store"
)

func readOnlyValue(readOnly bool) string {
	if readOnly {
		return "1"
	}
	return ""
}

// SetReadOnly records a person's choice in every grant of one connection. Admitting a call reads the
// grant anyway, so the choice holds on every replica from the next call.
func (s *Store) SetReadOnly(ctx context.Context, personID, connectionID string, readOnly bool) error {
	ctx = context.WithoutCancel(ctx) // or some grants would have it and others not
	grants, err := s.grantsOf(ctx, personID)
	if err != nil {
		return err
	}
	for _, g := range grants {
		if g.agent != connectionID {
			continue
		}
		choice := change{guard: fieldCaller, expected: g.record[fieldCaller], set: record{fieldReadOnly: readOnlyValue(readOnly)}}
		if _, err := s.apply(ctx, g.ref, choice); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	_ = s.awaitReplicas(ctx, ref{agent: connectionID}, "a person's choice of read-only") // the choice stands
	return nil
}
