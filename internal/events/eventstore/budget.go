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

// spendScript logs each read, so that no minute holds more than the budget wherever Coline's window
// begins. A refusal lasts until a few reads are free, since many visits need several.
var spendScript = valkey.NewLuaScript(`
local now, lane, budget, ceiling, floor, most = ARGV[2], tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6]), tonumber(ARGV[7]), tonumber(ARGV[8])
local paused = redis.call('GET', KEYS[4])
if paused and tonumber(paused) > tonumber(now) then return paused end
local used, total = {}, 0
for i = 1, 3 do
	redis.call('ZREMRANGEBYSCORE', KEYS[i], '-inf', now)
	used[i] = redis.call('ZCARD', KEYS[i])
	total = total + used[i]
end
local burst, third = tonumber(ARGV[9]), 20e6
if used[lane] >= burst then
	local burstEnds = tonumber(redis.call('ZRANGE', KEYS[lane], -burst, -burst, 'WITHSCORES')[2]) - 2 * third
	if burstEnds > tonumber(now) then return string.format('%.0f', burstEnds) end
end
if used[lane] < most and (total < ceiling or used[lane] < floor and total < budget) then
	redis.call('ZADD', KEYS[lane], ARGV[1], ARGV[3])
	redis.call('EXPIRE', KEYS[lane], 61)
	return ''
end
local ends = {}
for i = 1, 3 do
	if i == lane or used[lane] < most then
		local oldest = redis.call('ZRANGE', KEYS[i], 0, 7, 'WITHSCORES')
		for j = 2, #oldest, 2 do ends[#ends + 1] = oldest[j] end
	end
end
table.sort(ends, function(a, b) return tonumber(a) < tonumber(b) end)
return ends[math.min(#ends, lane == 2 and 8 or 1)]`)

// SpendRead takes one of a watch's reads for the minute, or else returns when to ask again.
func (s *Store) SpendRead(ctx context.Context, watchID string, lane schedule.Lane, budget int, now time.Time) (retry time.Time, err error) {
	keys := []string{s.watchKey(watchID, laneLogs[0]), s.watchKey(watchID, laneLogs[1]), s.watchKey(watchID, laneLogs[2]), s.watchKey(watchID, "paused")}
	allowance := lane.Allowance(budget)
	args := []string{store.Micros(now.Add(time.Minute)), store.Micros(now), rand.Text()[:12]}
	for _, number := range []int{int(lane) + 1, budget, allowance.Ceiling, allowance.Floor, allowance.Most, allowance.Burst} {
		args = append(args, strconv.Itoa(number))
	}
	score, err := store.Text(s.valkey.Run(ctx, spendScript, keys, args))
	return store.ParseMicros(score), err
}

// PauseReads refuses a watch's reads until a moment at most a minute away.
func (s *Store) PauseReads(ctx context.Context, watchID string, until time.Time) error {
	return s.valkey.Set(ctx, s.watchKey(watchID, "paused"), store.Micros(until), time.Minute)
}
