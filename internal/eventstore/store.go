// Package eventstore keeps subscriptions, their queues and their watches in Valkey. docs/events.md
// describes the keys.
package eventstore

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/seal"
	"github.com/colineapp/coline-gateway/internal/store"
)

// tag puts every key in one cluster slot, so that a subscription, its queue and the schedules change
// together.
const tag = "events"

// Store may be shared by any number of replicas.
type Store struct {
	valkey *store.Store
	keys   *seal.Keyring
}

// New touches no network.
func New(valkey *store.Store, keys *seal.Keyring) *Store {
	return &Store{valkey: valkey, keys: keys}
}

// DueWatches is the key of the watches' schedule, by watch id.
func (s *Store) DueWatches() string {
	return s.key("due", "watches")
}

// DueQueues is the key of the queues' schedule, by subscription id.
func (s *Store) DueQueues() string {
	return s.key("due", "queues")
}

func (s *Store) key(parts ...string) string {
	return s.valkey.Key(tag, parts...)
}

// Hash makes an id that is safe in a key, and does not depend on secret_key.
func Hash(parts ...string) string {
	var joined []byte
	for _, part := range parts {
		joined = fmt.Appendf(joined, "%d:%s", len(part), part)
	}
	sum := sha256.Sum256(joined)
	return hex.EncodeToString(sum[:16])
}

func (s *Store) run(ctx context.Context, script *valkey.Lua, keys []string, args ...string) error {
	_, err := s.valkey.Run(ctx, script, keys, args)
	return err
}

func (s *Store) members(ctx context.Context, key string) ([]string, error) {
	reply, err := s.valkey.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Smembers().Key(key).Build() })
	if err != nil {
		return nil, err
	}
	return reply.AsStrSlice()
}

// hashes reads several hashes in one round trip. One that does not exist is empty.
func (s *Store) hashes(ctx context.Context, keys ...string) ([]map[string]string, error) {
	client, err := s.valkey.Client(ctx)
	if err != nil {
		return nil, err
	}
	reads := make([]valkey.Completed, len(keys))
	for i, key := range keys {
		reads[i] = client.B().Hgetall().Key(key).Build()
	}
	hashes := make([]map[string]string, len(keys))
	for i, result := range client.DoMulti(ctx, reads...) {
		if hashes[i], err = result.AsStrMap(); err != nil {
			return nil, fmt.Errorf("%w: %w", store.ErrUnavailable, err)
		}
	}
	return hashes, nil
}
