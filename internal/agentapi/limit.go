package agentapi

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/ratelimit"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	readBudget    = "reads"
	postBudget    = "posts"
	unknownBudget = "unknown_tokens"

	// valkeyPatience is the longest that a call waits for Valkey. After a failure, one call in each
	// valkeyRetry finds out whether it is back, and the others do not wait at all.
	valkeyPatience = time.Second
	valkeyRetry    = 2 * time.Second

	// knownSeconds is how long a token stays known after its last use: 30 days.
	knownSeconds = "2592000"
)

// The scripts take a token's two keys: its counts and then the mark that Coline has accepted it.
var (
	spendIfKnown = valkey.NewLuaScript(ratelimit.Lua + `
if redis.call('EXPIRE', KEYS[2], ` + knownSeconds + `) == 0 then return false end
return spend(KEYS[1], 1)`)
	spend    = valkey.NewLuaScript(ratelimit.Lua + `return spend(KEYS[1], 1)`)
	remember = valkey.NewLuaScript(`return redis.call('SET', KEYS[2], 1, 'EX', ` + knownSeconds + `)`)
	forget   = valkey.NewLuaScript(`return redis.call('DEL', KEYS[2])`)
)

// limiter counts an agent's calls under the digest of its one token. Asking Coline whose token it is
// would use up one of the agent's own reads. Coline's count, which is by agent, spans a new token.
type limiter struct {
	limits    config.AgentAPI
	store     *store.Store
	byAddress ratelimit.ByAddress
	log       *zap.Logger

	// firstCalls has, by digest, a channel that closes when an unknown token's call has ended.
	firstCalls sync.Map
	// retryAt is zero while Valkey answers, and otherwise in Unix nanoseconds.
	retryAt atomic.Int64
}

// attempt is one call on its way through the limits.
type attempt struct {
	*limiter
	request *http.Request
	keys    []string
	charges []ratelimit.Charge
	send    func() upstream.AgentReply
}

// run calls send, at most once, unless a limit refuses. The verdict is nil for a call that passed
// without being counted against an agent.
func (l *limiter) run(r *http.Request, token string, isRead bool, send func() upstream.AgentReply) *ratelimit.Verdict {
	a := attempt{limiter: l, request: r, send: send}
	if token == "" {
		refusal := a.chargeAddress()
		if refusal == nil {
			send()
		}
		return refusal
	}
	digest := secret.Digest(token)
	a.keys = []string{l.store.Key(digest, "agent_rate"), l.store.Key(digest, "agent_known")}
	a.charges = []ratelimit.Charge{{Budget: postBudget, Count: 1, Limit: l.limits.Posts}}
	if isRead {
		a.charges[0] = ratelimit.Charge{Budget: readBudget, Count: 1, Limit: l.limits.Reads}
	}

	if verdict, settled := a.asKnown(); settled {
		return verdict
	}
	// A new agent's first burst waits for one call to prove the token, or it would look like a flood.
	ended := make(chan struct{})
	first, underWay := l.firstCalls.LoadOrStore(digest, ended)
	if !underWay {
		defer close(ended)
		defer l.firstCalls.Delete(digest)
		return a.asUnknown()
	}
	select {
	case <-first.(chan struct{}):
	case <-r.Context().Done(): // send then fails at once
	}
	if verdict, settled := a.asKnown(); settled {
		return verdict
	}
	return a.asUnknown()
}

// asKnown settles the call unless Valkey says that Coline has not accepted its token before.
func (a attempt) asKnown() (verdict *ratelimit.Verdict, settled bool) {
	verdict, unknown := a.chargeAgent(spendIfKnown)
	if unknown {
		return nil, false
	}
	if passes(verdict) && a.send().Status == http.StatusUnauthorized {
		a.mark(forget)
	}
	return verdict, true
}

func (a attempt) asUnknown() *ratelimit.Verdict {
	if refusal := a.chargeAddress(); refusal != nil {
		return refusal
	}
	verdict, _ := a.chargeAgent(spend)
	if passes(verdict) && a.send().ProvesToken(a.request.Method) {
		a.mark(remember)
	}
	return verdict
}

func passes(verdict *ratelimit.Verdict) bool {
	return verdict == nil || verdict.Allowed
}

func (a attempt) chargeAgent(script *valkey.Lua) (verdict *ratelimit.Verdict, unknown bool) {
	a.ifValkeyAnswers(func(ctx context.Context) error {
		reply, err := a.store.Run(ctx, script, a.keys, ratelimit.AppendArgs(make([]string, 0, 3), a.charges))
		if unknown = errors.Is(err, store.ErrNotFound); err != nil {
			return err
		}
		read, err := ratelimit.ReadVerdict(reply, a.charges)
		if err == nil {
			verdict = &read
		}
		return err
	})
	return verdict, unknown
}

func (a attempt) chargeAddress() (refusal *ratelimit.Verdict) {
	a.ifValkeyAnswers(func(ctx context.Context) error {
		charge := ratelimit.Charge{Budget: unknownBudget, Count: 1, Limit: a.limits.UnknownTokens}
		verdict, err := a.byAddress.Spend(a.request.WithContext(ctx), charge)
		if err == nil && !verdict.Allowed {
			refusal = &verdict
		}
		return err
	})
	return refusal
}

func (a attempt) mark(script *valkey.Lua) {
	a.ifValkeyAnswers(func(ctx context.Context) error {
		_, err := a.store.Run(ctx, script, a.keys, nil)
		return err
	})
}

// ifValkeyAnswers runs a step, or skips it during an outage.
func (a attempt) ifValkeyAnswers(step func(context.Context) error) {
	retryAt := a.retryAt.Load()
	if retryAt != 0 {
		now := time.Now()
		if now.UnixNano() < retryAt || !a.retryAt.CompareAndSwap(retryAt, now.Add(valkeyRetry).UnixNano()) {
			return
		}
	}
	// A caller who hangs up must not be able to feign an outage.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(a.request.Context()), valkeyPatience)
	defer cancel()
	if err := step(ctx); err != nil && !errors.Is(err, store.ErrNotFound) {
		if a.retryAt.CompareAndSwap(0, time.Now().Add(valkeyRetry).UnixNano()) {
			a.log.Warn("Agent API calls pass uncounted until Valkey answers", zap.Error(err))
		}
	} else if retryAt != 0 {
		a.retryAt.Store(0)
		a.log.Info("Agent API calls are counted again")
	}
}
