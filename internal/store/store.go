// Package store is the gateway's connection to Valkey and the naming of its keys.
package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/valkey-io/valkey-go"
	"golang.org/x/sync/singleflight"

	"github.com/colineapp/coline-gateway/internal/cache"
)

// formatVersion is part of every key. A change to what a key holds needs a new one and a migration.
const formatVersion = "v1"

var (
	// ErrNotFound is Valkey's nil reply.
	ErrNotFound = errors.New("not stored")
	// ErrUnavailable wraps every other failure. The command may or may not have run.
	ErrUnavailable = errors.New("valkey is unavailable")
	// ErrClosed is the cause of [ErrUnavailable] once the store is closed, when trying again is of no use.
	ErrClosed = errors.New("the store is closed")
)

func unavailable(cause error) error {
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}

const localCapacity = 4 << 20

// Store reaches one Valkey deployment: a single node, Sentinel or Cluster.
type Store struct {
	// Local is this process's own, for hints that are not worth a round trip. Weights are in bytes.
	Local cache.Cache[string, string]

	options valkey.ClientOption
	prefix  string

	current atomic.Pointer[connection]
	dialing singleflight.Group
	mu      sync.Mutex // orders Close with the end of a dial
	closed  atomic.Bool
}

// New returns a store that connects at its first use, so that it can be made while Valkey is down.
func New(settings Settings) (*Store, error) {
	options, err := settings.clientOptions()
	if err != nil {
		return nil, err
	}
	return &Store{Local: cache.New[string, string](localCapacity), options: options, prefix: settings.KeyPrefix + ":" + formatVersion + ":"}, nil
}

// Key names a key. Keys with the same tag share a cluster slot, so one script may use them together.
// Neither tag nor parts may hold text from outside that has not been checked or hashed.
func (s *Store) Key(tag string, parts ...string) string {
	return s.prefix + "{" + tag + "}:" + strings.Join(parts, ":")
}

// Do runs one command.
func (s *Store) Do(ctx context.Context, build func(valkey.Builder) valkey.Completed) (valkey.ValkeyMessage, error) {
	return attempt(ctx, s, func(client valkey.Client) (valkey.ValkeyMessage, error) {
		return client.Do(ctx, build(client.B())).ToMessage()
	})
}

// DoEach runs one command for each of several keys, in one round trip. The commands must be safe to repeat.
func (s *Store) DoEach(ctx context.Context, keys []string, build func(b valkey.Builder, key string) valkey.Completed) ([]valkey.ValkeyMessage, error) {
	return attempt(ctx, s, func(client valkey.Client) (replies []valkey.ValkeyMessage, err error) {
		commands := make([]valkey.Completed, len(keys))
		for i, key := range keys {
			commands[i] = build(client.B(), key)
		}
		replies = make([]valkey.ValkeyMessage, len(keys))
		for i, result := range client.DoMulti(ctx, commands...) {
			if replies[i], err = result.ToMessage(); err != nil {
				return nil, err
			}
		}
		return replies, nil
	})
}

// Run runs a script, in one round trip once Valkey knows it.
func (s *Store) Run(ctx context.Context, script *valkey.Lua, keys, args []string) (valkey.ValkeyMessage, error) {
	return attempt(ctx, s, func(client valkey.Client) (valkey.ValkeyMessage, error) {
		return script.Exec(ctx, client, keys, args).ToMessage()
	})
}

// Subscribe hands a channel's messages to hear, one at a time, until ctx ends or the connection fails.
func (s *Store) Subscribe(ctx context.Context, channel string, hear func(message string)) error {
	client, err := s.Client(ctx)
	if err != nil {
		return err
	}
	// The connection is closed, never released: valkey-go tidies a released one with a PING, and panics
	// if Valkey answers that with an error, as it does while it cannot save.
	dedicated, _ := client.Dedicate()
	defer dedicated.Close()
	return dedicated.Receive(ctx, dedicated.B().Subscribe().Channel(channel).Build(), func(message valkey.PubSubMessage) {
		hear(message.Message)
	})
}
