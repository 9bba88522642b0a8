package toolkit

import (
	"context"
	"time"

	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
	"github.com/colineapp/coline-gateway/internal/text/words"
)

const (
	// foreignLabel stands for every imported or app tool, whose names the gateway does not choose.
	foreignLabel       = "other"
	maxLoggedWorkspace = 64
)

// Outcome is how a call ended, in metrics and the audit log.
type Outcome string

// The outcomes.
const (
	Succeeded      Outcome = "ok"
	AwaitsApproval Outcome = "awaits_approval"
	// Refused is a fault of the call: its arguments, a rule, or Coline's refusal.
	Refused Outcome = "refused"
	// Failed is a fault of Coline, Valkey or the gateway, which changed nothing.
	Failed    Outcome = "failed"
	Unknown   Outcome = "unknown"
	Cancelled Outcome = "cancelled"
	SignedOut Outcome = "signed_out"
	Busy      Outcome = "busy"
)

// HasOutcome is a result that is not a plain success.
type HasOutcome interface {
	Outcome() Outcome
}

// record counts a call and writes its audit line, which holds no arguments and no result.
func (r *Runner) record(ctx context.Context, call *Call, entry *Tool, took time.Duration) {
	label := call.tool.Name
	if call.tool.foreign != nil {
		label = foreignLabel
	}
	metrics.ToolCalls.WithLabelValues(label, string(call.outcome)).Inc()
	metrics.ToolSeconds.WithLabelValues(label).Observe(took.Seconds())

	if r.Audit.Enabled() {
		line := audit.Entry{
			Event: audit.ToolCall, Person: call.Principal().Person, ClientID: call.ClientID, Tool: call.tool.Name,
			Workspace: call.namedWorkspace(), Outcome: audit.Outcome(call.outcome), Duration: took,
		}
		if entry != call.tool {
			line.Via = entry.Name
		}
		r.Audit.Write(ctx, line)
	}
}

// namedWorkspace is the slug if the call got as far as resolving one, and otherwise what was typed.
func (c *Call) namedWorkspace() string {
	named := Arguments{Workspace: c.workspace}
	if named.Workspace == "" {
		named, _ = ReadArguments(c.arguments) // a call need not name one
	}
	return words.First(named.Workspace, maxLoggedWorkspace)
}
