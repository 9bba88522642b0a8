package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"
)

const (
	// longestLock is how long a holder with no deadline may keep a lock.
	longestLock = time.Minute
	// lockMargin lets a holder that reaches its deadline call [Lock.ReleaseAfter] in time.
	lockMargin = 500 * time.Millisecond
	// lockRecheck bounds a wait for a wake-up, which a lock that lapses does not send.
	lockRecheck = time.Second
)

var acquireScript = valkey.NewLuaScript(LuaEvenIfFull + `return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and 1 or 0`)

// A release leaves one element in the list KEYS[2], on which waiters block.
var releaseScript = valkey.NewLuaScript(`
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
if ARGV[2] ~= '0' then return redis.call('PEXPIRE', KEYS[1], ARGV[2]) end
redis.call('DEL', KEYS[1], KEYS[2])
redis.call('RPUSH', KEYS[2], 1)
return redis.call('PEXPIRE', KEYS[2], ARGV[3])`)

// Lock is held by one caller among all replicas.
type Lock struct {
	store               *Store
	key, wakeKey, owner string
}

// Acquire waits until no one holds the named lock, and takes it. The lock lapses just after the
// context's deadline, so a holder that dies blocks others no longer than it could have worked.
func (s *Store) Acquire(ctx context.Context, name string) (*Lock, error) {
	digest := sha256.Sum256([]byte(name))
	tag := hex.EncodeToString(digest[:16])
	lock := &Lock{store: s, key: s.Key(tag, "lock"), wakeKey: s.Key(tag, "unlocked"), owner: rand.Text()}
	for {
		life := longestLock
		if deadline, ok := ctx.Deadline(); ok {
			life = max(time.Until(deadline), 0) + lockMargin
		}
		// Were the caller's cancellation to cut this short, the lock could be taken with no one to release it.
		if taken, err := Bool(s.Run(context.WithoutCancel(ctx), acquireScript, []string{lock.key}, []string{lock.owner, millis(life)})); err != nil {
			return nil, err
		} else if taken {
			return lock, nil
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		_, err := s.Do(ctx, func(b valkey.Builder) valkey.Completed {
			return b.Blpop().Key(lock.wakeKey).Timeout(lockRecheck.Seconds()).Build()
		})
		switch {
		case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded): // the connection can notice before ctx does
		case err != nil && !errors.Is(err, ErrNotFound) && ctx.Err() == nil:
			return nil, err
		}
	}
}

// Lock is [Store.Acquire] for a holder that always releases at once.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	lock, err := s.Acquire(ctx, name)
	if err != nil {
		return nil, err
	}
	return func() { lock.ReleaseAfter(ctx, 0) }, nil
}

// ReleaseAfter gives the lock up after a delay, or at once if that is 0. It does not wait, and it
// works even if ctx has ended.
func (l *Lock) ReleaseAfter(ctx context.Context, delay time.Duration) {
	// A lock that cannot be released lapses.
	_, _ = l.store.Run(context.WithoutCancel(ctx), releaseScript, []string{l.key, l.wakeKey}, []string{l.owner, millis(delay), millis(2 * lockRecheck)})
}

func millis(d time.Duration) string {
	return strconv.FormatInt(d.Milliseconds(), 10)
}
