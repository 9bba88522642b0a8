package eventstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

// ErrConflict means that another replica advanced the watch meanwhile.
var ErrConflict = errors.New("another replica has taken over the watch")

// Watch is the polling that all of one person's subscriptions in one workspace share.
type Watch struct {
	ID            string
	Subscriptions []*Subscription
	Plan          map[watch.Source]*watch.Progress
	// Hints and Notes are by their ids.
	Hints map[string]watch.Hint
	Notes map[string]watch.Note
	// Version counts the advances.
	Version int64
}

// WatchID names a person's watch on a workspace.
func WatchID(personID, workspaceID string) string {
	return secret.ID(workspaceID) + "." + secret.ID(personID)
}

func (s *Store) watchKey(id, part string) string { return s.key("watch", id, part) }

// workspaceKey takes the id of any watch on the workspace.
func (s *Store) workspaceKey(watchID string, parts ...string) string {
	workspace, _, _ := strings.Cut(watchID, ".")
	return s.key(append([]string{"workspace", workspace}, parts...)...)
}

// hintsKey has the name under which format version 1 keeps webhooks, which are hints too.
func (s *Store) hintsKey(watchID string) string { return s.watchKey(watchID, "triggers") }

func (s *Store) stateKeys(id string) []string {
	return []string{s.watchKey(id, "plan"), s.watchKey(id, "seen"), s.hintsKey(id), s.watchKey(id, "notes")}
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
	stored, err := s.valkey.Hashes(ctx, s.watchKey(id, "plan"), s.hintsKey(id), s.watchKey(id, "notes"))
	if err != nil {
		return nil, err
	}
	w := &Watch{ID: id, Subscriptions: subs}
	w.Version, _ = strconv.ParseInt(stored[0]["version"], 10, 64) // a new watch has none
	delete(stored[0], "version")
	return w, errors.Join(decodeFields(stored[0], &w.Plan), decodeFields(stored[1], &w.Hints), decodeFields(stored[2], &w.Notes))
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

var memoryScript = valkey.NewLuaScript(`return {redis.call('HGET', KEYS[1], ARGV[1]) or '', redis.call('GET', KEYS[2]) or ''}`)

// Memory is what was last seen of a source by a watch, and of its threads by anyone.
func (s *Store) Memory(ctx context.Context, w *Watch, source watch.Source) (watch.Memory, error) {
	words, err := store.Strings(s.valkey.Run(ctx, memoryScript, []string{s.watchKey(w.ID, "seen"), s.sourceKey(w.ID, source, "threads")}, []string{string(source)}))
	if err != nil {
		return watch.Memory{}, err
	}
	return watch.Memory{Seen: []byte(words[0]), Followed: []byte(words[1]), Failing: w.Plan[source].Failing}, nil
}

// Advance is what to store of a watch's progress.
type Advance struct {
	// Sources have changed in the watch's plan. One that has left it is forgotten.
	Sources []watch.Source
	Seen    map[watch.Source][]byte
	// Hints have changed, or have left the watch's. Notes have served their purpose.
	Hints, Notes []string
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
	const plan, seen, hints, notes = "1", "2", "3", "4"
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
	for _, id := range advance.Hints {
		var encoded []byte
		if hint, kept := w.Hints[id]; kept {
			var err error
			if encoded, err = json.Marshal(hint); err != nil {
				return err
			}
		}
		args = append(args, hints, id, string(encoded))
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
		return ErrConflict
	}
	w.Version++
	return err
}

var forgetScript = valkey.NewLuaScript(`
if redis.call('EXISTS', KEYS[5]) == 0 then
	redis.call('DEL', KEYS[1], KEYS[2], KEYS[3], KEYS[4])
	redis.call('SREM', KEYS[7], ARGV[1])
	redis.call('SREM', KEYS[6], ARGV[1])
	if redis.call('EXISTS', KEYS[6]) == 0 then redis.call('DEL', KEYS[8], KEYS[9], KEYS[10]) end
end
return 1`)

// Forget deletes a watch, unless it has a subscription. It must have left its sources' audiences.
func (s *Store) Forget(ctx context.Context, id string) error {
	return s.run(ctx, forgetScript, append(s.stateKeys(id), s.watchKey(id, "subscriptions"), s.workspaceKey(id), s.workspaceKey(id, "settled"),
		s.workspaceKey(id, "polls"), s.workspaceKey(id, "sources"), s.workspaceKey(id, "webhooks")), id)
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

var editScript = valkey.NewLuaScript(`
if ARGV[2] == '0' then return redis.call('SREM', KEYS[1], ARGV[1]) end
redis.call('SADD', KEYS[1], ARGV[1])
return redis.call('EXPIRE', KEYS[1], ARGV[2])`)

// MarkEdit records that an edit by someone not yet known is on its way to a source. No life takes that back.
func (s *Store) MarkEdit(ctx context.Context, workspaceID string, source watch.Source, id string, life time.Duration) error {
	return s.run(ctx, editScript, []string{s.sourceKey(WatchID("", workspaceID), source, "edits")}, id, store.Seconds(life))
}

// HasEdits reports whether any is.
func (s *Store) HasEdits(ctx context.Context, watchID string, source watch.Source) (bool, error) {
	return s.valkey.Has(ctx, s.sourceKey(watchID, source, "edits"))
}
