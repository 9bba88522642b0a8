package mcpadapter

import (
	"errors"
	"net/http"
	"strings"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
)

func bearerToken(header http.Header) string {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// admit checks the token and spends the request's cost. It answers a request whose token it refuses.
func (x exchange) admit(token string, request envelope) (*grant.Access, ratelimit.Verdict) {
	charges := request.cost().Charges(x.options.Config.Limits)
	access, verdict, err := x.options.Grants.Admit(x.r.Context(), token, x.options.Endpoint, charges)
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

// makeRoom takes a place in flight for reading a large body, if the token stands. It spends nothing,
// and leaves the answer to a bad token to admit.
func (x exchange) makeRoom(token string) (leave func(), ok bool) {
	free := []ratelimit.Charge{{Budget: "messages", Limit: x.options.Config.Limits.Messages}}
	access, _, err := x.options.Grants.Admit(x.r.Context(), token, x.options.Endpoint, free)
	if err != nil {
		return nil, false
	}
	gate, principal := x.options.Runner.Gate, x.caller(access).Principal()
	return func() { gate.Leave(principal) }, gate.Enter(principal)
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
