// Package eventstore keeps subscriptions, their queues, their watches and what those share in Valkey.
// docs/stored-keys.md describes the keys.
package eventstore

import (
	"context"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

// tag puts every key in one cluster slot, so that a subscription, its queue and the schedules change
// together.
const tag = "events"

// Store may be shared by any number of replicas.
type Store struct {
	valkey *store.Store
	keys   *secret.Keyring
}

// New touches no network.
func New(valkey *store.Store, keys *secret.Keyring) *Store {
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

func (s *Store) run(ctx context.Context, script *valkey.Lua, keys []string, args ...string) error {
	_, err := s.valkey.Run(ctx, script, keys, args)
	return err
}
