package policy

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

func (g *guard) runWithinLimits(ctx context.Context, limits []*rule, arguments jsontext.Value, next toolkit.Func) (any, error) {
	refund, err := g.spend(ctx, limits, g.count(limits, arguments))
	if err != nil {
		return nil, err
	}
	result, err := next(ctx, g.call, arguments)
	if _, held := result.(*Waiting); held || g.call.StoppedByLimit(err) {
		refund()
	}
	return result, err
}

// count is how many times a call counts against its limits: once for each item that it changes.
func (g *guard) count(limits []*rule, arguments jsontext.Value) int {
	switch {
	case limits == nil:
		return 1
	case g.Batch:
		return max(1, longestList(arguments))
	}
	return max(1, len(g.Tool.ItemsNamed(arguments)))
}

// spend charges the call to those of the limits that it has not been charged to. refund is for a call that
// then waits for Coline's approval or for another limit: to charge afterwards instead would leave no limit
// on what Coline runs without asking.
func (g *guard) spend(ctx context.Context, limits []*rule, count int) (refund func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var due []*rule
	var charges []ratelimit.Charge
	for _, r := range limits {
		if refusal, charged := g.spent[r]; refusal != nil {
			return nil, refusal
		} else if !charged {
			budget := strings.TrimSpace(r.written + " " + r.section.id())
			due, charges = append(due, r), append(charges, ratelimit.Charge{Budget: budget, Count: count, Limit: r.perMinute})
		}
	}
	if due == nil {
		return func() {}, nil
	}
	valkey := g.call.Store
	key := valkey.Key(g.call.Principal().ID(), "tool_rate")
	verdict, err := ratelimit.Spend(ctx, valkey, key, charges)
	if err != nil {
		return nil, err
	}
	if g.spent == nil {
		g.spent = map[*rule]error{}
	}
	if !verdict.Allowed {
		over := due[slices.IndexFunc(charges, func(c ratelimit.Charge) bool { return c.Budget == verdict.Budget })]
		g.spent[over] = overLimit(over, verdict)
		return nil, g.spent[over]
	}
	for _, r := range due {
		g.spent[r] = nil
	}
	return func() { ratelimit.Refund(ctx, valkey, key, verdict, charges) }, nil
}

// id keeps apart the counts of sections that limit the same thing, without storing whom they name.
func (s *section) id() string {
	if s.label == "" {
		return ""
	}
	return secret.ID(s.label)
}

func overLimit(r *rule, verdict ratelimit.Verdict) error {
	limited := fmt.Sprintf("the gateway's operator limits %s to %d a minute", r.written, r.perMinute)
	message := fmt.Sprintf("T%s. Nothing ran. Wait %d seconds, then try again.", limited[1:], verdict.RetryAfter())
	if verdict.Count > verdict.Limit {
		message = fmt.Sprintf("This batch has %d items, and %s. Nothing ran. Send a smaller batch.", verdict.Count, limited)
	}
	return toolkit.Throttle(message, r.String(), limited)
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
