package toolkit

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
)

// RecordRefusal writes the audit line of a call that an interface refused before it could run.
func (r *Runner) RecordRefusal(ctx context.Context, caller Caller, tool string, arguments jsontext.Value, outcome audit.Outcome) {
	if r.Audit.Enabled() {
		call := Call{arguments: arguments}
		r.Audit.Write(ctx, audit.Entry{
			Event: audit.ToolCall, Person: caller.Principal().Person, ClientID: caller.ClientID, Tool: tool,
			Workspace: call.namedWorkspace(), Outcome: outcome,
		})
	}
}
