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
)

// formatVersion is part of every key. A change to what a key holds needs a new one and a migration.
const formatVersion = "v1"

var (
	// ErrNotFound is Valkey's nil reply.
	ErrNotFound = errors.New("not stored")
	// ErrUnavailable wraps every other failure. The command may or may not have run.
	ErrUnavailable = errors.New("valkey is unavailable")
)

func unavailable(cause error) error {
	return fmt.Errorf("%w: %w", ErrUnavailable, cause)
}

// Store reaches one Valkey deployment: a single node, Sentinel or Cluster.
type Store struct {
	options valkey.ClientOption
	prefix  string

	client  atomic.Pointer[valkey.Client]
	dialing singleflight.Group
	mu      sync.Mutex // orders Close with the end of a dial
	closed  bool
}

// New returns a store that connects at its first use, so that it can be made while Valkey is down.
func New(settings Settings) (*Store, error) {
	options, err := settings.clientOptions()
	if err != nil {
		return nil, err
	}
	return &Store{options: options, prefix: settings.KeyPrefix + ":" + formatVersion + ":"}, nil
}

// Key names a key. Keys with the same tag share a cluster slot, so one script may use them together.
// Neither tag nor parts may hold text from outside that has not been checked or hashed.
func (s *Store) Key(tag string, parts ...string) string {
	return s.prefix + "{" + tag + "}:" + strings.Join(parts, ":")
}

// Do runs one command.
func (s *Store) Do(ctx context.Context, build func(valkey.Builder) valkey.Completed) (valkey.ValkeyMessage, error) {
	client, err := s.Client(ctx)
	if err != nil {
		return valkey.ValkeyMessage{}, err
	}
	return reply(client.Do(ctx, build(client.B())))
}

// DoEach runs one command for each of several keys, in one round trip.
func (s *Store) DoEach(ctx context.Context, keys []string, build func(b valkey.Builder, key string) valkey.Completed) ([]valkey.ValkeyMessage, error) {
	client, err := s.Client(ctx)
	if err != nil {
		return nil, err
	}
	commands := make([]valkey.Completed, len(keys))
	for i, key := range keys {
		commands[i] = build(client.B(), key)
	}
	replies := make([]valkey.ValkeyMessage, len(keys))
	for i, result := range client.DoMulti(ctx, commands...) {
		if replies[i], err = reply(result); err != nil {
			return nil, err
		}
	}
	return replies, nil
}

// Run runs a script, in one round trip once Valkey knows it.
func (s *Store) Run(ctx context.Context, script *valkey.Lua, keys, args []string) (valkey.ValkeyMessage, error) {
	client, err := s.Client(ctx)
	if err != nil {
		return valkey.ValkeyMessage{}, err
	}
	return reply(script.Exec(ctx, client, keys, args))
}

// Subscribe hands a channel's messages to hear, one at a time, until ctx ends or the connection fails.
func (s *Store) Subscribe(ctx context.Context, channel string, hear func(message string)) error {
	client, err := s.Client(ctx)
	if err != nil {
		return err
	}
	dedicated, release := client.Dedicate()
	defer release()
	return dedicated.Receive(ctx, dedicated.B().Subscribe().Channel(channel).Build(), func(message valkey.PubSubMessage) {
		hear(message.Message)
	})
}

func reply(result valkey.ValkeyResult) (valkey.ValkeyMessage, error) {
	message, err := result.ToMessage()
	switch {
	case err == nil:
		return message, nil
	case valkey.IsValkeyNil(err):
		return message, ErrNotFound
	default:
		return message, unavailable(err)
	}
}

// Client returns the connected client, for what Do and Run cannot express.
func (s *Store) Client(ctx context.Context) (valkey.Client, error) {
	if client := s.client.Load(); client != nil {
		return *client, nil
	}
	var err error
	select {
	case dialed := <-s.dialing.DoChan("", func() (any, error) { return nil, s.dial() }):
		if err = dialed.Err; err == nil {
			return *s.client.Load(), nil
		}
	case <-ctx.Done():
		err = ctx.Err()
	}
	return nil, unavailable(err)
}

func (s *Store) dial() error {
	if s.client.Load() != nil {
		return nil
	}
	client, err := valkey.NewClient(s.options)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		client.Close()
		return valkey.ErrClosing
	}
	s.client.Store(&client)
	return nil
}

// Close ends the connections. Later commands fail with [ErrUnavailable].
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if client := s.client.Load(); client != nil {
		(*client).Close()
	}
}
