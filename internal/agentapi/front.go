// Package agentapi fronts Coline's Agent API: it limits each outside agent, and otherwise passes
// its calls and their replies on unchanged.
package agentapi

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/httpx/buffers"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
	"github.com/colineapp/coline-gateway/upstream"
)

const maxBodySize = 1 << 20

// Options are the parts that a [Front] stands on. All are required.
type Options struct {
	// Config has been resolved.
	Config  config.Config
	Store   *store.Store
	Limiter ratelimit.ByAddress
	Coline  *upstream.Client
	// Posted is told of each message that an agent has posted.
	Posted func(context.Context, upstream.Change)
	Log    *zap.Logger
}

// Front serves the Agent API.
type Front struct {
	Options

	root root
	gate *inflight.Gate
	// firstCalls has, by digest, a channel that closes when an unknown token's call has ended.
	firstCalls sync.Map
	// retryAt is zero while Valkey answers, and otherwise in Unix nanoseconds.
	retryAt atomic.Int64
}

// New touches no network.
func New(o Options) *Front {
	return &Front{Options: o, root: newRoot(o.Config.APIPrefix), gate: inflight.NewGate(o.Config.Limits.InFlight)}
}

// Handler returns what answers at target, or nil if no server could take that for the Agent API.
// The handler ends with its request's context.
func (f *Front) Handler(target *url.URL, viaTrustedProxy bool) http.Handler {
	switch f.root.place(target) {
	case inside:
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if refused := f.serve(w, r, viaTrustedProxy); refused != nil {
				refused.ServeHTTP(w, r)
			}
		})
	case ambiguous:
		return ambiguousPath(f.root.path)
	default:
		return nil
	}
}

func (f *Front) serve(w http.ResponseWriter, r *http.Request, viaTrustedProxy bool) *problem {
	if hasLooped(r.Header) {
		f.Log.Error("an Agent API call came back to the gateway; set upstream to the origin behind it")
		return loop
	}
	token, sound := httpx.BearerToken(r.Header)
	if !sound { // Coline might find another token than the one counted here
		w.Header().Set("WWW-Authenticate", "Bearer")
		return badAuthorization
	}
	body := buffers.Get()
	defer buffers.Put(body)
	// The whole body comes first, so that Coline never sees part of a post.
	if err := httpx.ReadBody(w.Header(), r, maxBodySize, body); err != nil {
		return bodyProblems[httpx.BodyStatus(err)]
	}
	call := upstream.AgentCall{Method: r.Method, Target: r.URL, Header: requestHeader(r, token, viaTrustedProxy), Body: body.Bytes()}

	replyBody := buffers.Get()
	defer buffers.Put(replyBody)
	var reply upstream.AgentReply
	var failure *upstream.Error
	verdict, crowded := f.sendWithinLimits(r, token, call.IsRead(), func() upstream.AgentReply {
		reply, failure = f.Coline.PassAgentCall(r.Context(), call, replyBody)
		return reply
	})

	setReplyHeader(w.Header(), reply, verdict)
	switch {
	case verdict != nil && !verdict.Allowed:
		return tooMany(verdict)
	case crowded:
		httpx.SetRetrySoon(w.Header())
		return busy
	case failure != nil:
		if failure.Fault != upstream.Cancelled {
			f.Log.Warn("an Agent API call got no whole reply", zap.Error(failure))
		}
		return unanswered(failure)
	}
	if change, posts := call.Change(replyBody.Bytes()); posts && reply.Status/100 == 2 {
		f.Posted(context.WithoutCancel(r.Context()), change)
	}
	w.WriteHeader(reply.Status)
	_, _ = w.Write(replyBody.Bytes()) // an agent that has left cannot be told
	return nil
}
