// Package cancel carries a client's cancellation to the call that it names, on whichever replica.
//
// Calls are known only to the replica that runs them, so that they cost Valkey nothing. A
// cancellation is broadcast; each replica adds its matching calls to a tally, waits for the others,
// and cancels only if the tally is one.
package cancel

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	keyTag = "cancel"
	// settleTime is how long the other replicas have to add to a tally.
	settleTime = 150 * time.Millisecond
	// resubscribeDelay paces attempts while Valkey is down.
	resubscribeDelay = time.Second
)

var tallyScript = valkey.NewLuaScript(`
local total = redis.call('INCRBY', KEYS[1], ARGV[1])
redis.call('PEXPIRE', KEYS[1], 5000)
return total`)

// Key names a call. Request ids repeat between clients, so the grant is part of it.
type Key struct {
	Grant   string `json:"grant"`
	Request string `json:"request"`
}

type broadcast struct {
	Key
	Nonce  string `json:"nonce"`
	Sender string `json:"sender"`
}

type call struct {
	cancel context.CancelFunc
}

// Registry holds one replica's calls in flight.
type Registry struct {
	store *store.Store
	log   *zap.Logger
	id    string

	mu    sync.Mutex
	calls map[Key][]*call
}

// NewRegistry returns a registry that hears other replicas while [Registry.Listen] runs.
func NewRegistry(valkey *store.Store, log *zap.Logger) *Registry {
	return &Registry{store: valkey, log: log, id: rand.Text(), calls: map[Key][]*call{}}
}

// Track returns a context that a cancellation of key ends. Call done when the call is over.
func (r *Registry) Track(ctx context.Context, key Key) (tracked context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	running := &call{cancel}
	r.mu.Lock()
	r.calls[key] = append(r.calls[key], running)
	r.mu.Unlock()
	return ctx, func() {
		r.mu.Lock()
		if others := slices.DeleteFunc(r.calls[key], func(c *call) bool { return c == running }); len(others) > 0 {
			r.calls[key] = others
		} else {
			delete(r.calls, key)
		}
		r.mu.Unlock()
		cancel()
	}
}

// Cancel ends the call with this key, unless several have it.
func (r *Registry) Cancel(ctx context.Context, key Key) {
	ctx = context.WithoutCancel(ctx) // a client may hang up as soon as it has spoken
	request := broadcast{Key: key, Nonce: rand.Text(), Sender: r.id}
	payload, err := json.Marshal(request)
	if err == nil {
		_, err = r.store.Do(ctx, func(b valkey.Builder) valkey.Completed {
			return b.Publish().Channel(r.channel()).Message(string(payload)).Build()
		})
	}
	if err != nil {
		r.log.Warn("a cancellation did not reach the other replicas", zap.Error(err))
	}
	if matching := r.matching(key); len(matching) > 0 {
		r.settle(ctx, request.Nonce, matching)
	}
}

func (r *Registry) channel() string {
	return r.store.Key(keyTag, "requests")
}

func (r *Registry) matching(key Key) []*call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.calls[key])
}

func (r *Registry) settle(ctx context.Context, nonce string, matching []*call) {
	_, err := r.addToTally(ctx, nonce, len(matching))
	if err != nil {
		return // the protocol lets a server ignore a cancellation
	}
	time.Sleep(settleTime)
	if total, err := r.addToTally(ctx, nonce, 0); err == nil && total == 1 {
		matching[0].cancel()
	}
}

func (r *Registry) addToTally(ctx context.Context, nonce string, count int) (total int64, err error) {
	return store.Int(r.store.Run(ctx, tallyScript, []string{r.store.Key(keyTag, nonce)}, []string{strconv.Itoa(count)}))
}

// Listen acts on other replicas' cancellations until ctx ends.
func (r *Registry) Listen(ctx context.Context) {
	var settling sync.WaitGroup
	defer settling.Wait()
	hear := func(payload string) {
		var request broadcast
		if json.Unmarshal([]byte(payload), &request) != nil || request.Sender == r.id {
			return
		}
		if matching := r.matching(request.Key); len(matching) > 0 {
			settling.Go(func() {
				if err := fanout.Catch(func() { r.settle(ctx, request.Nonce, matching) }); err != nil {
					r.log.Error("a cancellation was not carried out", zap.Error(err))
				}
			})
		}
	}
	for ctx.Err() == nil {
		// Calls report Valkey's outages; there is nothing to add here.
		_ = r.store.Subscribe(ctx, r.channel(), hear)
		select {
		case <-ctx.Done():
		case <-time.After(resubscribeDelay):
		}
	}
}
