package toolkit

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/upstream"
)

// Guard holds one call to the operator's rules. It has already put a hook on the call's session.
type Guard interface {
	// Allowed is [Call.Allowed].
	Allowed(ctx context.Context, op upstream.Operation, workspace string) error
	// Spend counts the call, once, against the operator's limits on an operation.
	Spend(ctx context.Context, op upstream.Operation, workspace string) error
}

// Allowed asks whether the operator's rules let this call do something in a workspace. Without one, no
// workspace's own rules are looked at. Each request is judged anyway: this is for what a tool gets by a
// route that does something else, such as a search hit.
func (c *Call) Allowed(ctx context.Context, op upstream.Operation, workspace string) error {
	if c.Guard == nil {
		return nil
	}
	return c.Guard.Allowed(ctx, op, workspace)
}

// Admit is [Call.Allowed] for what the call is about to do, and also counts it against the operator's limits.
func (c *Call) Admit(ctx context.Context, op upstream.Operation, workspace string) error {
	if err := c.Allowed(ctx, op, workspace); err != nil || c.Guard == nil {
		return err
	}
	return c.Guard.Spend(ctx, op, workspace)
}

// Forbid refuses by one of the operator's rules. because ends a sentence on what a result leaves out.
func Forbid(failure Failure, rule, because string) error {
	failure.outcome, failure.forbidden, failure.rule, failure.because = audit.Hidden, true, rule, because
	return &failure
}

// Throttle is [Forbid] for a limit.
func Throttle(message, rule, because string) error {
	return &Failure{Message: message, outcome: audit.RateLimited, forbidden: true, rule: rule, because: because}
}

// Forbidden reports whether err is a refusal by the operator's rules. Nothing was sent to Coline. A tool
// that spans areas or workspaces then goes on without that part, and says so with [Note.LeftOut].
func Forbidden(err error) bool {
	failure, ok := errors.AsType[*Failure](err)
	return ok && failure.forbidden
}

// RefuseToRun ends a call that was to run another tool, so that the audit log names that one.
func (c *Call) RefuseToRun(tool *Tool, workspace string, arguments jsontext.Value, refusal error) error {
	c.tool, c.workspace, c.arguments = tool, workspace, arguments
	return Reword(refusal, "name: ", "")
}
