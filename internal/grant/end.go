package grant

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	endWidth = 32
	// operatorTimeout is how long an operator waits for Coline before being told how things stand.
	operatorTimeout = 20 * time.Second
)

// Ended says what became of grants that were ended.
type Ended struct {
	Connections int `json:"connections"`
	// SignIns is the sum of the next four.
	SignIns int `json:"sign_ins"`
	Revoked int `json:"revoked_at_coline"`
	// Revoking are left to the background.
	Revoking   int `json:"still_revoking"`
	NotRevoked int `json:"not_revoked"`
	// Unreadable are sealed under a key that the gateway lacks, and so cannot be revoked at Coline.
	Unreadable int `json:"unreadable"`
	// Unreplicated is set if a Valkey replica did not confirm.
	Unreplicated bool `json:"unreplicated"`
}

// Revoke ends the grant that an access or refresh token belongs to. An unknown token is no error.
func (s *Store) Revoke(ctx context.Context, token, clientID string) error {
	r, family, isRefresh := parseRefreshToken(token)
	if !isRefresh {
		var isAccess bool
		if r, _, isAccess = accessKind.parse(token); !isAccess {
			return nil
		}
	}
	rec, err := s.read(ctx, r)
	if err != nil {
		return err
	}
	if !secret.Matches(string(family), rec[fieldFamily]) && rec[accessFieldPrefix+secret.Digest(token)] == "" {
		return nil
	}
	if rec.terms().ClientID != clientID {
		return oautherr.New(oautherr.InvalidGrant, "The token was issued to another client.")
	}
	return s.end(ctx, "the client revoked it", r)
}

// Disconnect ends every grant that a principal holds for the person, unredeemed ones included. It fails
// while anything of the app's goes on, since the person must not be told that it is done.
func (s *Store) Disconnect(ctx context.Context, personID, principalID string) error {
	refs, err := s.indexed(ctx, personID)
	if err != nil {
		return err
	}
	removed, err := s.removeAll(ctx, "the person disconnected it", slices.DeleteFunc(refs, func(r ref) bool { return r.principal != principalID }))
	_, atColine, finishErr := s.finish(ctx, removed, personID)
	<-atColine.tried
	return cmp.Or(err, finishErr)
}

// EndSelected ends the grants that an operator's filter selects, though the caller leaves. All are
// deleted before anything slow is begun. With an error, the result counts those that did end.
func (s *Store) EndSelected(ctx context.Context, filter Filter) (Ended, error) {
	var removed []storedGrant
	err := s.eachSelected(context.WithoutCancel(ctx), filter, func(grants []storedGrant) error {
		refs := make([]ref, len(grants))
		for i, g := range grants {
			refs[i] = g.ref
		}
		batch, err := s.removeAll(ctx, "an operator ended it", refs)
		removed = append(removed, batch...)
		return err
	})
	ended, atColine, finishErr := s.finish(ctx, removed, filter.PersonID)
	ended.Revoked, ended.Revoking, ended.NotRevoked = atColine.count(operatorTimeout)
	err = cmp.Or(err, finishErr)
	s.Log.Info("an operator ended connections", zap.String("person", filter.PersonID), zap.String("client", filter.ClientID),
		zap.Any("ended", ended), zap.Error(err))
	return ended, err
}

// end ends grants for a caller that needs only their tokens to stop.
func (s *Store) end(ctx context.Context, reason string, refs ...ref) error {
	removed, err := s.removeAll(ctx, reason, refs)
	if len(removed) > 0 {
		_, atColine, _ := s.finish(ctx, removed, "") // what it misses ends at its next check
		<-atColine.tried
	}
	return err
}

// endSignedOut ends a grant whose pair of this version Coline has refused, and says so.
func (s *Store) endSignedOut(ctx context.Context, r ref, version string) error {
	ended, err := s.remove(ctx, r, "Coline ended the sign-in", version)
	if err != nil {
		return err
	}
	_ = s.cleanUp(ctx, ended.personID()) // what it misses ends at its next check
	return upstream.ErrSignedOut
}

// endScript deletes a grant and returns Coline's refresh token, the caller and the client's name. Given a
// version that is not the pair's, it deletes nothing and returns 0.
var endScript = valkey.NewLuaScript(`
local pair = redis.call('HMGET', KEYS[1], 'coline_version', 'coline_refresh', 'caller', 'client_name')
if not pair[1] then return false end
if ARGV[1] and pair[1] ~= ARGV[1] then return 0 end
redis.call('DEL', KEYS[1])
return {pair[2], pair[3], pair[4] or ''}`)

// remove deletes a grant, or gives [store.ErrNotFound]. It unseals nothing, so it works under any key.
func (s *Store) remove(ctx context.Context, r ref, reason string, onlyAtVersion ...string) (storedGrant, error) {
	reply, err := s.Store.Run(ctx, endScript, []string{s.key(r)}, onlyAtVersion)
	if err != nil {
		return storedGrant{}, err
	}
	if reply.IsInt64() {
		return storedGrant{}, errors.New("another replica refreshed this sign-in at Coline meanwhile")
	}
	s.Log.Info("grant ended", r.logField(), zap.String("reason", reason))
	fields, _ := reply.AsStrSlice() // the script returns three strings
	rec := record{fieldColineRefresh: fields[0], fieldCaller: fields[1], fieldClientName: fields[2]}
	s.auditGrant(ctx, audit.Disconnect, rec, reason)
	return storedGrant{r, rec}, nil
}

// removeAll deletes grants, which stops their tokens on every replica. Even with an error, those that
// it returns are deleted and need [Store.finish].
func (s *Store) removeAll(ctx context.Context, reason string, refs []ref) (removed []storedGrant, err error) {
	// A caller that left would lose the reply, and with it the token to revoke at Coline.
	ctx = context.WithoutCancel(ctx)
	var mu sync.Mutex
	err = fanout.UntilFailure(endWidth, refs, func(r ref) error {
		ended, err := s.remove(ctx, r, reason)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			removed = append(removed, ended)
		}
		return err
	})
	return removed, err
}

// finish begins to revoke deleted grants at Coline, ends what depended on them, and waits for Valkey's
// replicas. A person who is named is cleaned up after even if they have none of the grants, so that a repeat
// finishes what a failed run left.
func (s *Store) finish(ctx context.Context, grants []storedGrant, personID string) (Ended, *revocation, error) {
	ctx = context.WithoutCancel(ctx)
	people, principals := map[string]bool{}, map[string]ref{}
	if personID != "" {
		people[personID] = true
	}
	var tokens []string
	for _, g := range grants {
		people[g.personID()], principals[g.principal] = true, g.ref
		if token, err := s.open(g.ref, fieldColineRefresh, []byte(g.record[fieldColineRefresh])); err == nil {
			tokens = append(tokens, string(token))
		}
	}
	atColine := s.beginRevoking(ctx, tokens)
	err := fanout.UntilFailure(endWidth, slices.Collect(maps.Keys(people)), func(personID string) error { return s.cleanUp(ctx, personID) })
	// Should a failover bring a grant back, Coline will refuse its pair, which ends it again.
	unconfirmed := fanout.UntilFailure(endWidth, slices.Collect(maps.Values(principals)), func(r ref) error {
		return s.awaitReplicas(ctx, r, "the end of a grant")
	})
	return Ended{Connections: len(principals), SignIns: len(grants), Unreadable: len(grants) - len(tokens), Unreplicated: unconfirmed != nil}, atColine, err
}

// cleanUp ends what depended on a person's ended grants. It logs its error.
func (s *Store) cleanUp(ctx context.Context, personID string) error {
	var err error
	for _, cleanUp := range s.afterEnd {
		err = errors.Join(err, cleanUp(ctx, personID))
	}
	if err != nil {
		s.Log.Warn("what depended on a grant will end at its next check", zap.String("person", personID), zap.Error(err))
	}
	return err
}
