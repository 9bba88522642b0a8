package policy

import (
	"bytes"
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

func (g guard) limited(next toolkit.Func) toolkit.Func {
	return func(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (any, error) {
		refund, err := g.spend(ctx, call, arguments)
		if err != nil {
			return nil, err
		}
		result, err := next(ctx, call, arguments)
		if _, held := result.(*Waiting); held {
			refund()
		}
		return result, err
	}
}

func limitKey(call *toolkit.Call) string {
	return call.Store.Key(secret.Digest(call.Coline.PersonID()+"\n"+call.ClientID), "tool_rate")
}

func (g guard) charges(arguments jsontext.Value) []ratelimit.Charge {
	count := 1
	if g.Batch {
		count = max(count, longestList(arguments))
	}
	charges := make([]ratelimit.Charge, len(g.limits))
	for i, l := range g.limits {
		charges[i] = ratelimit.Charge{Budget: l.tool, Count: count, Limit: l.perMinute}
	}
	return charges
}

// spend charges a call to its agent's limits for the tool. refund is for a call that Coline then holds for
// approval: to charge afterwards instead would leave no limit on what Coline runs without asking.
func (g guard) spend(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (refund func(), err error) {
	if g.limits == nil {
		return func() {}, nil
	}
	key, charges := limitKey(call), g.charges(arguments)
	switch verdict, err := ratelimit.Spend(ctx, call.Store, key, charges); {
	case err != nil:
		return nil, err
	case verdict.Allowed:
		return func() {
			_ = ratelimit.Refund(ctx, call.Store, key, charges, verdict) // or it lapses within the minute
		}, nil
	case verdict.Count > verdict.Limit:
		return nil, toolkit.Refuse("This batch has %d items, and the gateway's operator limits %s to %d a minute. Nothing ran. Send a smaller batch.",
			verdict.Count, verdict.Budget, verdict.Limit)
	default:
		return nil, toolkit.Refuse("The gateway's operator limits %s to %d a minute. Nothing ran. Wait %d seconds, then try again.",
			verdict.Budget, verdict.Limit, verdict.RetryAfter())
	}
}

// longestList looks through objects, but not into the items of a list.
func longestList(value jsontext.Value) (longest int) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return longest // the end: the arguments have passed their schema
		}
		if token.Kind() == '[' {
			items := 0
			for decoder.PeekKind() != ']' && decoder.SkipValue() == nil {
				items++
			}
			longest = max(longest, items)
		}
	}
}
