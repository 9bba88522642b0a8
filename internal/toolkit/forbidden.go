package toolkit

import (
	"context"
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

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

// forbiddenError is a refusal by the operator's rules.
type forbiddenError struct {
	*Failure
	// rule is for the audit log, and because for a note.
	rule, because string
}

func (e *forbiddenError) Unwrap() error {
	return e.Failure
}

// Forbid refuses by one of the operator's rules. because ends a sentence on what a result leaves out.
func Forbid(failure Failure, rule, because string) error {
	failure.outcome = Hidden
	return &forbiddenError{&failure, rule, because}
}

// Throttle is [Forbid] for a limit.
func Throttle(message, rule, because string) error {
	return &forbiddenError{&Failure{Message: message, outcome: RateLimited}, rule, because}
}

// Forbidden reports whether err is a refusal by the operator's rules. Nothing was sent to Coline. A tool
// that spans areas or workspaces then goes on without that part, and says so with [Note.LeftOut].
func Forbidden(err error) bool {
	_, ok := errors.AsType[*forbiddenError](err)
	return ok
}

// LeftOut says, once, that a part of the result, such as "Tasks", is missing because err is [Forbidden].
func (n *Note) LeftOut(part string, err error) {
	if refusal, ok := errors.AsType[*forbiddenError](err); ok {
		n.AddOnce(part + " are left out, because " + refusal.because + ".")
	}
}

// AddOnce appends a sentence, unless the note has it already.
func (n *Note) AddOnce(sentence string) {
	if !strings.Contains(string(*n), sentence) {
		n.Add("%s", sentence)
	}
}

// RefuseToRun ends a call that was to run another tool, so that the audit log names that one.
func (c *Call) RefuseToRun(tool *Tool, workspace string, arguments jsontext.Value, refusal error) error {
	c.tool, c.workspace, c.arguments = tool, workspace, arguments
	return Reword(refusal, "name: ", "")
}
