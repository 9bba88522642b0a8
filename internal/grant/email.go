package grant

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/fanout"
)

// PeopleWithEmail returns the ids of the connected people who signed in with an address. unknown counts
// those whose address is not stored and could not be learnt from Coline.
func (s *Store) PeopleWithEmail(ctx context.Context, email string) (ids []string, unknown int, err error) {
	emails, err := s.emails(ctx, Filter{})
	for _, id := range slices.Sorted(maps.Keys(emails)) {
		if strings.EqualFold(emails[id], email) {
			ids = append(ids, id)
		} else if emails[id] == "" {
			unknown++
		}
	}
	return ids, unknown, err
}

// EmailOf returns a connected person's address, or "".
func (s *Store) EmailOf(ctx context.Context, personID string) (string, error) {
	emails, err := s.emails(ctx, Filter{PersonID: personID})
	return emails[personID], err
}

// emails gives each selected person's address by their newest grant.
func (s *Store) emails(ctx context.Context, filter Filter) (map[string]string, error) {
	newest := map[string]storedGrant{}
	err := s.eachSelected(ctx, filter, func(grants []storedGrant) error {
		for _, g := range grants {
			// Ids break ties, so that each look takes the same grant whatever the order of the scan.
			other, seen := newest[g.personID()]
			if !seen || cmp.Or(g.time(fieldCreated).Compare(other.time(fieldCreated)), cmp.Compare(g.grant, other.grant)) > 0 {
				newest[g.personID()] = g
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	grants, emails := slices.Collect(maps.Values(newest)), map[string]string{}
	for i, found := range fanout.Each(grants, func(g storedGrant) (string, error) { return s.emailIn(ctx, g) }) {
		emails[grants[i].personID()] = found.Result
	}
	return emails, ctx.Err()
}

// emailIn asks Coline, once, about a grant that has no address under a key that is still configured.
func (s *Store) emailIn(ctx context.Context, g storedGrant) (string, error) {
	if email, err := s.Keys.Open([]byte(g.record[fieldEmail]), sealPurpose(g.ref, fieldEmail)); err == nil && len(email) > 0 {
		return string(email), nil
	}
	me, err := s.Coline.As(g.personID(), s.accessOf(g)).Profile(ctx)
	if err == nil {
		_, err = s.apply(ctx, g.ref, change{guard: fieldEmail, expected: g.record[fieldEmail], set: record{fieldEmail: s.seal(g.ref, fieldEmail, []byte(me.Email))}})
	}
	return me.Email, err
}
