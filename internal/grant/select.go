package grant

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
)

// Filter selects the grants that match every field that is set. The zero value selects all.
type Filter struct {
	PersonID, ClientID string
}

// HasPrincipal reports whether the filter selects the grants of one of a person's principals.
func (f Filter) HasPrincipal(personID, principalID string) bool {
	return (f.PersonID == "" || f.PersonID == personID) && (f.ClientID == "" || inflight.Principal{Person: personID, Client: f.ClientID}.ID() == principalID)
}

// Select lists the connections that a filter selects, the most recently used first.
func (s *Store) Select(ctx context.Context, filter Filter) ([]Connection, error) {
	byPrincipal, seen := map[string]Connection{}, map[ref]bool{}
	err := s.eachSelected(ctx, filter, func(grants []storedGrant) error {
		for _, g := range grants {
			if g.redeemed() && !seen[g.ref] {
				byPrincipal[g.principal], seen[g.ref] = byPrincipal[g.principal].with(g), true
			}
		}
		return nil
	})
	return slices.SortedFunc(maps.Values(byPrincipal), func(a, b Connection) int {
		return cmp.Or(b.LastUsed.Compare(a.LastUsed), strings.Compare(a.PrincipalID, b.PrincipalID))
	}), err
}

// with adds one of the connection's grants.
func (c Connection) with(g storedGrant) Connection {
	terms, first := g.terms(), c.SignIns == 0
	scopes, readOnly := c.Scopes|terms.Scopes, terms.ReadOnly && (first || c.ReadOnly)
	if used := g.time(fieldUsed); first || used.After(c.LastUsed) {
		c.Terms, c.LastUsed = terms, used
	}
	if created := g.time(fieldCreated); first || created.Before(c.Connected) {
		c.Connected = created
	}
	c.PrincipalID, c.PersonID, c.Scopes, c.ReadOnly, c.SignIns = g.principal, g.personID(), scopes, readOnly, c.SignIns+1
	return c
}

// eachSelected visits grants in batches, unredeemed ones included. A grant may come twice.
func (s *Store) eachSelected(ctx context.Context, filter Filter, visit func([]storedGrant) error) error {
	sift := func(grants []storedGrant, err error) error {
		if err != nil {
			return err
		}
		return visit(slices.DeleteFunc(grants, func(g storedGrant) bool { return !filter.HasPrincipal(g.personID(), g.principal) }))
	}
	if filter.PersonID != "" {
		return sift(s.grantsOf(ctx, filter.PersonID))
	}
	pattern := s.key(ref{principal: strings.Repeat("?", principalIDLength), grant: strings.Repeat("?", grantIDLength)})
	return s.Store.Scan(ctx, pattern, func(keys []string) error {
		refs := make([]ref, len(keys))
		for i, key := range keys {
			tagEnd := strings.LastIndexByte(key, '}')
			refs[i] = ref{principal: key[tagEnd-principalIDLength : tagEnd], grant: key[len(key)-grantIDLength:]}
		}
		grants, _, err := s.readListed(ctx, refs)
		return sift(grants, err)
	})
}

// AccessOf returns the access of the grant that a person's client used last, or [store.ErrNotFound].
func (s *Store) AccessOf(ctx context.Context, personID, clientID string) (*Access, error) {
	grants, err := s.grantsOf(ctx, personID)
	i := slices.IndexFunc(grants, func(g storedGrant) bool { return g.redeemed() && g.terms().ClientID == clientID })
	if i < 0 {
		return nil, cmp.Or(err, store.ErrNotFound)
	}
	return s.accessOf(grants[i]), nil
}

func (s *Store) accessOf(g storedGrant) *Access {
	terms := g.terms()
	return &Access{
		GrantID: g.grant, PrincipalID: g.principal, PersonID: g.personID(), ClientID: terms.ClientID, ClientName: terms.ClientName,
		RedirectURI: terms.RedirectURI, Scopes: terms.Scopes, ReadOnly: terms.ReadOnly, grants: s, sealed: []byte(g.record[fieldColineAccess]),
	}
}
