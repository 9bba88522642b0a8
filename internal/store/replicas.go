package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"
)

const replicaTimeout = time.Second

// ErrNotReplicated means that a write stands, but that a failover just now could undo it.
var ErrNotReplicated = errors.New("a Valkey replica has not confirmed the write")

// barrierScript makes a write that leaves nothing.
const barrierScript = LuaEvenIfFull + `
redis.call('SET', KEYS[1], '')
return redis.call('DEL', KEYS[1])`

// AwaitReplicas returns once the replicas of the node that holds key have every write made there so
// far, or after a second. It returns at once without replicas, and on a server that does not allow WAIT:
// those are managed services, which see to replication themselves.
func (s *Store) AwaitReplicas(ctx context.Context, key string) error {
	late, err := attempt(ctx, s, func(client valkey.Client) (bool, error) {
		// WAIT covers only its own connection's writes. Replication keeps order, so one more write, sent
		// with it, stands for all before it. The key also takes the commands to the right node.
		barrier := func() valkey.Completed {
			return client.B().Eval().Script(barrierScript).Numkeys(1).Key(key + ":barrier").Build()
		}
		wait := func(replicas int64, timeout time.Duration) valkey.Completed {
			return client.B().Wait().Numreplicas(replicas).Timeout(timeout.Milliseconds()).Build()
		}
		replies := client.DoMulti(ctx, wait(0, time.Millisecond), client.B().Info().Section("replication").Build(), barrier())
		upToDate, waitErr := replies[0].AsInt64()
		if err := replies[2].Error(); err != nil || refusesCommand(waitErr) {
			return false, err
		}
		// WAIT counts only replicas that are up to date, and INFO may be forbidden.
		info, _ := replies[1].ToString()
		replicas := max(upToDate, int64(strings.Count(info, ",state=online,")))
		if waitErr != nil || replicas == 0 {
			return false, waitErr
		}
		replies = client.DoMulti(ctx, barrier(), wait(replicas, replicaTimeout))
		confirmed, err := replies[1].AsInt64()
		return confirmed < replicas, cmp.Or(replies[0].Error(), err)
	})
	if err == nil && late {
		return ErrNotReplicated
	}
	return err
}

// refusesCommand reports whether the server does not have a command, or does not let this user run it.
func refusesCommand(err error) bool {
	reply, ok := valkey.IsValkeyErr(err)
	return ok && !slices.Contains(passingFaults, errorCode(reply))
}

// passingFaults are the codes of errors that say nothing of the command itself.
var passingFaults = []string{"BUSY", "CLUSTERDOWN", "LOADING", "MASTERDOWN", "MISCONF", "READONLY", "UNBLOCKED"}

// RequireReplicas is [Store.AwaitReplicas] for a write that does not count until they have it: a replica
// that has not confirmed makes Valkey unavailable.
func (s *Store) RequireReplicas(ctx context.Context, key string) error {
	err := s.AwaitReplicas(ctx, key)
	if errors.Is(err, ErrNotReplicated) {
		return unavailable(err)
	}
	return err
}
