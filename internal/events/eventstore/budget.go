package eventstore

import (
	"context"
	"crypto/rand"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/store"
)

var laneLogs = [...]string{schedule.Hints: "urgent", schedule.Polls: "routine", schedule.Threads: "threads"}

// spendScript logs each read, so that no minute holds more than the budget wherever Coline's window begins.
// freeAt is when a log, or all of them, will have room for the reads that are needed under a limit. Polls
// that are refused wait for a few, since many need more than is known beforehand.
var spendScript = valkey.NewLuaScript(`
local now, lane, needed = tonumber(ARGV[1]), tonumber(ARGV[3]), tonumber(ARGV[4])
local budget, ceiling, floor, most, burst = tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7]), tonumber(ARGV[8]), tonumber(ARGV[9])
local used, total = {}, 0
for i = 1, 3 do
	redis.call('ZREMRANGEBYSCORE', KEYS[i], '-inf', ARGV[1])
	used[i] = redis.call('ZCARD', KEYS[i])
	total = total + used[i]
end
local function freeAt(first, last, count, limit)
	local over, ends = count + math.min(needed, limit) - limit, {}
	if over <= 0 then return 0 end
	for i = first, last do
		local oldest = redis.call('ZRANGE', KEYS[i], 0, over - 1, 'WITHSCORES')
		for j = 2, #oldest, 2 do ends[#ends + 1] = tonumber(oldest[j]) end
	end
	table.sort(ends)
	return ends[over]
end
local function roomAt()
	return math.max(tonumber(redis.call('GET', KEYS[4]) or 0), freeAt(1, 3, total, used[lane] < floor and budget or ceiling),
		freeAt(lane, lane, used[lane], most), freeAt(lane, lane, used[lane], burst) - 40e6)
end
if roomAt() > now then
	if lane == 2 then needed = math.max(needed, 5) end
	return string.format('%.0f', roomAt())
end
redis.call('ZADD', KEYS[lane], string.format('%.0f', now + 60e6), ARGV[2])
redis.call('EXPIRE', KEYS[lane], 61)
return ''`)

// SpendRead takes one of a watch's reads for the minute if there is room for as many as are needed, or else
// returns when there will be.
func (s *Store) SpendRead(ctx context.Context, watchID string, lane schedule.Lane, needed, budget int, now time.Time) (retry time.Time, err error) {
	keys := []string{s.watchKey(watchID, laneLogs[0]), s.watchKey(watchID, laneLogs[1]), s.watchKey(watchID, laneLogs[2]), s.watchKey(watchID, "paused")}
	allowance, args := lane.Allowance(budget), []string{store.Micros(now), rand.Text()[:12]}
	for _, number := range []int{int(lane) + 1, needed, budget, allowance.Ceiling, allowance.Floor, allowance.Most, allowance.Burst} {
		args = append(args, strconv.Itoa(number))
	}
	score, err := store.Text(s.valkey.Run(ctx, spendScript, keys, args))
	return store.ParseMicros(score), err
}

// PauseReads refuses a watch's reads until a moment at most a minute away.
func (s *Store) PauseReads(ctx context.Context, watchID string, until time.Time) error {
	return s.valkey.Set(ctx, s.watchKey(watchID, "paused"), store.Micros(until), time.Minute)
}
