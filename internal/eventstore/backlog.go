package eventstore

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/due"
)

const (
	// MaxMeasured is the most queues that [Store.Backlog] looks at.
	MaxMeasured = 10_000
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

// Backlog measures the queues that are scheduled, so idle subscriptions cost nothing. If there are more
// than [MaxMeasured], it leaves out those that are due last, and says so.
func (s *Store) Backlog(ctx context.Context) (queues []Queue, cut bool, err error) {
	ids, err := s.words(ctx, scheduledScript, []string{s.DueQueues() + ":held", s.DueQueues()}, strconv.Itoa(MaxMeasured))
	if err != nil {
		return nil, false, err
	}
	cut = len(ids) > MaxMeasured
	ids = ids[:min(len(ids), MaxMeasured)]
	slices.Sort(ids) // one that is being worked on may be due again as well
	queues, err = s.Queues(ctx, slices.Compact(ids))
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
func (s *Store) Queues(ctx context.Context, ids []string) ([]Queue, error) {
	queues := make([]Queue, 0, len(ids))
	for chunk := range slices.Chunk(ids, measureChunk) {
		keys := make([]string, 0, 2*len(chunk))
		for _, id := range chunk {
			keys = append(keys, s.queueKeys(id)[:2]...)
		}
		words, err := s.words(ctx, measureScript, keys)
		if err != nil {
			return nil, err
		}
		for queue := range slices.Chunk(words, 3) {
			depth, _ := strconv.Atoi(queue[0]) // the script counted it
			queues = append(queues, Queue{Depth: depth, FirstDue: due.ParseScore(queue[1]), FailingSince: due.ParseScore(queue[2])})
		}
	}
	return queues, nil
}
