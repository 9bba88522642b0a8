package eventstore

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	// MaxHints wait for one watch. Further ones only say which source to read.
	MaxHints  = 1000
	hintChunk = 200
	// repeatWindow is how long a webhook of Coline's is remembered.
	repeatWindow = time.Hour
	// claimLease is how long a watch has to hint what it was the first to see.
	claimLease = 20 * time.Second
)

// audienceScript returns when the source was first heard of, the number of members, each with its score,
// and then the watches that may want it too.
var audienceScript = valkey.NewLuaScript(`
local watches = redis.call('SCARD', KEYS[1])
if watches == 0 then return {} end
redis.call('HSETNX', KEYS[3], ARGV[1], ARGV[2])
local first, members = redis.call('HGET', KEYS[3], ARGV[1]), redis.call('ZRANGE', KEYS[4], 0, -1, 'WITHSCORES')
local reply, others = {first, tostring(#members / 2)}, {}
for _, word in ipairs(members) do reply[#reply + 1] = word end
if tonumber(first) >= tonumber(ARGV[3]) and (ARGV[4] == 'true' or #members == 0) then
	others = redis.call('SMEMBERS', KEYS[1])
elseif redis.call('SCARD', KEYS[2]) < watches then
	others = redis.call('SDIFF', KEYS[1], KEYS[2])
end
for _, id in ipairs(others) do reply[#reply + 1] = id end
return reply`)

// Audience returns those who may watch a source, and since when it is known to exist. For as long as it is
// newer than newFor, that is every watch on the workspace. A DM is new only until someone has joined.
func (s *Store) Audience(ctx context.Context, workspaceID string, source watch.Source, now time.Time, newFor time.Duration) (a schedule.Audience, existed time.Time, err error) {
	anyWatch, newSince := WatchID("", workspaceID), store.Micros(now.Add(-newFor))
	if !source.IsShared() { // nobody joins these
		newSince = "0"
	}
	words, err := store.Strings(s.valkey.Run(ctx, audienceScript, []string{
		s.workspaceKey(anyWatch), s.workspaceKey(anyWatch, "settled"), s.workspaceKey(anyWatch, "sources"), s.sourceKey(anyWatch, source, "audience"),
	}, []string{string(source), store.Micros(now), newSince, strconv.FormatBool(source.Root() != watch.DMs)}))
	if len(words) == 0 {
		return a, existed, err
	}
	count, _ := strconv.Atoi(words[1]) // the script counted them
	joined := make(map[string]bool, count)
	for member := range slices.Chunk(words[2:2+2*count], 2) {
		number, _ := strconv.ParseFloat(member[1], 64) // it is a score
		score := int64(number)
		a.Members = append(a.Members, schedule.Member{WatchID: member[0], Interest: watch.Interest(score / interestScore), Proven: score&provenScore != 0})
		joined[member[0]] = true
	}
	a.Outsiders = slices.DeleteFunc(words[2+2*count:], func(id string) bool { return joined[id] })
	return a, store.ParseMicros(words[0]), nil
}

var hintScript = valkey.NewLuaScript(`
for i = 1, (#KEYS - 1) / 2 do
	local hints = KEYS[2 * i]
	if redis.call('EXISTS', KEYS[2 * i + 1]) == 1 then
		if redis.call('HLEN', hints) < tonumber(ARGV[5]) then redis.call('HSET', hints, ARGV[1], ARGV[2]) else redis.call('HSET', hints, ARGV[3], ARGV[4]) end
		redis.call('ZADD', KEYS[1], 'LT', ARGV[6], ARGV[6 + i])
	end
end
return 1`)

// Hint gives a hint to those of the watches that exist, and makes them due.
func (s *Store) Hint(ctx context.Context, watchIDs []string, hint watch.Hint) error {
	encoded, err := json.Marshal(hint)
	coarse, coarseErr := json.Marshal(watch.Hint{Source: hint.Source, Queued: hint.Queued})
	if err := errors.Join(err, coarseErr); err != nil {
		return err
	}
	args := []string{rand.Text(), string(encoded), string(hint.Source), string(coarse), strconv.Itoa(MaxHints), store.Micros(hint.Queued)}
	for chunk := range slices.Chunk(watchIDs, hintChunk) {
		keys := []string{s.DueWatches()}
		for _, id := range chunk {
			keys = append(keys, s.hintsKey(id), s.watchKey(id, "subscriptions"))
		}
		if err := s.run(ctx, hintScript, keys, slices.Concat(args, chunk)...); err != nil {
			return err
		}
	}
	return nil
}

// claimScript scores a sighting by when it was last seen, or by the negative end of a claim on it. It
// returns whether there were any before, and then the positions of those that it claims.
var claimScript = valkey.NewLuaScript(`
local now, reply = tonumber(ARGV[1]), {redis.call('EXISTS', KEYS[1])}
for i = 5, #ARGV do
	local score = tonumber(redis.call('ZSCORE', KEYS[1], ARGV[i]) or -1)
	if score < 0 and -score < now then
		redis.call('ZADD', KEYS[1], '-' .. ARGV[2], ARGV[i])
		reply[#reply + 1] = i - 5
	elseif score > 0 and now - score > 3600e6 then
		redis.call('ZADD', KEYS[1], ARGV[1], ARGV[i])
	end
end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-' .. ARGV[3], ARGV[3])
redis.call('EXPIRE', KEYS[1], ARGV[4])
return reply`)

func sightingName(sighting watch.Hint) string {
	if sighting.Version == "" {
		return sighting.Item
	}
	return sighting.Target() + " " + sighting.Version + " " + store.Micros(sighting.At)
}

// ClaimSightings returns those that are new to a source's audience, and whether they are its first. Unless
// [Store.ConfirmSightings] follows, they are soon new again.
func (s *Store) ClaimSightings(ctx context.Context, watchID string, source watch.Source, sightings []watch.Hint, now time.Time) (fresh []watch.Hint, first bool, err error) {
	args := []string{store.Micros(now), store.Micros(now.Add(claimLease)), store.Micros(now.Add(-watch.SightingLife - 2*time.Hour)), store.Seconds(sharedLife)}
	for _, sighting := range sightings {
		args = append(args, sightingName(sighting))
	}
	reply, err := s.valkey.Run(ctx, claimScript, []string{s.sourceKey(watchID, source, "sighted")}, args)
	if err != nil {
		return nil, false, err
	}
	numbers, err := reply.AsIntSlice()
	if err != nil {
		return nil, false, err
	}
	for _, i := range numbers[1:] {
		fresh = append(fresh, sightings[i])
	}
	return fresh, numbers[0] == 0, nil
}

var confirmScript = valkey.NewLuaScript(`
for i = 2, #KEYS do
	redis.call('ZADD', KEYS[1], ARGV[1], ARGV[i + 2])
	redis.call('SET', KEYS[i], ARGV[2], 'EX', ARGV[3])
end
return redis.call('EXPIRE', KEYS[1], ARGV[3])`)

// ConfirmSightings records that sightings have been acted on, and where their items are.
func (s *Store) ConfirmSightings(ctx context.Context, place Place, sightings []watch.Hint, now time.Time) error {
	keys := []string{s.sourceKey(WatchID("", place.WorkspaceID), place.Source, "sighted")}
	args := []string{store.Micros(now), place.String(), store.Seconds(placeLife)}
	for _, sighting := range sightings {
		keys, args = append(keys, s.placeKey(sighting.Target())), append(args, sightingName(sighting))
	}
	return s.run(ctx, confirmScript, keys, args...)
}

// HasWebhook reports whether an app webhook has been taken lately.
func (s *Store) HasWebhook(ctx context.Context, id string) (bool, error) {
	return s.valkey.Has(ctx, s.key("webhook", secret.ID(id)))
}

// MarkWebhook records that an app webhook has been taken.
func (s *Store) MarkWebhook(ctx context.Context, id string) error {
	return s.valkey.Set(ctx, s.key("webhook", secret.ID(id)), "1", repeatWindow)
}
