package mcpadapter

import (
	"errors"
	"net/http"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
)

// admit checks the token and spends the request's cost. It answers a request whose token it refuses.
func (x exchange) admit(token string, request envelope) (*grant.Access, ratelimit.Verdict) {
	charges := request.cost().Charges(x.options.Config.Limits)
	if verdict, barred := x.barred(token); barred {
		x.refuseAddress(request, verdict)
		return nil, verdict
	}
	access, verdict, err := x.options.Grants.Admit(x.r.Context(), token, x.options.Endpoint, charges)
	if errors.Is(err, grant.ErrUnknownToken) {
		x.options.FalseTokens.Count(x.r)
	}
	switch {
	case errors.Is(err, grant.ErrInvalidToken), errors.Is(err, grant.ErrInsufficientScope):
		x.challenge(request, err)
		return nil, verdict
	case err != nil:
		// A 401 here would make the client throw a good token away.
		if x.r.Context().Err() == nil {
			x.options.Log.Error("a token could not be checked", zap.Error(err))
		}
		x.refuse(request, httpError(http.StatusServiceUnavailable, "The gateway cannot check tokens just now. Nothing ran. Try again in a moment."))
		return nil, verdict
	}
	return access, verdict
}

// barred reports whether a token must wait to be checked, because its address has sent too many false ones.
// A token that this replica has seen to be good never waits.
func (x exchange) barred(token string) (ratelimit.Verdict, bool) {
	verdict, barred := x.options.FalseTokens.Barred(x.r)
	return verdict, barred && !x.options.Grants.SeenGood(token)
}

func (x exchange) refuseAddress(request envelope, verdict ratelimit.Verdict) {
	metrics.Limited.WithLabelValues(verdict.Budget).Inc()
	verdict.SetHeaders(x.w.Header())
	x.refuse(request, httpError(http.StatusTooManyRequests,
		"Too many requests from this address had a false token. Nothing ran. Wait %d seconds, then try again.", verdict.RetryAfter()))
}

// makeRoom takes a place in flight for reading a large body, if the token stands, and otherwise gives nil.
// It spends nothing, and leaves the answer to a bad token to admit.
func (x exchange) makeRoom(token string) (leave func()) {
	if _, barred := x.barred(token); barred {
		return nil
	}
	free := []ratelimit.Charge{{Budget: "messages", Limit: x.options.Config.Limits.Messages}}
	access, _, err := x.options.Grants.Admit(x.r.Context(), token, x.options.Endpoint, free)
	if err != nil {
		return nil
	}
	gate, principal := x.options.Runner.Gate, x.caller(access).Principal()
	if !gate.Enter(principal) {
		return nil
	}
	return func() { gate.Leave(principal) }
}

func (x exchange) challenge(request envelope, cause error) {
	x.w.Header().Set("WWW-Authenticate", x.options.Challenge(x.options.Endpoint, cause))
	switch {
	case cause == nil:
		x.refuse(request, httpError(http.StatusUnauthorized, "Sign in, then send the access token as Authorization: Bearer."))
	case errors.Is(cause, grant.ErrInsufficientScope):
		x.refuse(request, httpError(http.StatusForbidden, "Sign in again: %v.", cause))
	default:
		x.refuse(request, httpError(http.StatusUnauthorized, "Refresh the token or sign in again: %v.", cause))
	}
}
