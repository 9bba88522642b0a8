package ratelimit

import (
	"net/http"
	"net/netip"

	"github.com/colineapp/coline-gateway/internal/store"
)

// One subscriber commonly holds a whole /64, so its addresses count as one.
const ipv6NetworkBits = 64

// ByAddress limits requests that carry no token.
type ByAddress struct {
	Store *store.Store
	// ClientAddress gives the caller's address, looking through trusted proxies only.
	ClientAddress func(*http.Request) netip.Addr
}

// Spend makes all of the charges against the request's address, or none.
func (l ByAddress) Spend(r *http.Request, charges ...Charge) (Verdict, error) {
	return Spend(r.Context(), l.Store, l.Store.Key(network(l.ClientAddress(r)), "rate"), charges)
}

func network(address netip.Addr) string {
	address = address.Unmap()
	if address.Is6() {
		return netip.PrefixFrom(address, ipv6NetworkBits).Masked().String()
	}
	return address.String()
}
