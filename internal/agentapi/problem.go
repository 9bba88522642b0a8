package agentapi

import (
	"fmt"
	"net/http"

	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/upstream"
)

// problem is an answer of the gateway's own, in the shape of Coline's errors.
type problem struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

var (
	badAuthorization = &problem{http.StatusUnauthorized, "UNAUTHORIZED", "Send one Authorization header: Bearer, a space, and the agent token."}
	bodyTooLarge     = &problem{http.StatusRequestEntityTooLarge, "BAD_REQUEST", "The body is over 1 MiB. Nothing was posted."}
	bodyTooSlow      = &problem{http.StatusRequestTimeout, "DEADLINE_EXCEEDED", "The body did not arrive in time. Nothing was posted."}
	bodyCutOff       = &problem{http.StatusBadRequest, "BAD_REQUEST", "The body was cut off. Nothing was posted."}
	busy             = &problem{http.StatusServiceUnavailable, "COLINE_UNAVAILABLE", "Too many calls are waiting for Coline. Nothing was changed, so it is safe to try again."}
	loop             = &problem{http.StatusLoopDetected, "COLINE_UNAVAILABLE", "The gateway's upstream setting leads back to the gateway. Its operator must name Coline's origin there."}
)

var bodyProblems = map[int]*problem{bodyTooLarge.status: bodyTooLarge, bodyTooSlow.status: bodyTooSlow, bodyCutOff.status: bodyCutOff}

func ambiguousPath(root string) *problem {
	return &problem{http.StatusBadRequest, "BAD_REQUEST", "Begin the path with exactly " + root + "/, and use no dot segments."}
}

func tooMany(verdict *ratelimit.Verdict) *problem {
	limit := fmt.Sprintf("An agent may make %d %s a minute.", verdict.Limit, verdict.Budget)
	if verdict.Budget == unknownBudget {
		limit = "Too many requests from this address had a missing or unknown token."
	}
	return &problem{http.StatusTooManyRequests, "RATE_LIMIT_EXCEEDED", fmt.Sprintf("%s Try again in %d s.", limit, verdict.RetryAfter())}
}

func unanswered(failure *upstream.Error) *problem {
	p := &problem{http.StatusBadGateway, "COLINE_UNAVAILABLE", fmt.Sprintf("The call to Coline failed: %s.", failure.Fault)}
	if failure.Fault == upstream.TimedOut {
		p = &problem{http.StatusGatewayTimeout, "DEADLINE_EXCEEDED", "Coline did not answer in time."}
	}
	if failure.MayHaveApplied {
		p.Code = "OUTCOME_UNKNOWN"
		p.Message += " The message may or may not have been posted. Read the conversation before posting it again."
	} else {
		p.Message += " Nothing was changed, so it is safe to try again."
	}
	return p
}

func (p *problem) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Coline-Error-Code", p.Code)
	_ = httpx.WriteJSON(w, p.status, struct { // two strings always encode
		Error *problem `json:"error"`
	}{p})
}
