package toolkit

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/schema"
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
}

// Run checks the caller's scope and the arguments, and runs the tool. The result is a pointer to the
// tool's output struct. The caller has already been admitted at the tool's [Cost].
func (r *Runner) Run(ctx context.Context, tool *Tool, caller Caller, arguments jsontext.Value) (any, *Failure) {
	result, err := r.run(ctx, tool, caller, arguments)
	if err == nil {
		return result, nil
	}
	failure := Explain(err)
	if failure.operatorsConcern {
		r.Log.Error("tool call failed", zap.String("tool", tool.Name), zap.Error(err))
	}
	return nil, failure
}

func (r *Runner) run(ctx context.Context, tool *Tool, caller Caller, arguments jsontext.Value) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if !caller.Scopes.Has(tool.Scope) {
		return nil, Refuse("%s needs the scope %s, which this connection lacks. Ask the person to connect again.", tool.Name, tool.Scope)
	}
	clean, err := schema.Conform(tool.Input, arguments)
	if err != nil {
		return nil, Refuse("%s", err)
	}
	return tool.run(ctx, &Call{Caller: caller, Store: r.Store}, clean)
}
