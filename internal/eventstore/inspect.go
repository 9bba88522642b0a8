package eventstore

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/due"
)

// All lists everyone's subscriptions, in no order.
func (s *Store) All(ctx context.Context) ([]*Subscription, error) {
	byID := map[string]*Subscription{}
	err := s.valkey.Scan(ctx, s.subscriptionKey("*"), func(keys []string) error {
		ids := make([]string, len(keys))
		for i, key := range keys {
			ids[i] = strings.TrimPrefix(key, s.subscriptionKey(""))
		}
		subs, err := s.load(ctx, ids)
		for _, sub := range subs {
			byID[sub.ID] = sub
		}
		return err
	})
	return slices.Collect(maps.Values(byID)), err
}

// Waiting is what can be told of a queued delivery without opening it.
type Waiting struct {
	EventID     string    `json:"event_id"`
	Failures    int       `json:"failures"`
	NextAttempt time.Time `json:"next_attempt"`
}

var waitingScript = valkey.NewLuaScript(`
local reply, queue = {}, redis.call('ZRANGE', KEYS[2], 0, -1, 'WITHSCORES')
for i = 1, #queue, 2 do
	reply[#reply + 1] = queue[i]
	reply[#reply + 1] = queue[i + 1]
	reply[#reply + 1] = redis.call('HGET', KEYS[3], queue[i] .. ':failures') or '0'
end
return reply`)

// Waiting lists a subscription's queue, in the order of the next attempts.
func (s *Store) Waiting(ctx context.Context, id string) ([]Waiting, error) {
	words, err := s.words(ctx, waitingScript, s.queueKeys(id))
	waiting := make([]Waiting, len(words)/3)
	for i := range waiting {
		failures, _ := strconv.Atoi(words[3*i+2]) // Postpone wrote it
		waiting[i] = Waiting{EventID: words[3*i], NextAttempt: due.ParseScore(words[3*i+1]).UTC(), Failures: failures}
	}
	return waiting, err
}

func (s *Store) words(ctx context.Context, script *valkey.Lua, keys []string, args ...string) ([]string, error) {
	reply, err := s.valkey.Run(ctx, script, keys, args)
	if err != nil {
		return nil, err
	}
	return reply.AsStrSlice()
}
