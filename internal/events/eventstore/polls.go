package eventstore

import (
	"context"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

// sharedLife is for what a source's audience shares. It is deleted with the last member, unless one writes it late.
const sharedLife = 8 * 24 * time.Hour

func (s *Store) sourceKey(watchID string, source watch.Source, part string) string {
	workspace, _, _ := strings.Cut(watchID, ".")
	return s.key("source", workspace+"."+secret.ID(string(source)), part)
}

// Shared is what a watch learns from the others on its workspace.
type Shared struct {
	Polls    map[watch.Source]schedule.Poll
	Webhooks map[watch.ChangeKind]schedule.Webhooks
	// Settled means that the watch has joined the audiences of all that it wants.
	Settled bool
	// HintReads is how many reads it has spent on hints in the last minute.
	HintReads int
}

var sharedScript = valkey.NewLuaScript(`
local reply = {tostring(redis.call('SISMEMBER', KEYS[1], ARGV[1])), tostring(redis.call('ZCOUNT', KEYS[2], ARGV[2], '+inf'))}
for first = 3, #ARGV, 1000 do
	for _, poll in ipairs(redis.call('HMGET', KEYS[3], unpack(ARGV, first, math.min(first + 999, #ARGV)))) do reply[#reply + 1] = poll or '' end
end
for _, word in ipairs(redis.call('HGETALL', KEYS[4])) do reply[#reply + 1] = word end
return reply`)

// Shared reads what concerns the sources in a watch's plan.
func (s *Store) Shared(ctx context.Context, w *Watch, now time.Time) (Shared, error) {
	args := []string{w.ID, store.Micros(now)}
	for source := range w.Plan {
		args = append(args, string(source))
	}
	words, err := store.Strings(s.valkey.Run(ctx, sharedScript, []string{
		s.workspaceKey(w.ID, "settled"), s.watchKey(w.ID, laneLogs[schedule.Hints]), s.workspaceKey(w.ID, "polls"), s.workspaceKey(w.ID, "webhooks"),
	}, args))
	if err != nil {
		return Shared{}, err
	}
	shared := Shared{Polls: make(map[watch.Source]schedule.Poll, len(w.Plan)), Webhooks: map[watch.ChangeKind]schedule.Webhooks{}, Settled: words[0] == "1"}
	shared.HintReads, _ = strconv.Atoi(words[1]) // the script counted them
	for i := 2; i < len(args); i++ {
		shared.Polls[watch.Source(args[i])] = readPoll(words[i], w.ID)
	}
	for field := range slices.Chunk(words[len(args):], 2) {
		shared.Webhooks[watch.ChangeKind(field[0])] = readWebhooks(field[1])
	}
	return shared, nil
}

func readWebhooks(record string) schedule.Webhooks {
	heard, missed, _ := strings.Cut(record, " ")
	return schedule.Webhooks{Heard: store.ParseMicros(heard), Missed: store.ParseMicros(missed)}
}

// readPoll takes the words that turnScript joins. A fifth means that the list is partial.
func readPoll(record, watchID string) schedule.Poll {
	words := strings.Fields(record)
	if len(words) < 4 {
		return schedule.Poll{}
	}
	readers, _ := strconv.Atoi(words[2]) // the script counted them
	return schedule.Poll{
		At: store.ParseMicros(words[0]), ThreadsDue: store.ParseMicros(words[1]), Readers: readers, MyTurn: words[3] == watchID, Partial: len(words) > 4,
	}
}

// Turn is what a watch tells the audience of a source.
type Turn struct {
	// Interest is the watch's. Without any it leaves the audience. Proven means that it has read the source.
	Interest watch.Interest
	Proven   bool
	// Polled is when it has just polled, if it has. The turn then passes to the next member.
	Polled time.Time
	// GiveUp passes the turn on though the source is unread, if it is this watch's.
	GiveUp bool
	// Partial replaces what is known of the list's extent, if the watch has Finished reading it.
	Finished, Partial bool
	// Followed replaces what the audience follows, with ThreadsDue, unless it is nil.
	Followed   []byte
	ThreadsDue time.Time
}

// A member's score holds its interest, whether it is proven, and its place in the order of turns. That
// order differs between sources, so that nobody's turns all come at once.
const provenScore, interestScore = 1 << 32, 1 << 33

var turnScript = valkey.NewLuaScript(`
local source, me, score, polled, now = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[8]
local at, threads, holder, partial = string.match(redis.call('HGET', KEYS[1], source) or '- - 0 -', '(%S+) (%S+) %S+ (%S+)(.*)')
if ARGV[10] == 'true' then partial = ARGV[11] == 'true' and ' partial' or '' end
local former = redis.call('ZRANK', KEYS[2], holder)
if score == '' then redis.call('ZREM', KEYS[2], me) else redis.call('ZADD', KEYS[2], score, me) end
local readers = redis.call('ZCARD', KEYS[2])
if readers == 0 then
	redis.call('HDEL', KEYS[1], source)
	redis.call('DEL', KEYS[3], KEYS[4])
	return ''
end
redis.call('HSETNX', KEYS[5], source, now)
if ARGV[6] ~= '' then
	redis.call('SET', KEYS[3], ARGV[6], 'EX', ARGV[9])
	threads = ARGV[7]
end
local rank = redis.call('ZRANK', KEYS[2], holder)
if polled ~= '-' then at = polled end
local unread = not rank or holder == me and ARGV[5] == 'true'
if not rank then rank = former or 0 elseif polled ~= '-' or unread then rank = rank + 1 end
holder = redis.call('ZRANGE', KEYS[2], rank % readers, rank % readers)[1]
if unread and holder ~= me then redis.call('ZADD', KEYS[6], 'LT', now, holder) end
local record = at .. ' ' .. threads .. ' ' .. readers .. ' ' .. holder .. partial
redis.call('HSET', KEYS[1], source, record)
return record`)

// RecordTurn returns how the source's polling then stands.
func (s *Store) RecordTurn(ctx context.Context, watchID string, source watch.Source, turn Turn, now time.Time) (schedule.Poll, error) {
	score := ""
	if turn.Interest != watch.NoInterest {
		number := int64(turn.Interest)*interestScore + int64(crc32.ChecksumIEEE([]byte(secret.ID(watchID, string(source)))))
		if turn.Proven {
			number += provenScore
		}
		score = strconv.FormatInt(number, 10)
	}
	word := func(t time.Time) string {
		if t.IsZero() {
			return "-"
		}
		return store.Micros(t)
	}
	record, err := store.Text(s.valkey.Run(ctx, turnScript, []string{
		s.workspaceKey(watchID, "polls"), s.sourceKey(watchID, source, "audience"), s.sourceKey(watchID, source, "threads"),
		s.sourceKey(watchID, source, "sighted"), s.workspaceKey(watchID, "sources"), s.DueWatches(),
	}, []string{
		string(source), watchID, score, word(turn.Polled), strconv.FormatBool(turn.GiveUp), string(turn.Followed), word(turn.ThreadsDue),
		store.Micros(now), store.Seconds(sharedLife), strconv.FormatBool(turn.Finished), strconv.FormatBool(turn.Partial),
	}))
	return readPoll(record, watchID), err
}

var settleWatchScript = valkey.NewLuaScript(`
for i = 3, #ARGV do
	if redis.call('SISMEMBER', KEYS[2], ARGV[i]) == 0 then return 0 end
end
if redis.call('SCARD', KEYS[2]) == tonumber(ARGV[2]) then redis.call('SADD', KEYS[1], ARGV[1]) end
return 1`)

// MarkSettled stops a watch from getting every hint of its workspace, unless its subscriptions have changed.
func (s *Store) MarkSettled(ctx context.Context, w *Watch) error {
	args := []string{w.ID, strconv.Itoa(len(w.Subscriptions))}
	for _, sub := range w.Subscriptions {
		args = append(args, sub.ID)
	}
	return s.run(ctx, settleWatchScript, []string{s.workspaceKey(w.ID, "settled"), s.watchKey(w.ID, "subscriptions")}, args...)
}

// webhooksScript keeps a miss until a webhook that is no older than it.
var webhooksScript = valkey.NewLuaScript(`
local heard, missed = string.match(redis.call('HGET', KEYS[1], ARGV[1]) or '', '(%d+) ?(%d*)')
if heard and tonumber(heard) >= tonumber(ARGV[2]) then return 0 end
if ARGV[3] == 'heard' then
	if missed and missed ~= '' and tonumber(missed) > tonumber(ARGV[4]) then return 0 end
	redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
elseif missed == '' then
	redis.call('HSET', KEYS[1], ARGV[1], heard .. ' ' .. ARGV[2])
end
return 1`)

// NoteWebhook records that a webhook has brought a change of some kind, which happened at a moment.
func (s *Store) NoteWebhook(ctx context.Context, watchID string, kind watch.ChangeKind, at time.Time) error {
	return s.run(ctx, webhooksScript, []string{s.workspaceKey(watchID, "webhooks")}, string(kind), store.Micros(at), "heard", store.Micros(at.Add(schedule.ClockSlack)))
}

// NoteMissedWebhook records that a change has been found before any webhook of its kind has followed it.
func (s *Store) NoteMissedWebhook(ctx context.Context, watchID string, kind watch.ChangeKind, at time.Time) error {
	return s.run(ctx, webhooksScript, []string{s.workspaceKey(watchID, "webhooks")}, string(kind), store.Micros(at), "missed")
}
