package store

import (
	"context"
	"errors"
	"time"
)

const replicaPatience = time.Second

// ErrNotReplicated means that a write stands, but that a failover just now could undo it.
var ErrNotReplicated = errors.New("a Valkey replica has not confirmed the write")

// AwaitReplicas returns once the replicas of the node that holds key have every write made there so
// far, or after a second. Without replicas it returns at once.
func (s *Store) AwaitReplicas(ctx context.Context, key string) error {
	client, err := s.Client(ctx)
	if err != nil {
		return err
	}
	// WAIT blocks its connection, and covers only that connection's writes. Replication keeps order,
	// so one more write, made here, stands for all before it.
	connection, release := client.Dedicate()
	defer release()
	replies := connection.DoMulti(ctx,
		connection.B().Wait().Numreplicas(0).Timeout(1).Build(), // counts the replicas that are connected
		connection.B().Set().Key(key+":barrier").Value("").Px(replicaPatience).Build())
	replicas, err := replies[0].AsInt64()
	confirmed := replicas
	if err = errors.Join(err, replies[1].Error()); err == nil && replicas > 0 {
		confirmed, err = connection.Do(ctx, connection.B().Wait().Numreplicas(replicas).Timeout(replicaPatience.Milliseconds()).Build()).AsInt64()
	}
	switch {
	case err != nil:
		return unavailable(err)
	case confirmed < replicas:
		connection.Close() // used again, it would leave the late replica out of its count
		return ErrNotReplicated
	}
	return nil
}

// RequireReplicas is [Store.AwaitReplicas] for a write that does not count until they have it: a replica
// that has not confirmed makes Valkey unavailable.
func (s *Store) RequireReplicas(ctx context.Context, key string) error {
	err := s.AwaitReplicas(ctx, key)
	if errors.Is(err, ErrNotReplicated) {
		return unavailable(err)
	}
	return err
}
