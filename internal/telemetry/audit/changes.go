package audit

import (
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	// MaxChanges is how many of an app's changes are kept for a person.
	MaxChanges      = 10
	changesLifetime = 30 * 24 * time.Hour
)

// Change is one thing that an app did for a person. It holds no content.
type Change struct {
	// Kind is that of the item, such as task or task_relation, or app_tool. Verb is create, update, delete or
	// send. An imported operation may have neither.
	Kind      string    `json:"kind,omitzero"`
	Verb      string    `json:"verb,omitzero"`
	Workspace string    `json:"workspace,omitzero"`
	At        time.Time `json:"at"`
	// URL is the nearest page in Coline. It may be empty.
	URL string `json:"url,omitzero"`
}

// Changes keeps each app's latest changes, for the person to see.
type Changes struct {
	Store *store.Store
}

func (c Changes) key(principalID string) string {
	return c.Store.Key(principalID, "changes")
}

var addChangesScript = valkey.NewLuaScript(`
redis.call('LPUSH', KEYS[1], unpack(ARGV, 3))
redis.call('LTRIM', KEYS[1], 0, ARGV[1])
return redis.call('EXPIRE', KEYS[1], ARGV[2])`)

// Add takes one or more changes, the oldest first.
func (c Changes) Add(ctx context.Context, principalID string, changes []Change) error {
	args := []string{strconv.Itoa(MaxChanges - 1), store.Seconds(changesLifetime)}
	for _, change := range changes[max(0, len(changes)-MaxChanges):] {
		encoded, err := json.Marshal(change)
		if err != nil {
			return err
		}
		args = append(args, string(encoded))
	}
	_, err := c.Store.Run(ctx, addChangesScript, []string{c.key(principalID)}, args)
	return err
}

// Latest returns the changes of each principal, the newest first, in one round trip.
func (c Changes) Latest(ctx context.Context, principalIDs []string) (map[string][]Change, error) {
	keys := make([]string, len(principalIDs))
	for i, id := range principalIDs {
		keys[i] = c.key(id)
	}
	replies, err := c.Store.DoEach(ctx, keys, func(b valkey.Builder, key string) valkey.Completed {
		return b.Lrange().Key(key).Start(0).Stop(-1).Build()
	})
	latest := map[string][]Change{}
	for i := range replies {
		encoded, _ := replies[i].AsStrSlice() // LRANGE gives nothing else
		for _, text := range encoded {
			var change Change
			if json.Unmarshal([]byte(text), &change) == nil {
				latest[principalIDs[i]] = append(latest[principalIDs[i]], change)
			}
		}
	}
	return latest, err
}
