package mcpadapter

import (
	"bytes"
	"context"
	"net/http"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
)

type limitDetail struct {
	Budget     string `json:"budget"`
	Limit      int    `json:"limit"`
	RetryAfter int    `json:"retryAfter"`
}

func overLimit(verdict ratelimit.Verdict) *rpcError {
	refusal := httpError(http.StatusTooManyRequests, "This client may make %d %s a minute for this person. Nothing ran. Wait %d seconds, then try again.",
		verdict.Limit, verdict.Budget, verdict.RetryAfter())
	if verdict.Count > verdict.Limit {
		refusal = httpError(http.StatusTooManyRequests, "This request needs %d %s, and this client may make %d a minute for this person. Nothing ran. Send smaller batches.",
			verdict.Count, verdict.Budget, verdict.Limit)
	}
	refusal.Data = limitDetail{Budget: verdict.Budget, Limit: verdict.Limit, RetryAfter: verdict.RetryAfter()}
	return refusal
}

// refuseCalls makes each tools/call of a request that is past a limit answer with a tool error, because
// some clients end their session at a 429. It is false if the request has none.
func (x exchange) refuseCalls(access *grant.Access, verdict ratelimit.Verdict, request envelope) (found bool) {
	refusal := overLimit(verdict)
	for _, m := range request.messages {
		switch {
		case m.tool != nil:
			found = true
			x.options.Runner.RecordRefusal(x.r.Context(), x.caller(access), m.tool, m.params.Arguments, audit.RateLimited, verdict.Budget)
			m.serve = func(_ context.Context, _ *grant.Access, _ *message, out *bytes.Buffer) *rpcError {
				writeToolError(out, refusal.Message)
				return nil
			}
		case m.needsReply():
			m.refusal = refusal
		}
	}
	return found
}
