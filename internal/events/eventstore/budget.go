package eventstore

import (
	"context"
	"crypto/rand"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/store"
)

// spendScript logs each read, so that no minute holds more than the limit wherever Coline's window
// begins. A refusal lasts until half of a log is free, since many visits need several reads.
var spendScript = valkey.NewLuaScript(`
local paused = redis.call('GET', KEYS[3])
if paused and tonumber(paused) > tonumber(ARGV[2]) then return paused end
local used = {}
for i = 1, 2 do
	redis.call('ZREMRANGEBYSCORE', KEYS[i], '-inf', ARGV[2])
	used[i] = redis.call('ZCARD', KEYS[i])
end
if used[1] < tonumber(ARGV[4]) and used[1] + used[2] < tonumber(ARGV[3]) then
	redis.call('ZADD', KEYS[1], ARGV[1], ARGV[5])
	redis.call('EXPIRE', KEYS[1], 61)
	return ''
end
local log = used[1] > 0 and 1 or 2
local middle = math.floor(used[log] / 2)
return redis.call('ZRANGE', KEYS[log], middle, middle, 'WITHSCORES')[2]`)

// Share is how much of a limit urgent reads may have, and routine ones, so that neither can starve the other.
func Share(limit int) int {
	return limit - limit/5
}

// SpendRead takes one of a watch's reads for the minute, or else returns when to ask again.
func (s *Store) SpendRead(ctx context.Context, watchID string, urgent bool, limit int, now time.Time) (retry time.Time, err error) {
	own, other := s.watchKey(watchID, "routine"), s.watchKey(watchID, "urgent")
	if urgent {
		own, other = other, own
	}
	score, err := store.Text(s.valkey.Run(ctx, spendScript, []string{own, other, s.watchKey(watchID, "paused")}, []string{
		store.Micros(now.Add(time.Minute)), store.Micros(now), strconv.Itoa(limit), strconv.Itoa(Share(limit)), rand.Text()[:12],
	}))
	return store.ParseMicros(score), err
}

// PauseReads refuses a watch's reads until a moment at most a minute away.
func (s *Store) PauseReads(ctx context.Context, watchID string, until time.Time) error {
	return s.valkey.Set(ctx, s.watchKey(watchID, "paused"), store.Micros(until), time.Minute)
}
