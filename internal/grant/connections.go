package grant

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

// Past these, a new sign-in ends the grant that has been idle longest.
const (
	maxGrantsPerPrincipal = 50
	maxGrantsPerPerson    = 500
)

// Connection is one client's access for one person, over all of its sign-ins. The terms are those used
// last, with the scopes of all. It is read-only if all are.
type Connection struct {
	Terms
	PrincipalID, PersonID string
	SignIns               int
	Connected, LastUsed   time.Time
}

// Connections lists a person's connected apps, the most recently used first.
func (s *Store) Connections(ctx context.Context, personID string) ([]Connection, error) {
	if personID == "" {
		return nil, nil // as a filter, it would select everyone's
	}
	return s.Select(ctx, Filter{PersonID: personID})
}

// BackgroundAccess gives, by principal id, the access with which background work may act for each of a person's
// apps that is still connected to /mcp. It is that of the grant used last.
func (s *Store) BackgroundAccess(ctx context.Context, personID string) (map[string]*Access, error) {
	grants, err := s.grantsOf(ctx, personID)
	byPrincipal := map[string]*Access{}
	for _, g := range grants {
		if terms := g.terms(); g.redeemed() && terms.Endpoint == MCP && !s.Blocked(terms.ClientID, terms.RedirectURI) && byPrincipal[g.principal] == nil {
			byPrincipal[g.principal] = s.accessOf(g)
		}
	}
	return byPrincipal, err
}

// trim ends the grants that the newest one has pushed past the limits.
func (s *Store) trim(ctx context.Context, personID string, newest ref) error {
	grants, err := s.grantsOf(ctx, personID)
	if err != nil {
		return err
	}
	var surplus []ref
	kept, keptByPrincipal := 1, map[string]int{newest.principal: 1}
	for _, g := range grants {
		switch {
		case g.ref == newest || !g.redeemed():
		case kept == maxGrantsPerPerson || keptByPrincipal[g.principal] == maxGrantsPerPrincipal:
			surplus = append(surplus, g.ref)
		default:
			kept++
			keptByPrincipal[g.principal]++
		}
	}
	return s.end(ctx, "newer sign-ins took its place", surplus...)
}

func (s *Store) indexKey(personID string) string {
	return s.Store.Key(secret.ID(personID), "grants")
}

var indexScript = valkey.NewLuaScript(`
redis.call('SADD', KEYS[1], ARGV[1])
return redis.call('EXPIRE', KEYS[1], ARGV[2])`)

// index lists a stored grant under its person, for longer than the grant can last.
func (s *Store) index(ctx context.Context, personID string, r ref) error {
	_, err := s.Store.Run(ctx, indexScript, []string{s.indexKey(personID)}, []string{r.String(), store.Seconds(IdleLifetime + time.Hour)})
	return err
}

func (s *Store) indexed(ctx context.Context, personID string) ([]ref, error) {
	members, err := s.Store.Members(ctx, s.indexKey(personID))
	refs := make([]ref, len(members))
	for i, member := range members {
		refs[i].principal, refs[i].grant, _ = strings.Cut(member, ":")
	}
	return refs, err
}

// storedGrant is a grant with those of its fields that were read.
type storedGrant struct {
	ref
	record
}

var listedFields = []string{fieldCaller, fieldAudience, fieldClientName, fieldRedirectURI, fieldReadOnly, fieldCreated, fieldUsed, fieldFamily, fieldEmail, fieldColineAccess}

// grantsOf reads a person's grants, the most recently used first, and drops ended ones from the index.
func (s *Store) grantsOf(ctx context.Context, personID string) ([]storedGrant, error) {
	refs, err := s.indexed(ctx, personID)
	if err != nil {
		return nil, err
	}
	grants, ended, err := s.readListed(ctx, refs)
	if len(ended) > 0 {
		_, err = s.Store.Do(ctx, func(b valkey.Builder) valkey.Completed {
			return b.Srem().Key(s.indexKey(personID)).Member(ended...).Build()
		})
	}
	slices.SortFunc(grants, func(a, b storedGrant) int { return b.time(fieldUsed).Compare(a.time(fieldUsed)) })
	return grants, err
}

// readListed reads grants in one round trip, and names those that have ended.
func (s *Store) readListed(ctx context.Context, refs []ref) (grants []storedGrant, ended []string, err error) {
	keys := make([]string, len(refs))
	for i, r := range refs {
		keys[i] = s.key(r)
	}
	replies, err := s.Store.DoEach(ctx, keys, func(b valkey.Builder, key string) valkey.Completed {
		return b.Hmget().Key(key).Field(listedFields...).Build()
	})
	for i := range replies {
		values, _ := replies[i].AsStrSlice() // HMGET gives nothing else
		rec := record{}
		for j, field := range listedFields {
			rec[field] = values[j]
		}
		if rec[fieldCaller] == "" {
			ended = append(ended, refs[i].String())
		} else {
			grants = append(grants, storedGrant{refs[i], rec})
		}
	}
	return grants, ended, err
}
