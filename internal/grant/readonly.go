package grant

import (
	"context"
	"errors"

	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
)

func readOnlyValue(readOnly bool) string {
	if readOnly {
		return "1"
	}
	return ""
}

func accessInWords(readOnly bool) string {
	if readOnly {
		return "read only"
	}
	return "read and write"
}

// SetReadOnly records a person's choice in every grant of one connection. Admitting a call reads the
// grant anyway, so the choice holds on every replica from the next call.
func (s *Store) SetReadOnly(ctx context.Context, personID, connectionID string, readOnly bool) error {
	ctx = context.WithoutCancel(ctx) // or some grants would have it and others not
	grants, err := s.grantsOf(ctx, personID)
	if err != nil {
		return err
	}
	var changed record
	for _, g := range grants {
		if g.principal != connectionID || g.terms().ReadOnly == readOnly {
			continue
		}
		choice := change{guard: fieldCaller, expected: g.record[fieldCaller], set: record{fieldReadOnly: readOnlyValue(readOnly)}}
		if _, err := s.apply(ctx, g.ref, choice); err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		changed = g.record
	}
	if changed == nil {
		return nil
	}
	s.auditGrant(ctx, audit.ScopeChange, changed, accessInWords(readOnly))
	_ = s.awaitReplicas(ctx, ref{principal: connectionID}, "a person's choice of read-only") // the choice stands
	return nil
}
