package toolkit

import (
	"cmp"
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
	"github.com/colineapp/coline-gateway/upstream"
)

// Runner runs tools for every interface.
type Runner struct {
	Store *store.Store
	Log   *zap.Logger
	// Audit gets a line for each call.
	Audit audit.Logger
	// Hooks surround the requests that any tool makes to Coline.
	Hooks []upstream.Hook
	// Gate bounds the calls in flight.
	Gate *inflight.Gate
}

// Call is what a tool's function has to work with.
type Call struct {
	Caller
	// Store is for the few tools that must agree with other replicas.
	Store *store.Store
	// ApprovalID is what the caller gave as approvalId, if the tool takes one.
	ApprovalID string
	// Rules is for a tool that [Spec.StandsIn].
	Rules Rules

	log *zap.Logger
	// The rest is for the audit log, and is the innermost tool's where one runs another.
	arguments jsontext.Value
	workspace string
	tool      *Tool
	outcome   Outcome
}

// Rules are the operator's, for the readers whose work a tool is about to do.
type Rules interface {
	// Check refuses if the reader is hidden, or needs an approval that this call does not have.
	Check(reader *Tool) error
	// Spend counts the call against the reader's limit.
	Spend(ctx context.Context, call *Call, reader *Tool) error
}

// Run checks the caller's scope and the arguments, and runs the tool. The result encodes as a JSON
// object. The caller has already been admitted at the tool's [Cost].
func (r *Runner) Run(ctx context.Context, tool *Tool, caller Caller, arguments jsontext.Value) (any, *Failure) {
	call, began := &Call{Caller: caller, Store: r.Store, log: r.Log, tool: tool}, time.Now()
	defer func() { r.record(ctx, call, tool, time.Since(began)) }()
	if !r.Gate.Enter(caller.Agent()) {
		call.outcome = Busy
		return nil, &Failure{Message: "Too many calls are waiting for Coline." + tryAgain, Unavailable: true}
	}
	defer r.Gate.Leave(caller.Agent())
	if call.Coline != nil {
		for _, hook := range r.Hooks {
			call.Coline = call.Coline.With(hook)
		}
	}
	return call.Run(ctx, tool, arguments)
}

// Run is [Runner.Run] for a tool that runs another.
func (c *Call) Run(ctx context.Context, tool *Tool, arguments jsontext.Value) (any, *Failure) {
	c.tool, c.outcome = tool, Succeeded
	result, err := fanout.Guarded(func() (any, error) { return c.run(ctx, tool, arguments) })
	if err == nil {
		if special, ok := result.(HasOutcome); ok {
			c.outcome = special.Outcome()
		}
		return result, nil
	}
	failure := Explain(err)
	c.outcome = cmp.Or(failure.outcome, Refused)
	if failure.operatorsConcern {
		c.log.Error("tool call failed", zap.String("tool", tool.Name), zap.Error(cmp.Or(failure.cause, err)))
		failure.operatorsConcern = false // or a tool around this one would log it again
	}
	return nil, failure
}

func (c *Call) run(ctx context.Context, tool *Tool, arguments jsontext.Value) (any, error) {
	if !c.Scopes.Has(tool.Scope) {
		return nil, Refuse("%s needs the scope %s, which this connection lacks. Ask the person to connect again.", tool.Name, tool.Scope)
	}
	clean, err := tool.conform(arguments)
	if err != nil {
		return nil, Refuse("%s", err)
	}
	c.arguments = clean
	return tool.run(ctx, c, clean)
}
