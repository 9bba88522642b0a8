package ratelimit

import (
	"context"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/store"
)

var spendScript = valkey.NewLuaScript(store.LuaEvenIfFull + Lua + `return spend(KEYS[1], 1)`)

// Spend makes all of the charges against the window at key, or none.
func Spend(ctx context.Context, s *store.Store, key string, charges []Charge) (Verdict, error) {
	reply, err := s.Run(ctx, spendScript, []string{key}, AppendArgs(nil, charges))
	if err != nil {
		return Verdict{}, err
	}
	return ReadVerdict(reply, charges)
}

// Refund takes back charges that were made at key with this verdict and makes others in their place, all or
// none. It reports whether it did. A window that is about to end is left alone, since the next owes nothing.
func Refund(ctx context.Context, s *store.Store, key string, spent Verdict, charges []Charge, instead ...Charge) (Verdict, bool) {
	if time.Until(spent.Reset) < time.Second {
		return spent, false
	}
	charges = slices.Clone(charges)
	for i := range charges {
		charges[i].Count *= -1
	}
	verdict, _ := Spend(context.WithoutCancel(ctx), s, key, append(charges, instead...)) // or they lapse within the minute
	return verdict, verdict.Allowed
}

// One subscriber commonly holds a whole /64, so its addresses count as one.
const ipv6NetworkBits = 64

// ByAddress limits requests that carry no token.
type ByAddress struct {
	Store *store.Store
	// ClientAddress gives the caller's address, looking through trusted proxies only.
	ClientAddress func(*http.Request) netip.Addr
	// Requests is how many an address may make in a window, over all endpoints.
	Requests int
}

// Spend makes all of the charges against the request's address, or none.
func (l ByAddress) Spend(r *http.Request, charges ...Charge) (Verdict, error) {
	return Spend(r.Context(), l.Store, l.Store.Key(network(l.ClientAddress(r)), "rate"), charges)
}

// Request is the charge for one request.
func (l ByAddress) Request() Charge {
	return Charge{Budget: "requests", Count: 1, Limit: l.Requests}
}

// SpendIfPossible charges a request that can be served without Valkey. It is false if Valkey gave no
// verdict within timeout.
func (l ByAddress) SpendIfPossible(r *http.Request, timeout time.Duration) (Verdict, bool) {
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	verdict, err := l.Spend(r.WithContext(ctx), l.Request())
	return verdict, err == nil
}

func network(address netip.Addr) string {
	address = address.Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, ipv6NetworkBits).Masked().String()
	}
	return address.String()
}
