package eventstore

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/events/due"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/text/when"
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

// WebhooksSeen gives, for each kind of change that an app webhook has brought a subscriber, when one last did.
func WebhooksSeen(ctx context.Context, valkey *store.Store) (map[watch.ChangeKind]time.Time, error) {
	last := map[watch.ChangeKind]time.Time{}
	err := valkey.Scan(ctx, valkey.Key(tag, "workspace", "*", "webhooks"), func(keys []string) error {
		workspaces, err := valkey.Hashes(ctx, keys...)
		for _, kinds := range workspaces {
			for kind, record := range kinds {
				last[watch.ChangeKind(kind)] = when.Latest(last[watch.ChangeKind(kind)], readWebhooks(record).Heard)
			}
		}
		return err
	})
	return last, err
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
	words, err := store.Strings(s.valkey.Run(ctx, waitingScript, s.queueKeys(id), nil))
	waiting := make([]Waiting, len(words)/3)
	for i := range waiting {
		failures, _ := strconv.Atoi(words[3*i+2]) // Postpone wrote it
		waiting[i] = Waiting{EventID: words[3*i], NextAttempt: store.ParseMicros(words[3*i+1]).UTC(), Failures: failures}
	}
	return waiting, err
}

const (
	// maxMeasured is the most queues that backlog looks at.
	maxMeasured = 10_000
	// measureChunk keeps each script to a few milliseconds of Valkey's time.
	measureChunk = 250
)

// Queue is how one subscription's deliveries stand. A time is zero if there is no such moment.
type Queue struct {
	Depth                  int
	FirstDue, FailingSince time.Time
}

// scheduledScript names the queues that are being worked on, and then those that are due soonest.
var scheduledScript = valkey.NewLuaScript(`
local names = redis.call('ZRANGE', KEYS[1], 0, ARGV[1])
for _, name in ipairs(redis.call('ZRANGE', KEYS[2], 0, ARGV[1])) do names[#names + 1] = name end
return names`)

// backlog measures the queues that are scheduled, so idle subscriptions cost nothing. If there are more
// than maxMeasured, it leaves out those that are due last, and says so.
func (s *Store) backlog(ctx context.Context) (queues []Queue, cut bool, err error) {
	ids, err := store.Strings(s.valkey.Run(ctx, scheduledScript, []string{due.HeldKey(s.DueQueues()), s.DueQueues()}, []string{strconv.Itoa(maxMeasured)}))
	if err != nil {
		return nil, false, err
	}
	cut = len(ids) > maxMeasured
	ids = ids[:min(len(ids), maxMeasured)]
	slices.Sort(ids) // one that is being worked on may be due again as well
	queues, err = s.measure(ctx, slices.Compact(ids))
	return queues, cut, err
}

var measureScript = valkey.NewLuaScript(`
local reply = {}
for i = 1, #KEYS, 2 do
	reply[#reply + 1] = tostring(redis.call('ZCARD', KEYS[i + 1]))
	reply[#reply + 1] = redis.call('ZRANGE', KEYS[i + 1], 0, 0, 'WITHSCORES')[2] or ''
	reply[#reply + 1] = redis.call('HGET', KEYS[i], 'failing_since') or ''
end
return reply`)

// Queues measures the queues of subscriptions, in their order.
func (s *Store) Queues(ctx context.Context, subs []*Subscription) ([]Queue, error) {
	ids := make([]string, len(subs))
	for i, sub := range subs {
		ids[i] = sub.ID
	}
	return s.measure(ctx, ids)
}

func (s *Store) measure(ctx context.Context, ids []string) ([]Queue, error) {
	queues := make([]Queue, 0, len(ids))
	for chunk := range slices.Chunk(ids, measureChunk) {
		keys := make([]string, 0, 2*len(chunk))
		for _, id := range chunk {
			keys = append(keys, s.queueKeys(id)[:2]...)
		}
		words, err := store.Strings(s.valkey.Run(ctx, measureScript, keys, nil))
		if err != nil {
			return nil, err
		}
		for queue := range slices.Chunk(words, 3) {
			depth, _ := strconv.Atoi(queue[0]) // the script counted it
			queues = append(queues, Queue{Depth: depth, FirstDue: store.ParseMicros(queue[1]), FailingSince: store.ParseMicros(queue[2])})
		}
	}
	return queues, nil
}

var degradedScript = valkey.NewLuaScript(`return {tostring(redis.call('ZCARD', KEYS[1])), redis.call('ZRANGE', KEYS[1], -1, -1, 'WITHSCORES')[2] or '0'}`)

// degraded counts the subscriptions that are, and gives the longest of their delays in seconds.
func (s *Store) degraded(ctx context.Context) (count, delay float64, err error) {
	words, err := store.Strings(s.valkey.Run(ctx, degradedScript, []string{s.degradedKey()}, nil))
	if err != nil {
		return 0, 0, err
	}
	count, countErr := strconv.ParseFloat(words[0], 64)
	delay, delayErr := strconv.ParseFloat(words[1], 64)
	return count, delay / 1000, errors.Join(countErr, delayErr)
}
