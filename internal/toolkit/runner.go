package toolkit

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
	"github.com/colineapp/coline-gateway/upstream"
)

// Runner runs tools for every interface.
type Runner struct {
	Store *store.Store
	Keys  *secret.Keyring
	Log   *zap.Logger
	// Audit gets a line for each call.
	Audit audit.Logger
	// Hooks surround the requests that any tool makes to Coline.
	Hooks  []upstream.Hook
	Served Served
	// Gate bounds the calls in flight.
	Gate *inflight.Gate
}

// Call is what a tool's function has to work with.
type Call struct {
	Caller
	// Store is for the few tools that must agree with other replicas.
	Store *store.Store
	// Keys seal any content that they keep there.
	Keys   *secret.Keyring
	Served Served
	// ApprovalID is what the caller gave as approvalId, if the tool takes one.
	ApprovalID string
	// Guard is nil if none of the operator's rules holds for the caller.
	Guard Guard

	log *zap.Logger
	// reads counts those made at Coline.
	reads     atomic.Int32
	whenGiven deferred
	// The rest is for the audit log, and is the innermost tool's where one runs another.
	arguments jsontext.Value
	workspace string
	tool      *Tool
	outcome   audit.Outcome
	// rule is the one that refused the call, if any did.
	rule  string
	trail trail
}

// Run checks the caller's scope and the arguments, and runs the tool. The result is a JSON object that
// fits a client. The caller has already been admitted at the tool's [Cost].
func (r *Runner) Run(ctx context.Context, tool *Tool, caller Caller, arguments jsontext.Value) (jsontext.Value, *Failure) {
	call, began := &Call{Caller: caller, Store: r.Store, Keys: r.Keys, Served: r.Served, log: r.Log, tool: tool}, time.Now()
	defer func() { r.record(ctx, call, tool, time.Since(began)) }()
	if !r.Gate.Enter(caller.Principal()) {
		call.outcome = audit.Busy
		return nil, &Failure{Message: "Too many calls are waiting for Coline." + tryAgain, Unavailable: true}
	}
	defer r.Gate.Leave(caller.Principal())
	if call.Coline != nil {
		// Innermost, so that it counts the requests that other hooks make, and none that they refuse.
		call.Coline = call.Coline.With(upstream.Hook{Begin: call.count})
		if !tool.Hints.ReadOnly || r.Audit.Enabled() {
			call.Coline = call.Coline.With(upstream.Hook{Begin: call.follow})
		}
		for _, hook := range r.Hooks {
			call.Coline = call.Coline.With(hook)
		}
	}
	return call.Run(ctx, tool, arguments)
}

// Run is [Runner.Run] for a tool that runs another.
func (c *Call) Run(ctx context.Context, tool *Tool, arguments jsontext.Value) (jsontext.Value, *Failure) {
	c.tool, c.outcome = tool, audit.OK
	result, err := fanout.Guarded(func() (jsontext.Value, error) { return c.runToFit(ctx, tool, arguments) })
	if err == nil {
		return result, nil
	}
	failure := Explain(err)
	failure.Message = words.Shorten(failure.Message, maxMessage)
	c.outcome, c.rule = cmp.Or(failure.outcome, audit.Refused), failure.rule
	if failure.operatorsConcern {
		c.log.Error("tool call failed", zap.String("tool", tool.Name), zap.Error(cmp.Or(failure.cause, err)))
		failure.operatorsConcern = false // or a tool around this one would log it again
	}
	return nil, failure
}

func (c *Call) run(ctx context.Context, tool *Tool, arguments jsontext.Value) (any, error) {
	if !c.Scopes.Has(tool.Scope) {
		return nil, LacksScope(tool.Name, tool.Scope)
	}
	clean, err := tool.conform(arguments)
	if err != nil {
		return nil, Refuse("%s", err)
	}
	c.arguments = clean
	return tool.run(ctx, c, clean)
}
