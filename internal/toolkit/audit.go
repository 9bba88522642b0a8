package toolkit

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
)

const (
	// foreignLabel stands for every imported or app tool, whose names the gateway does not choose.
	foreignLabel       = "other"
	maxLoggedWorkspace = 64
)

// HasOutcome is a result that is not a plain success.
type HasOutcome interface {
	Outcome() audit.Outcome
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
		line := call.auditEntry()
		line.Duration = took
		if entry != call.tool {
			line.Via = entry.Name
		}
		r.Audit.Write(ctx, line)
	}
	r.saveChanges(ctx, call)
}

// RecordRefusal writes the audit line of a call that an interface refused before it could run.
func (r *Runner) RecordRefusal(ctx context.Context, caller Caller, tool *Tool, arguments jsontext.Value, outcome audit.Outcome, reason string) {
	if r.Audit.Enabled() {
		call := Call{Caller: caller, tool: tool, arguments: arguments, outcome: outcome, rule: reason}
		r.Audit.Write(ctx, call.auditEntry())
	}
}
