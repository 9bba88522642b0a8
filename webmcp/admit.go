package webmcp

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// visitorTimeout is how long a visitor waits for Valkey, which public tools can do without.
const visitorTimeout = 250 * time.Millisecond

// admit finds whose the cookies are, nil if nobody's, and spends the cost from their budget. Unless
// the answer that was kept suffices, it asks Coline afresh.
func (x *exchange) admit(cost toolkit.Cost, suffices func(*person) bool) (*person, *refusal) {
	cookies := strings.Join(x.r.Header["Cookie"], "; ")
	if cookies == "" {
		return nil, nil
	}
	x.signIn = x.options.Coline.Browser(cookies, x.options.Config.SiteURL)
	digest := secret.Digest(cookies)

	known, _ := x.people.byCookies.Get(digest)
	if known == nil {
		if refused := x.admitVisitor(); refused != nil {
			return nil, refused
		}
	} else if refused := x.spend(known, cost); refused != nil || suffices(known) {
		return known, refused
	}
	current, err := x.people.ask(x.r.Context(), x.signIn.As(""), digest)
	switch {
	case err != nil:
		return nil, x.unavailable("Coline could not say who is signed in", err)
	case current != nil && (known == nil || known.id != current.id):
		return current, x.spend(current, cost)
	}
	return current, nil
}

// makeRoom takes a place in flight for reading a large body, which only a person who is signed in may send.
func (x *exchange) makeRoom() (leave func(), refused *refusal) {
	who, refused := x.admit(toolkit.Cost{Messages: 1}, func(*person) bool { return true })
	if refused != nil || who == nil {
		return nil, cmp.Or(refused, signedOut())
	}
	gate, principal := x.options.Runner.Gate, x.callerAs(who).Principal()
	if !gate.Enter(principal) {
		return nil, refuse(http.StatusServiceUnavailable, "Too many requests are in flight. Nothing ran. Try again in a moment.")
	}
	return func() { gate.Leave(principal) }, nil
}

// admitVisitor charges someone who may be signed out to their address.
func (x *exchange) admitVisitor() *refusal {
	if verdict, counted := x.options.Limiter.SpendIfPossible(x.r, visitorTimeout); counted {
		return x.enforce(verdict)
	}
	return nil
}

// spend charges the budget that all of a person's browsers share.
func (x *exchange) spend(p *person, cost toolkit.Cost) *refusal {
	valkey, limits := x.options.Store, &x.options.Config.Limits
	key := valkey.Key(secret.Digest(p.id), "browser_rate")
	verdict, err := ratelimit.Spend(x.r.Context(), valkey, key, cost.Charges(*limits))
	if err != nil {
		return x.unavailable("The gateway's storage is unavailable", err)
	}
	if x.quota = nil; verdict.Allowed {
		x.quota = toolkit.NewQuota(valkey, key, limits, cost, verdict)
	}
	return x.enforce(verdict)
}

func (x *exchange) enforce(verdict ratelimit.Verdict) *refusal {
	verdict.SetHeaders(x.header)
	if verdict.Allowed {
		return nil
	}
	return refuse(http.StatusTooManyRequests, "The limit of %d %s a minute is used up. Nothing ran. Wait %d seconds, then try again.",
		verdict.Limit, verdict.Budget, verdict.RetryAfter())
}

func (x *exchange) unavailable(cause string, err error) *refusal {
	if x.r.Context().Err() == nil {
		x.options.Log.Error("a browser's request could not be admitted", zap.Error(err))
	}
	return refuse(http.StatusServiceUnavailable, "%s just now. Nothing ran. Try again in a moment.", cause)
}
