package store

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"
)

// probeTags is enough keys to reach every node of a usual cluster.
const probeTags = 16

// CheckWritable fails if Valkey does not take writes, as when it is full, cannot save, or is a replica.
func (s *Store) CheckWritable(ctx context.Context) error {
	keys := make([]string, probeTags)
	for i := range keys {
		keys[i] = s.Key(strconv.Itoa(i), "probe")
	}
	_, err := s.DoEach(ctx, keys, func(b valkey.Builder, key string) valkey.Completed {
		return b.Set().Key(key).Value("").Px(time.Second).Build()
	})
	return err
}

// Get returns a key's value, or [ErrNotFound].
func (s *Store) Get(ctx context.Context, key string) (string, error) {
	return Text(s.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Get().Key(key).Build() }))
}

// Has reports whether a key exists.
func (s *Store) Has(ctx context.Context, key string) (bool, error) {
	return Bool(s.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Exists().Key(key).Build() }))
}

// Set stores a value for a time.
func (s *Store) Set(ctx context.Context, key, value string, life time.Duration) error {
	_, err := s.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Set().Key(key).Value(value).Px(life).Build() })
	return err
}

// LuaEvenIfFull begins a script whose writes Valkey must take at maxmemory too, because a person needs
// them in order to disconnect an app. Valkey lets a script that has begun to write finish, and a DEL is
// always allowed. What such a script stores must be small and short-lived.
const LuaEvenIfFull = `
redis.call('DEL', KEYS[1] .. ':none')
`

var setEvenIfFullScript = valkey.NewLuaScript(LuaEvenIfFull + `return redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2])`)

// SetEvenIfFull is [Store.Set] under the terms of [LuaEvenIfFull].
func (s *Store) SetEvenIfFull(ctx context.Context, key, value string, life time.Duration) error {
	_, err := s.Run(ctx, setEvenIfFullScript, []string{key}, []string{value, Seconds(life)})
	return err
}

// SetNew is [Store.Set] unless the key exists. Of any number of callers at once, one gets true.
func (s *Store) SetNew(ctx context.Context, key, value string, life time.Duration) (bool, error) {
	_, err := s.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Set().Key(key).Value(value).Nx().Px(life).Build() })
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Delete reports whether the key existed. Of any number of callers at once, one gets true.
func (s *Store) Delete(ctx context.Context, key string) (bool, error) {
	return Bool(s.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Del().Key(key).Build() }))
}

var deleteIfScript = valkey.NewLuaScript(`
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
return 1`)

// DeleteIf deletes a key that still holds value.
func (s *Store) DeleteIf(ctx context.Context, key, value string) error {
	_, err := s.Run(ctx, deleteIfScript, []string{key}, []string{value})
	return err
}

// Members lists a set.
func (s *Store) Members(ctx context.Context, key string) ([]string, error) {
	return Strings(s.Do(ctx, func(b valkey.Builder) valkey.Completed { return b.Smembers().Key(key).Build() }))
}

// Hash reads a hash. One that does not exist is empty.
func (s *Store) Hash(ctx context.Context, key string) (map[string]string, error) {
	hashes, err := s.Hashes(ctx, key)
	if err != nil {
		return nil, err
	}
	return hashes[0], nil
}

// Hashes reads several hashes in one round trip.
func (s *Store) Hashes(ctx context.Context, keys ...string) ([]map[string]string, error) {
	replies, err := s.DoEach(ctx, keys, func(b valkey.Builder, key string) valkey.Completed { return b.Hgetall().Key(key).Build() })
	hashes := make([]map[string]string, len(replies))
	for i := range replies {
		hashes[i], _ = replies[i].AsStrMap() // HGETALL gives nothing else
	}
	return hashes, err
}
