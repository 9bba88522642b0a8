package ratelimit

import (
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const falseTokenBudget = "false_tokens"

// FalseTokens limits the tokens that an address may have checked in vain. A good token costs it nothing, and
// an address that is past the limit is turned away from memory, without a round trip.
type FalseTokens struct {
	addresses ByAddress

	// anyUntil is when the last bar ends, in Unix nanoseconds.
	anyUntil atomic.Int64
	mu       sync.Mutex
	until    map[string]time.Time
	swept    time.Time
}

// NewFalseTokens allows an address as many false tokens as requests without one.
func NewFalseTokens(addresses ByAddress) *FalseTokens {
	return &FalseTokens{addresses: addresses, until: map[string]time.Time{}}
}

func (f *FalseTokens) charge() Charge {
	return Charge{Budget: falseTokenBudget, Count: 1, Limit: f.addresses.Requests}
}

// Count charges a false token to the request's address.
func (f *FalseTokens) Count(r *http.Request) {
	verdict, err := f.addresses.Spend(r, f.charge())
	if err != nil || verdict.Remaining > 0 {
		return
	}
	now := time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if now.Sub(f.swept) > time.Minute {
		maps.DeleteFunc(f.until, func(_ string, end time.Time) bool { return end.Before(now) })
		f.swept = now
	}
	f.until[network(f.addresses.ClientAddress(r))] = verdict.Reset
	f.anyUntil.Store(max(f.anyUntil.Load(), verdict.Reset.UnixNano()))
}

// Barred reports whether the request's address has used up its false tokens, and for how long.
func (f *FalseTokens) Barred(r *http.Request) (Verdict, bool) {
	now := time.Now()
	if now.UnixNano() >= f.anyUntil.Load() {
		return Verdict{}, false
	}
	address := network(f.addresses.ClientAddress(r))
	f.mu.Lock()
	until := f.until[address]
	f.mu.Unlock()
	return Verdict{Charge: f.charge(), Reset: until, ResetIn: until.Sub(now)}, until.After(now)
}
