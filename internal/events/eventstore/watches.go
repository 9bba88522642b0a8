package eventstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	// Past maxTriggers a watch leaves further changes to polling.
	maxTriggers  = 1000
	triggerChunk = 200
	// repeatWindow is how long a webhook of Coline's is remembered.
	repeatWindow = time.Hour
)

// ErrOvertaken means that another replica advanced the watch meanwhile.
var ErrOvertaken = errors.New("another replica has taken over the watch")

// Watch is the polling that all of one person's subscriptions in one workspace share.
type Watch struct {
	ID            string
	Subscriptions []*Subscription
	Plan          map[watch.Source]*watch.Progress
	// Triggers and Notes are by their ids.
	Triggers map[string]watch.Trigger
	Notes    map[string]watch.Note
	// Version counts the advances.
	Version int64
}

// WatchID names a person's watch on a workspace.
func WatchID(personID, workspaceID string) string {
	return secret.ID(workspaceID) + "." + secret.ID(personID)
}

func (s *Store) watchKey(id, part string) string { return s.key("watch", id, part) }

func (s *Store) workspaceKeyOf(watchID string) string {
	workspace, _, _ := strings.Cut(watchID, ".")
	return s.key("workspace", workspace)
}

func (s *Store) stateKeys(id string) []string {
	return []string{s.watchKey(id, "plan"), s.watchKey(id, "seen"), s.watchKey(id, "triggers"), s.watchKey(id, "notes")}
}

// OfWatch lists a watch's subscriptions, oldest first.
func (s *Store) OfWatch(ctx context.Context, id string) ([]*Subscription, error) {
	return s.listed(ctx, s.watchKey(id, "subscriptions"))
}

// Watch reads all of a watch but what it has seen.
func (s *Store) Watch(ctx context.Context, id string) (*Watch, error) {
	subs, err := s.OfWatch(ctx, id)
	if err != nil {
		return nil, err
	}
	stored, err := s.valkey.Hashes(ctx, s.watchKey(id, "plan"), s.watchKey(id, "triggers"), s.watchKey(id, "notes"))
	if err != nil {
		return nil, err
	}
	w := &Watch{ID: id, Subscriptions: subs}
	w.Version, _ = strconv.ParseInt(stored[0]["version"], 10, 64) // a new watch has none
	delete(stored[0], "version")
	return w, errors.Join(decodeFields(stored[0], &w.Plan), decodeFields(stored[1], &w.Triggers), decodeFields(stored[2], &w.Notes))
}

func decodeFields[Name ~string, Value any](fields map[string]string, into *map[Name]Value) error {
	*into = make(map[Name]Value, len(fields))
	for name, encoded := range fields {
		var value Value
		if err := json.Unmarshal([]byte(encoded), &value); err != nil {
			return fmt.Errorf("reading a watch: %w", err)
		}
		(*into)[Name(name)] = value
	}
	return nil
}

// Seen is what a watch last saw of a source, or nil.
func (s *Store) Seen(ctx context.Context, id string, source watch.Source) ([]byte, error) {
	reply, err := s.valkey.Do(ctx, func(b valkey.Builder) valkey.Completed {
		return b.Hget().Key(s.watchKey(id, "seen")).Field(string(source)).Build()
	})
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return reply.AsBytes()
}

// Advance is what to store of a watch's progress.
type Advance struct {
	// Sources have changed in the watch's plan. One that has left it is forgotten.
	Sources []watch.Source
	Seen    map[watch.Source][]byte
	// Triggers and Notes have served their purpose.
	Triggers, Notes []string
}

var advanceScript = valkey.NewLuaScript(`
if (redis.call('HGET', KEYS[1], 'version') or '0') ~= ARGV[1] then return false end
for i = 2, #ARGV, 3 do
	local key = KEYS[tonumber(ARGV[i])]
	if ARGV[i + 2] == '' then redis.call('HDEL', key, ARGV[i + 1]) else redis.call('HSET', key, ARGV[i + 1], ARGV[i + 2]) end
end
return redis.call('HINCRBY', KEYS[1], 'version', 1)`)

// Advance stores all of an advance or none of it.
func (s *Store) Advance(ctx context.Context, w *Watch, advance Advance) error {
	const plan, seen, triggers, notes = "1", "2", "3", "4"
	args := []string{strconv.FormatInt(w.Version, 10)}
	for source, state := range advance.Seen {
		args = append(args, seen, string(source), string(state))
	}
	for _, source := range advance.Sources {
		if w.Plan[source] == nil {
			args = append(args, plan, string(source), "", seen, string(source), "")
			continue
		}
		encoded, err := json.Marshal(w.Plan[source])
		if err != nil {
			return err
		}
		args = append(args, plan, string(source), string(encoded))
	}
	for _, id := range advance.Triggers {
		args = append(args, triggers, id, "")
		delete(w.Triggers, id)
	}
	for _, id := range advance.Notes {
		args = append(args, notes, id, "")
		delete(w.Notes, id)
	}
	if len(args) == 1 {
		return nil
	}
	err := s.run(ctx, advanceScript, s.stateKeys(w.ID), args...)
	if errors.Is(err, store.ErrNotFound) {
		return ErrOvertaken
	}
	w.Version++
	return err
}

var forgetScript = valkey.NewLuaScript(`
if redis.call('EXISTS', KEYS[5]) == 0 then
	redis.call('DEL', KEYS[1], KEYS[2], KEYS[3], KEYS[4])
	redis.call('SREM', KEYS[6], ARGV[1])
end
return 1`)

// Forget deletes a watch, unless it has a subscription.
func (s *Store) Forget(ctx context.Context, id string) error {
	return s.run(ctx, forgetScript, append(s.stateKeys(id), s.watchKey(id, "subscriptions"), s.workspaceKeyOf(id)), id)
}

var triggerScript = valkey.NewLuaScript(`
for i = 2, #KEYS do
	if redis.call('HLEN', KEYS[i]) < tonumber(ARGV[4]) then redis.call('HSET', KEYS[i], ARGV[1], ARGV[2]) end
	redis.call('ZADD', KEYS[1], 'LT', ARGV[3], ARGV[i + 3])
end
return 1`)

// Trigger hands a webhook's news to every watch on a workspace, unless they have had it already.
func (s *Store) Trigger(ctx context.Context, workspaceID, webhookID string, trigger watch.Trigger, now time.Time) error {
	id := secret.ID(webhookID)
	mark := s.key("webhook", id)
	if repeated, err := s.valkey.Has(ctx, mark); repeated || err != nil {
		return err
	}
	watches, listErr := s.valkey.Members(ctx, s.key("workspace", secret.ID(workspaceID)))
	encoded, encodeErr := json.Marshal(trigger)
	if err := errors.Join(listErr, encodeErr); err != nil || len(watches) == 0 {
		return err
	}
	for chunk := range slices.Chunk(watches, triggerChunk) {
		keys := []string{s.DueWatches()}
		for _, watchID := range chunk {
			keys = append(keys, s.watchKey(watchID, "triggers"))
		}
		if err := s.run(ctx, triggerScript, keys, append([]string{id, string(encoded), store.Micros(now), strconv.Itoa(maxTriggers)}, chunk...)...); err != nil {
			return err
		}
	}
	// The mark comes last, so that a webhook which failed halfway is not taken for a repeat.
	return s.valkey.Set(ctx, mark, "1", repeatWindow)
}

var noteScript = valkey.NewLuaScript(`
if ARGV[2] == '' then
	redis.call('HDEL', KEYS[1], ARGV[1])
elseif redis.call('EXISTS', KEYS[2]) == 1 then
	redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
end
return 1`)

// SetNote tells a watch of a write by its own person. A nil note takes that back.
func (s *Store) SetNote(ctx context.Context, watchID, id string, note *watch.Note) (err error) {
	var encoded []byte
	if note != nil {
		if encoded, err = json.Marshal(note); err != nil {
			return err
		}
	}
	return s.run(ctx, noteScript, []string{s.watchKey(watchID, "notes"), s.watchKey(watchID, "subscriptions")}, id, string(encoded))
}

// Notes reads a watch's notes as they now stand.
func (s *Store) Notes(ctx context.Context, watchID string) (notes map[string]watch.Note, err error) {
	stored, err := s.valkey.Hash(ctx, s.watchKey(watchID, "notes"))
	if err == nil {
		err = decodeFields(stored, &notes)
	}
	return notes, err
}
