package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/valkey-io/valkey-go"
)

const (
	lockPoll = 15 * time.Millisecond
	// longestLock is how long a holder with no deadline may keep a lock.
	longestLock = time.Minute
)

var unlockScript = valkey.NewLuaScript(`
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
return 1`)

// Lock waits until no one on any replica holds the named lock, and takes it. The lock lapses at the
// context's deadline, so a holder that dies blocks others no longer than it could have worked.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	digest := sha256.Sum256([]byte(name))
	key, owner := s.Key(hex.EncodeToString(digest[:16]), "lock"), rand.Text()
	unlock = func() {
		// A lock that cannot be released lapses.
		_, _ = s.Run(context.WithoutCancel(ctx), unlockScript, []string{key}, []string{owner})
	}
	for {
		life := longestLock
		if deadline, ok := ctx.Deadline(); ok {
			life = max(time.Until(deadline), time.Millisecond)
		}
		// Were the caller's cancellation to cut this short, the lock could be taken with no one to release it.
		_, err := s.Do(context.WithoutCancel(ctx), func(b valkey.Builder) valkey.Completed {
			return b.Set().Key(key).Value(owner).Nx().Px(life).Build()
		})
		if !errors.Is(err, ErrNotFound) {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}
