package eventstore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	// MaxQueued is the most deliveries that wait for one subscription, unless one read found more.
	MaxQueued = 1000
	// BacklogDepth is the depth up to which a queue takes all that one read found.
	BacklogDepth = MaxQueued / 2
	batchSize    = "32"
)

// Delivery is one event on its way to one subscription. It is stored sealed.
type Delivery struct {
	EventID string `json:"-"`
	// Source and Item name what the subscriber must still be able to read.
	Source   string         `json:"source"`
	Item     string         `json:"item"`
	Happened time.Time      `json:"happened"`
	Queued   time.Time      `json:"queued"`
	Body     jsontext.Value `json:"body"`

	Failures int `json:"-"`
	// Unreadable is why a stored delivery did not open.
	Unreadable error `json:"-"`
}

func (s *Store) queueKeys(id string) []string {
	return []string{s.subscriptionKey(id), s.key("queue", id), s.key("deliveries", id)}
}

func deliveryPurpose(eventID string) string { return "delivery:" + eventID }

var enqueueScript = valkey.NewLuaScript(`
if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
local depth, dropped = redis.call('ZCARD', KEYS[2]), 0
local room = depth <= tonumber(ARGV[4]) and #ARGV or tonumber(ARGV[3]) - depth
for i = 5, #ARGV, 3 do
	if redis.call('HEXISTS', KEYS[3], ARGV[i]) == 1 then
	elseif room > 0 then
		room = room - 1
		redis.call('ZADD', KEYS[2], ARGV[i + 1], ARGV[i])
		redis.call('HSET', KEYS[3], ARGV[i], ARGV[i + 2])
	else
		dropped = dropped + 1
	end
end
if dropped > 0 then redis.call('HINCRBY', KEYS[1], 'dropped', dropped) end
redis.call('ZADD', KEYS[4], 'LT', ARGV[2], ARGV[1])
return dropped`)

// Enqueue adds deliveries that are due at once, in their order, and returns how many found the queue
// full. One that is already waiting is not added again.
func (s *Store) Enqueue(ctx context.Context, id string, deliveries []Delivery, now time.Time) (dropped int64, err error) {
	args := []string{id, store.Micros(now), strconv.Itoa(MaxQueued), strconv.Itoa(BacklogDepth)}
	for i, delivery := range deliveries {
		delivery.Queued = now
		sealed, err := s.keys.SealJSON(&delivery, deliveryPurpose(delivery.EventID))
		if err != nil {
			return 0, err
		}
		args = append(args, delivery.EventID, store.Micros(now.Add(time.Duration(i-len(deliveries))*time.Microsecond)), string(sealed))
	}
	return store.Int(s.valkey.Run(ctx, enqueueScript, append(s.queueKeys(id), s.DueQueues()), args))
}

var dueScript = valkey.NewLuaScript(`
local reply = redis.call('HMGET', KEYS[1], 'terms', 'target')
if not reply[1] then return {} end
if tonumber(redis.call('HGET', KEYS[1], 'not_before') or 0) > tonumber(ARGV[1]) then return reply end
for _, id in ipairs(redis.call('ZRANGEBYSCORE', KEYS[2], '-inf', ARGV[1], 'LIMIT', 0, ARGV[2])) do
	local stored = redis.call('HMGET', KEYS[3], id, id .. ':failures')
	reply[#reply + 1] = id
	reply[#reply + 1] = stored[1] or ''
	reply[#reply + 1] = stored[2] or '0'
end
return reply`)

// Due returns a subscription, without its status, and the first of its deliveries that are due. They
// stay queued until they are settled. The subscription is nil if it has ended.
func (s *Store) Due(ctx context.Context, id string, now time.Time) (*Subscription, []Delivery, error) {
	words, err := store.Strings(s.valkey.Run(ctx, dueScript, s.queueKeys(id), []string{store.Micros(now), batchSize}))
	if len(words) == 0 {
		return nil, nil, err
	}
	sub, err := readSubscription(id, map[string]string{"terms": words[0], "target": words[1]})
	deliveries := make([]Delivery, (len(words)-2)/3)
	for i := range deliveries {
		delivery, stored := &deliveries[i], words[2+3*i:]
		var countErr error
		delivery.EventID = stored[0]
		delivery.Failures, countErr = strconv.Atoi(stored[2])
		delivery.Unreadable = errors.Join(countErr, s.keys.OpenJSON([]byte(stored[1]), deliveryPurpose(stored[0]), delivery))
	}
	return sub, deliveries, err
}

// Settlement collects what became of a subscription's due deliveries, in the order of the attempts.
type Settlement struct {
	steps []string
}

// Delivered takes a delivery off the queue.
func (s *Settlement) Delivered(d *Delivery, now time.Time) {
	s.steps = append(s.steps, "delivered", d.EventID, store.Micros(now), strconv.FormatInt(max(now.Sub(d.Happened).Milliseconds(), 0), 10))
}

// Failed records the receiver's fault. Postpone or Drop follows it.
func (s *Settlement) Failed(reason string, now time.Time) {
	s.steps = append(s.steps, "failed", "", store.Micros(now), reason)
}

// Hold keeps all deliveries, and those still to come, from a receiver that has asked for a pause.
func (s *Settlement) Hold(until time.Time) {
	s.steps = append(s.steps, "hold", "", store.Micros(until), "")
}

// Postpone keeps a delivery, with its count of failures, for later.
func (s *Settlement) Postpone(d *Delivery, until time.Time) {
	s.steps = append(s.steps, "postpone", d.EventID, store.Micros(until), strconv.Itoa(d.Failures))
}

// Drop takes a delivery off the queue, and counts it.
func (s *Settlement) Drop(d *Delivery) {
	s.steps = append(s.steps, "drop", d.EventID, "", "")
}

var settleScript = valkey.NewLuaScript(`
if redis.call('EXISTS', KEYS[1]) == 0 then return '' end
for i = 1, #ARGV, 4 do
	local step, id, time, detail = ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3]
	if step == 'failed' then
		redis.call('HSET', KEYS[1], 'error', detail)
		redis.call('HSETNX', KEYS[1], 'failing_since', time)
	elseif step == 'hold' then
		redis.call('HSET', KEYS[1], 'not_before', time)
	elseif step == 'postpone' then
		if redis.call('ZSCORE', KEYS[2], id) then
			redis.call('ZADD', KEYS[2], time, id)
			redis.call('HSET', KEYS[3], id .. ':failures', detail)
		end
	else
		redis.call('ZREM', KEYS[2], id)
		redis.call('HDEL', KEYS[3], id, id .. ':failures')
		if step == 'drop' then
			redis.call('HINCRBY', KEYS[1], 'dropped', 1)
		else
			redis.call('HSET', KEYS[1], 'delivered', time, 'lag', detail)
			redis.call('HDEL', KEYS[1], 'error', 'failing_since', 'not_before')
		end
	end
end
local first, held = redis.call('ZRANGE', KEYS[2], 0, 0, 'WITHSCORES')[2], redis.call('HGET', KEYS[1], 'not_before')
if first and held and tonumber(held) > tonumber(first) then return held end
return first or ''`)

// Settle stores a settlement, and returns when the next delivery is due, or the zero time.
func (s *Store) Settle(ctx context.Context, id string, settlement Settlement) (time.Time, error) {
	score, err := store.Text(s.valkey.Run(ctx, settleScript, s.queueKeys(id), settlement.steps))
	if err != nil {
		return time.Time{}, fmt.Errorf("settling deliveries: %w", err)
	}
	return store.ParseMicros(score), nil
}
