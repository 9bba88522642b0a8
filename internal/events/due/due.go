// Package due runs named jobs when their time comes, each on one replica at a time.
package due

import (
	"context"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	// lease is how long the jobs of a replica that died wait for another.
	lease      = 6 * time.Second
	renewEvery = lease / 4
	// Another replica may add a job at any time, so a pool looks again after at most these.
	idlePause    = time.Second
	waitingPause = 200 * time.Millisecond
	failurePause = 5 * time.Second
	// maxClaim lets quick jobs end before more begin, so that a backlog opens few connections.
	maxClaim = 32
)

// Options are what a [Pool] works with. All are required.
type Options struct {
	Store *store.Store
	// Key is a sorted set of job names, scored by [store.Micros]. Adding a name with ZADD LT schedules it; if
	// it is running, it runs again afterwards.
	Key string
	// Width is the most jobs that this replica runs at once.
	Width int
	// Work returns when the job is next due, or the zero time. After an error it is run again soon.
	Work func(ctx context.Context, name string) (time.Time, error)
	Now  func() time.Time
	Log  *zap.Logger
}

// Pool is one replica's share of the jobs under a key.
type Pool struct {
	options  Options
	poked    chan struct{}
	finished chan finish

	// These belong to Run's goroutine.
	running    map[string]bool
	unreleased []string // pairs of name and next score
	renewed    time.Time
	failing    bool
}

type finish struct {
	name string
	next time.Time
}

// NewPool touches no network.
func NewPool(options Options) *Pool {
	return &Pool{options: options, poked: make(chan struct{}, 1), finished: make(chan finish, options.Width), running: map[string]bool{}}
}

// HeldKey names the sorted set of the jobs under key that some replica is running.
func HeldKey(key string) string {
	return key + ":held"
}

// Poke makes the pool look for due jobs now.
func (p *Pool) Poke() {
	select {
	case p.poked <- struct{}{}:
	default:
	}
}

// Run works until ctx ends, and then until the jobs that it began have ended and been handed back.
func (p *Pool) Run(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for stopping := ctx.Done(); stopping != nil || len(p.running) > 0; {
		select {
		case <-stopping:
			stopping = nil
		case <-p.poked:
		case <-timer.C:
		case job := <-p.finished:
			p.note(job)
		}
		for len(p.finished) > 0 {
			p.note(<-p.finished)
		}
		if ctx.Err() == nil || len(p.running)+len(p.unreleased) > 0 {
			timer.Reset(p.step(ctx))
		}
	}
}

func (p *Pool) note(job finish) {
	delete(p.running, job.name)
	next := ""
	if !job.next.IsZero() {
		next = store.Micros(job.next)
	}
	p.unreleased = append(p.unreleased, job.name, next)
}

// stepScript renews leases, hands back finished jobs, frees those whose lease has lapsed and claims
// due ones. It returns the next score and then the claimed names.
var stepScript = valkey.NewLuaScript(`
local due, held, again, now = KEYS[1], KEYS[2], KEYS[3], ARGV[1]
local time = redis.call('TIME')
local clock = tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
local expiry = string.format('%d', clock + tonumber(ARGV[2]))
local released = 5 + tonumber(ARGV[4])
for i = 5, released - 1 do redis.call('ZADD', held, 'XX', expiry, ARGV[i]) end
for i = released, #ARGV, 2 do
	local score = ARGV[i + 1]
	if redis.call('SREM', again, ARGV[i]) == 1 then score = now end
	redis.call('ZREM', held, ARGV[i])
	if score ~= '' then redis.call('ZADD', due, 'LT', score, ARGV[i]) end
end
for _, name in ipairs(redis.call('ZRANGEBYSCORE', held, '-inf', string.format('%d', clock))) do
	redis.call('ZREM', held, name)
	redis.call('ZADD', due, 'LT', now, name)
end
local reply = {''}
if ARGV[3] == '0' then return reply end
for _, name in ipairs(redis.call('ZRANGEBYSCORE', due, '-inf', now, 'LIMIT', 0, ARGV[3])) do
	redis.call('ZREM', due, name)
	if redis.call('ZADD', held, 'NX', expiry, name) == 1 then
		reply[#reply + 1] = name
	else
		redis.call('SADD', again, name)
	end
end
reply[1] = redis.call('ZRANGE', due, 0, 0, 'WITHSCORES')[2] or ''
return reply`)

// step makes one round trip, and returns how long to pause before the next.
func (p *Pool) step(ctx context.Context) time.Duration {
	o := &p.options
	room := min(o.Width-len(p.running), maxClaim)
	if ctx.Err() != nil {
		room = 0
	}
	args := []string{store.Micros(o.Now()), strconv.FormatInt(lease.Milliseconds(), 10), strconv.Itoa(room), "0"}
	renewing := time.Since(p.renewed) >= renewEvery
	if renewing {
		args[3] = strconv.Itoa(len(p.running))
		for name := range p.running {
			args = append(args, name)
		}
	}
	keys := []string{o.Key, HeldKey(o.Key), o.Key + ":again"}
	words, err := store.Strings(o.Store.Run(context.WithoutCancel(ctx), stepScript, keys, append(args, p.unreleased...)))
	if err != nil {
		if !p.failing {
			o.Log.Warn("background work waits for Valkey", zap.Error(err))
		}
		p.failing = true
		return idlePause
	}
	p.failing, p.unreleased = false, p.unreleased[:0]
	if renewing {
		p.renewed = time.Now()
	}

	for _, name := range words[1:] {
		if !p.running[name] { // it is, if its lease lapsed during an outage
			p.running[name] = true
			go p.work(ctx, name)
		}
	}
	if words[0] == "" {
		return idlePause
	}
	return min(store.ParseMicros(words[0]).Sub(o.Now()), waitingPause)
}

func (p *Pool) work(ctx context.Context, name string) {
	next, err := fanout.Guarded(func() (time.Time, error) { return p.options.Work(ctx, name) })
	switch {
	case err == nil:
	case ctx.Err() != nil:
		next = p.options.Now() // for whoever takes over
	default:
		p.options.Log.Error("background work failed and will be repeated", zap.String("job", name), zap.Error(err))
		next = p.options.Now().Add(failurePause)
	}
	p.finished <- finish{name, next}
}
