package policy

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// Guard returns the subject's tool under the rules of whoever calls it. It finds an approval's id in
// [toolkit.Call].
func (p *Policy) Guard(s *Subject) *toolkit.Tool {
	return s.Tool.Wrap(func(next toolkit.Func) toolkit.Func {
		return func(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (any, error) {
			rules, err := p.For(ctx, call.Caller)
			switch {
			case err != nil:
				return nil, err
			case len(rules.sections)+len(p.byWorkspace) == 0 && !s.Risky:
				return next(ctx, call, arguments)
			}
			g := &guard{Subject: s, rules: rules, call: call, coline: call.Coline}
			return g.run(ctx, arguments, next)
		}
	})
}

// guard holds one call to its rules.
type guard struct {
	*Subject
	rules *Rules
	call  *toolkit.Call
	// coline is the caller's session without the guard's hook.
	coline *upstream.Session
	// approved is set once the person's approval of this call has been used.
	approved bool

	mu sync.Mutex
	// spent holds the limits that the call has been charged to, and what each answered.
	spent map[*rule]error
}

func (g *guard) run(ctx context.Context, arguments jsontext.Value, next toolkit.Func) (any, error) {
	workspace := g.Workspace
	if workspace == "" && g.rules.policy.byWorkspace != nil {
		named, _ := toolkit.ReadArguments(arguments) // each request is judged by its own workspace anyway
		workspace = named.Workspace
	}
	rules, err := g.rules.In(ctx, g.coline, workspace)
	if err != nil {
		return nil, err
	}
	d := rules.Decide(g.Subject)
	if d.Access == Hidden || d.Access == NeedsApproval && g.CannotAsk {
		return nil, g.rules.Refusal(g.Subject, d, workspace)
	}
	if g.app == "" { // an app's tool is one request, which says nothing of what the app does
		g.call.Guard = g
		g.call.Coline = g.coline.With(upstream.Hook{Allow: g.allow, Begin: g.charge})
	}
	if d.Access == NeedsApproval {
		return g.runIfApproved(ctx, d.limits, arguments, next)
	}
	return g.runWithinLimits(ctx, d.limits, arguments, next)
}

// Allowed implements [toolkit.Guard].
func (g *guard) Allowed(ctx context.Context, op upstream.Operation, workspace string) error {
	rules, err := g.rules.In(ctx, g.coline, workspace)
	if err != nil {
		return err
	}
	return g.check(rules.decidePart(g.Subject, op), op, workspace)
}

// Spend implements [toolkit.Guard].
func (g *guard) Spend(ctx context.Context, op upstream.Operation, workspace string) error {
	rules, err := g.rules.In(ctx, g.coline, workspace)
	if err == nil {
		_, err = g.spend(ctx, rules.restrict(g.Subject, []upstream.Operation{op}).limits, 1)
	}
	return err
}

func (g *guard) check(d Decision, op upstream.Operation, workspace string) error {
	if d.Access == Allowed || d.Access == NeedsApproval && g.approved {
		return nil
	}
	return g.rules.refuseRequest(d, op, workspace)
}

// isOwn reports whether a request is what the tool is for, and not a step on the way.
func (g *guard) isOwn(r upstream.Request) bool {
	return slices.Contains(g.Tool.Does, r.Route.Operation) || strings.HasPrefix(r.Route.Name, ImportedPrefix)
}

func (g *guard) allow(ctx context.Context, r upstream.Request) error {
	op, own := r.Route.Operation, g.isOwn(r)
	if !own && (op.Kind == upstream.KindAppTool || op.Area == upstream.AreaWorkspace && op.Kind != upstream.KindSearchHit) && !r.Route.Mutates {
		return nil // any tool may look up workspaces and members
	}
	rules, err := g.rules.In(ctx, g.coline, r.Workspace())
	if err != nil {
		return err
	}
	if own && g.Tool.Spans {
		if err := g.check(rules.decidePart(g.Subject, op), op, r.Workspace()); err != nil {
			return err
		}
	}
	// The request may be in another workspace than the arguments named.
	if err := g.check(rules.Decide(g.Subject), op, r.Workspace()); err != nil || own || op.Kind == upstream.KindSearchHit {
		return err
	}
	return g.check(g.decideStep(rules, op), op, r.Workspace())
}

// decideStep judges a request that a tool makes on the way to its own. A tool that may change a task may
// find its board and read it first, whatever the rules on the tools that list boards and read tasks. Only a
// rule against reading the whole area keeps the task from it.
func (g *guard) decideStep(rules *Rules, step upstream.Operation) Decision {
	d, serves := Decision{Access: Hidden}, false
	for _, own := range g.Tool.Does {
		if step.Serves(own) {
			if part := rules.decidePart(g.Subject, own); !serves || part.Access < d.Access {
				d, serves = part, true
			}
		}
	}
	switch {
	case !serves:
		return rules.decidePart(g.Subject, step)
	case !g.Tool.Spans:
		d = Decision{} // the tool as a whole has passed
	}
	for _, section := range rules.sections {
		for _, r := range section.restrictions {
			if r.area != "" && step.Kind.HoldsContent() && r.covers(step) {
				d.apply(r)
			}
		}
	}
	return d
}

// charge spends the limits that could not be known before the call ran: those on a part of a tool that
// spans areas, and those of a workspace that the arguments did not name.
func (g *guard) charge(ctx context.Context, _ *upstream.Session, r upstream.Request) (func(upstream.Outcome), error) {
	if !g.isOwn(r) && r.Route.Kind != upstream.KindSearchHit {
		return nil, nil
	}
	return nil, g.Spend(ctx, r.Route.Operation, r.Workspace())
}
