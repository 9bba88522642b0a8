package toolkit

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/store"
)

// Runner runs tools for every interface.
type Runner struct {
	Store *store.Store
	Log   *zap.Logger
}

// Call is what a tool's function has to work with.
type Call struct {
	Caller
	// Store is for the few tools that must agree with other replicas.
	Store *store.Store
	// ApprovalID is what the caller gave as approvalId, if the tool takes one.
	ApprovalID string

	log *zap.Logger
}

// Run checks the caller's scope and the arguments, and runs the tool. The result encodes as a JSON
// object. The caller has already been admitted at the tool's [Cost].
func (r *Runner) Run(ctx context.Context, tool *Tool, caller Caller, arguments jsontext.Value) (any, *Failure) {
	return (&Call{Caller: caller, Store: r.Store, log: r.Log}).Run(ctx, tool, arguments)
}

// Run is [Runner.Run] for a tool that runs another.
func (c *Call) Run(ctx context.Context, tool *Tool, arguments jsontext.Value) (any, *Failure) {
	result, err := c.run(ctx, tool, arguments)
	if err == nil {
		return result, nil
	}
	failure := Explain(err)
	if failure.operatorsConcern {
		c.log.Error("tool call failed", zap.String("tool", tool.Name), zap.Error(err))
		failure.operatorsConcern = false // or a tool around this one would log it again
	}
	return nil, failure
}

func (c *Call) run(ctx context.Context, tool *Tool, arguments jsontext.Value) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if !c.Scopes.Has(tool.Scope) {
		return nil, Refuse("%s needs the scope %s, which this connection lacks. Ask the person to connect again.", tool.Name, tool.Scope)
	}
	clean, err := tool.conform(arguments)
	if err != nil {
		return nil, Refuse("%s", err)
	}
	return tool.run(ctx, c, clean)
}
