package agentapi

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	readBudget    = "reads"
	postBudget    = "posts"
	unknownBudget = "unknown_tokens"

	// valkeyTimeout is the longest that a call waits for Valkey. After a failure, one call in each
	// valkeyRetry finds out whether it is back, and the others do not wait at all.
	valkeyTimeout = time.Second
	valkeyRetry   = 2 * time.Second

	// knownLife is how long a token stays known after its last use.
	knownLife = 30 * 24 * time.Hour
)

// spendIfKnown takes a token's counts and then the mark that Coline has accepted it. It renews the mark only
// once a minute, so that most calls wait for no disk.
var spendIfKnown = valkey.NewLuaScript(ratelimit.Lua + `
local life, left = ` + store.Seconds(knownLife) + `, redis.call('PTTL', KEYS[2])
if left == -2 then return false end
if left < (life - 60) * 1000 then redis.call('EXPIRE', KEYS[2], life) end
return spend(KEYS[1], 1)`)

// unproven stands at the gate for all calls that wait for their token's first. Anyone can make up
// tokens, so together they get only one agent's share.
var unproven = inflight.Principal{Person: "unproven"}

// attempt is one call on its way through the limits. An outside agent's calls are counted under the digest
// of its one token, since asking Coline whose token it is would use up one of the agent's own reads. Coline's
// count, which is by agent, spans a new token.
type attempt struct {
	*Front
	request           *http.Request
	token             string
	rateKey, knownKey string
	charges           []ratelimit.Charge
	send              func() upstream.AgentReply
	crowded           bool
}

// sendWithinLimits calls send, at most once, unless a limit refuses or the call is crowded out of the gate. The
// verdict is nil for a call that was not counted against an agent.
func (f *Front) sendWithinLimits(r *http.Request, token string, isRead bool, send func() upstream.AgentReply) (verdict *ratelimit.Verdict, crowded bool) {
	a := attempt{Front: f, request: r, token: token, send: send}
	if token != "" {
		verdict = a.withToken(isRead)
	} else if verdict = a.chargeAddress(); verdict == nil {
		a.forward()
	}
	return verdict, a.crowded
}

func (a *attempt) withToken(isRead bool) *ratelimit.Verdict {
	digest := secret.Digest(a.token)
	a.rateKey, a.knownKey = a.Store.Key(digest, "agent_rate"), a.Store.Key(digest, "agent_known")
	a.charges = []ratelimit.Charge{{Budget: postBudget, Count: 1, Limit: a.Config.AgentAPI.Posts}}
	if isRead {
		a.charges[0] = ratelimit.Charge{Budget: readBudget, Count: 1, Limit: a.Config.AgentAPI.Reads}
	}
	if verdict, settled := a.asKnown(); settled {
		return verdict
	}

	// A new agent's first burst waits for one call to prove the token, or it would look like a flood.
	ended := make(chan struct{})
	first, underWay := a.firstCalls.LoadOrStore(digest, ended)
	if !underWay {
		defer close(ended)
		defer a.firstCalls.Delete(digest)
		return a.asUnknown()
	}
	if !a.enter(unproven) {
		return nil
	}
	select {
	case <-first.(chan struct{}):
	case <-a.request.Context().Done(): // send then fails at once
	}
	a.gate.Leave(unproven)
	if verdict, settled := a.asKnown(); settled {
		return verdict
	}
	return a.asUnknown()
}

func (a *attempt) enter(principal inflight.Principal) bool {
	a.crowded = !a.gate.Enter(principal)
	return !a.crowded
}

// forward sends a call that is whole and within its limits. Only such a call takes its agent's place.
func (a *attempt) forward() upstream.AgentReply {
	principal := inflight.Principal{Client: a.token}
	if !a.enter(principal) {
		return upstream.AgentReply{}
	}
	defer a.gate.Leave(principal)
	return a.send()
}

// asKnown settles the call unless Valkey says that Coline has not accepted its token before.
func (a *attempt) asKnown() (verdict *ratelimit.Verdict, settled bool) {
	unknown := false
	verdict = a.charge(func(ctx context.Context) (ratelimit.Verdict, error) {
		reply, err := a.Store.Run(ctx, spendIfKnown, []string{a.rateKey, a.knownKey}, ratelimit.AppendArgs(make([]string, 0, 3), a.charges))
		if unknown = errors.Is(err, store.ErrNotFound); err != nil {
			return ratelimit.Verdict{}, err
		}
		return ratelimit.ReadVerdict(reply, a.charges)
	})
	if !unknown && passes(verdict) && a.forward().Status == http.StatusUnauthorized {
		a.ifValkeyAnswers(func(ctx context.Context) error {
			_, err := a.Store.Delete(ctx, a.knownKey)
			return err
		})
	}
	return verdict, !unknown
}

func (a *attempt) asUnknown() *ratelimit.Verdict {
	if refusal := a.chargeAddress(); refusal != nil {
		return refusal
	}
	verdict := a.charge(func(ctx context.Context) (ratelimit.Verdict, error) {
		return ratelimit.Spend(ctx, a.Store, a.rateKey, a.charges)
	})
	if passes(verdict) && a.forward().ProvesToken(a.request.Method) {
		a.ifValkeyAnswers(func(ctx context.Context) error { return a.Store.Set(ctx, a.knownKey, "1", knownLife) })
	}
	return verdict
}

func passes(verdict *ratelimit.Verdict) bool {
	return verdict == nil || verdict.Allowed
}

func (a *attempt) chargeAddress() (refusal *ratelimit.Verdict) {
	verdict := a.charge(func(ctx context.Context) (ratelimit.Verdict, error) {
		return a.Limiter.Spend(a.request.WithContext(ctx), ratelimit.Charge{Budget: unknownBudget, Count: 1, Limit: a.Config.AgentAPI.UnknownTokens})
	})
	if passes(verdict) {
		return nil
	}
	return verdict
}

// charge returns nil if Valkey gave no verdict.
func (a *attempt) charge(spend func(context.Context) (ratelimit.Verdict, error)) (verdict *ratelimit.Verdict) {
	a.ifValkeyAnswers(func(ctx context.Context) error {
		given, err := spend(ctx)
		if err == nil {
			verdict = &given
		}
		return err
	})
	return verdict
}

// ifValkeyAnswers runs a step, or skips it during an outage.
func (a *attempt) ifValkeyAnswers(step func(context.Context) error) {
	retryAt := a.retryAt.Load()
	if retryAt != 0 {
		now := time.Now()
		if now.UnixNano() < retryAt || !a.retryAt.CompareAndSwap(retryAt, now.Add(valkeyRetry).UnixNano()) {
			return
		}
	}
	// A caller who hangs up must not be able to feign an outage.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.request.Context()), valkeyTimeout)
	defer cancel()
	if err := step(ctx); err != nil && !errors.Is(err, store.ErrNotFound) {
		if a.retryAt.CompareAndSwap(0, time.Now().Add(valkeyRetry).UnixNano()) {
			a.Log.Warn("Agent API calls pass uncounted until Valkey answers", zap.Error(err))
		}
	} else if retryAt != 0 {
		a.retryAt.Store(0)
		a.Log.Info("Agent API calls are counted again")
	}
}
