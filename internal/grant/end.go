package grant

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/refusal"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	revokeAttempts = 3
	revokeTimeout  = 5 * time.Second
	revokePause    = time.Second
)

// endScript deletes a grant and returns Coline's refresh token and the caller. Given a version that is
// not the pair's, it deletes nothing and returns 0.
var endScript = valkey.NewLuaScript(`
local pair = redis.call('HMGET', KEYS[1], 'coline_version', 'coline_refresh', 'caller')
if not pair[1] then return false end
if ARGV[1] and pair[1] ~= ARGV[1] then return 0 end
redis.call('DEL', KEYS[1])
return {pair[2], pair[3]}`)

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
		return refusal.New(refusal.InvalidGrant, "The token was issued to another client.")
	}
	return s.end(ctx, "the client revoked it", r)
}

// end deletes grants, which stops their tokens on every replica, and then revokes Coline's.
func (s *Store) end(ctx context.Context, reason string, refs ...ref) error {
	// A caller that left between the two steps would leave Coline's tokens alive.
	ctx = context.WithoutCancel(ctx)
	var rest sync.WaitGroup
	defer rest.Wait()
	for _, r := range refs {
		ended, err := s.remove(ctx, r, reason)
		if errors.Is(err, store.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		s.tidy(ctx, ended.personID)
		// Should a failover bring the grant back, Coline will refuse its pair, which ends it again.
		rest.Go(func() { s.awaitReplicas(ctx, r, "the end of a grant") })
		if refreshToken, err := s.open(r, fieldColineRefresh, ended.sealedRefresh); err == nil {
			rest.Go(func() { s.RevokeAtColine(ctx, string(refreshToken)) })
		}
	}
	return nil
}

// endSignedOut ends a grant whose pair of this version Coline has refused, and says so.
func (s *Store) endSignedOut(ctx context.Context, r ref, version string) error {
	ended, err := s.remove(ctx, r, "Coline ended the sign-in", version)
	if err != nil {
		return err
	}
	s.tidy(ctx, ended.personID)
	return upstream.ErrSignedOut
}

// endedGrant is what must still be seen to once a grant is deleted.
type endedGrant struct {
	ref
	personID      string
	sealedRefresh []byte
}

// remove deletes a grant, or gives [store.ErrNotFound]. It unseals nothing, so it works under any key.
func (s *Store) remove(ctx context.Context, r ref, reason string, onlyAtVersion ...string) (endedGrant, error) {
	reply, err := s.valkey.Run(ctx, endScript, []string{s.key(r)}, onlyAtVersion)
	if err != nil {
		return endedGrant{}, err
	}
	if reply.IsInt64() {
		return endedGrant{}, errors.New("another replica refreshed this sign-in at Coline meanwhile")
	}
	s.log.Info("grant ended", r.logField(), zap.String("reason", reason))
	fields, _ := reply.AsStrSlice() // the script returns two strings
	_, _, personID := splitCaller(fields[1])
	return endedGrant{ref: r, personID: personID, sealedRefresh: []byte(fields[0])}, nil
}

// tidy ends what depended on a person's ended grants.
func (s *Store) tidy(ctx context.Context, personID string) {
	if err := s.afterEnd(ctx, personID); err != nil {
		s.log.Warn("what depended on a grant will end at its next check", zap.String("person", personID), zap.Error(err))
	}
}

// RevokeAtColine ends a Coline token pair that the gateway has no more use for. It waits for the first
// attempt, and makes any others in the background.
func (s *Store) RevokeAtColine(ctx context.Context, token string) {
	if s.revokeOnce(ctx, token) != nil {
		s.detached.Go(func() { s.revokeAgain(ctx, token) })
	}
}

func (s *Store) revokeOnce(ctx context.Context, token string) error {
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), revokeTimeout)
	defer cancel()
	return s.coline.Revoke(limited, token)
}

// revokeAgain makes the attempts after the first, and reports whether one succeeded.
func (s *Store) revokeAgain(ctx context.Context, token string) bool {
	var err error
	for range revokeAttempts - 1 {
		time.Sleep(revokePause)
		if err = s.revokeOnce(ctx, token); err == nil {
			return true
		}
	}
	s.log.Warn("Coline did not revoke a token; the gateway has dropped it, and it will lapse", zap.Error(err))
	return false
}
