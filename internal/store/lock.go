package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

const (
	lockPoll = 15 * time.Millisecond
	// longestLock is how long a holder with no deadline may keep a lock.
	longestLock = time.Minute
)

// Lock waits until no one on any replica holds the named lock, and takes it. The lock lapses at the
// context's deadline, so a holder that dies blocks others no longer than it could have worked.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	digest := sha256.Sum256([]byte(name))
	key, owner := s.Key(hex.EncodeToString(digest[:16]), "lock"), rand.Text()
	unlock = func() { _ = s.DeleteIf(context.WithoutCancel(ctx), key, owner) } // a lock that cannot be released lapses
	for {
		life := longestLock
		if deadline, ok := ctx.Deadline(); ok {
			life = max(time.Until(deadline), time.Millisecond)
		}
		// Were the caller's cancellation to cut this short, the lock could be taken with no one to release it.
		if taken, err := s.SetNew(context.WithoutCancel(ctx), key, owner, life); taken || err != nil {
			return unlock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(lockPoll):
		}
	}
}
