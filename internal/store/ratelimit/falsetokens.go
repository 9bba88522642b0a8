package ratelimit

import (
	"net/http"
	"sync/atomic"
	"time"

	"github.com/colineapp/coline-gateway/internal/store"
)

const falseTokenBudget = "false_tokens"

// FalseTokens limits the tokens that an address may have checked in vain. A good token costs it nothing, and
// an address that is past the limit is turned away from memory, without a round trip.
type FalseTokens struct {
	addresses ByAddress

	// anyUntil is a time by which every bar has ended, in Unix nanoseconds.
	anyUntil atomic.Int64
}

// NewFalseTokens allows an address as many false tokens as requests without one.
func NewFalseTokens(addresses ByAddress) *FalseTokens {
	return &FalseTokens{addresses: addresses}
}

func (f *FalseTokens) charge() Charge {
	return Charge{Budget: falseTokenBudget, Count: 1, Limit: f.addresses.Requests}
}

func (f *FalseTokens) barKey(r *http.Request) string {
	return "barred " + network(f.addresses.ClientAddress(r))
}

// Count charges a false token to the request's address.
func (f *FalseTokens) Count(r *http.Request) {
	verdict, err := f.addresses.Spend(r, f.charge())
	if err != nil || verdict.Remaining > 0 {
		return
	}
	key := f.barKey(r)
	f.addresses.Store.Local.Set(key, store.Micros(verdict.Reset), len(key), verdict.ResetIn)
	f.anyUntil.Store(time.Now().Add(time.Minute).UnixNano())
}

// Barred reports whether the request's address has used up its false tokens, and for how long.
func (f *FalseTokens) Barred(r *http.Request) (Verdict, bool) {
	now := time.Now()
	if now.UnixNano() >= f.anyUntil.Load() {
		return Verdict{}, false
	}
	stored, _ := f.addresses.Store.Local.Get(f.barKey(r))
	until := store.ParseMicros(stored)
	return Verdict{Charge: f.charge(), Reset: until, ResetIn: until.Sub(now)}, until.After(now)
}
