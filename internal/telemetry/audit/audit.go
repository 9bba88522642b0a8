// Package audit writes the one log that says who did what, through which app, and how it ended. A line
// holds names and ids, and never content.
package audit

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

const (
	// maxValue bounds a field, since some are as a client typed them.
	maxValue  = 256
	maxItems  = 100
	maxFields = 15
)

var fieldPool = sync.Pool{New: func() any { return new([maxFields]zap.Field) }}

// Event is the message of a line.
type Event string

// The events.
const (
	ToolCall    Event = "tool call"
	Approval    Event = "approval"
	SignIn      Event = "sign-in"
	Disconnect  Event = "disconnect"
	ScopeChange Event = "scope change"
	Subscribe   Event = "subscribe"
	Unsubscribe Event = "unsubscribe"
	Admin       Event = "admin"
)

// Outcome is how an event ended. A tool call's is also a label of its metrics.
type Outcome string

// The outcomes.
const (
	OK Outcome = "ok"
	// Refused is a fault of the request, such as its arguments, or Coline's refusal.
	Refused Outcome = "refused"
	// Failed is a fault of Coline, Valkey or the gateway, which changed nothing.
	Failed Outcome = "failed"
	// Hidden is a refusal by the operator's rules.
	Hidden         Outcome = "hidden"
	RateLimited    Outcome = "rate_limited"
	AwaitsApproval Outcome = "awaits_approval"
	Approved       Outcome = "approved"
	Denied         Outcome = "denied"
	Unknown        Outcome = "unknown"
	Cancelled      Outcome = "cancelled"
	SignedOut      Outcome = "signed_out"
	Busy           Outcome = "busy"
)

// Origin is the HTTP request that an event happened in.
type Origin struct {
	RequestID string
	ClientIP  netip.Addr
	// Interface is mcp, agent, webmcp, agent_api, oauth or admin.
	Interface string
}

type originKey struct{}

// WithOrigin gives the lines that are written under a context their origin.
func WithOrigin(ctx context.Context, origin *Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// Entry is one line. Empty fields are left out.
type Entry struct {
	Event                        Event
	Person, ClientID, ClientName string
	// Tool is a tool's name, an MCP event's, or an admin command's. Via is the tool that ran it.
	Tool, Via               string
	Workspace, Area, Action string
	// Items are the ids of what was touched.
	Items   []string
	Outcome Outcome
	// Reason is a rule, or a fixed phrase of the gateway's own.
	Reason   string
	Duration time.Duration
}

// Logger writes the audit log. Its zero value writes nothing.
type Logger struct {
	log *zap.Logger
}

// New returns the audit logger under the gateway's own logger.
func New(gateway *zap.Logger) Logger {
	return Logger{gateway.Named("audit")}
}

// Enabled reports whether lines are kept, for a caller to whom an entry costs work.
func (l Logger) Enabled() bool {
	return l.log != nil && l.log.Core().Enabled(zap.InfoLevel)
}

// Write logs an entry, with the origin in ctx. Background work has none.
func (l Logger) Write(ctx context.Context, e Entry) {
	if !l.Enabled() {
		return
	}
	room := fieldPool.Get().(*[maxFields]zap.Field)
	defer fieldPool.Put(room)
	fields := room[:0]
	add := func(name, value string) {
		if value != "" {
			fields = append(fields, zap.String(name, words.First(value, maxValue)))
		}
	}
	if origin, ok := ctx.Value(originKey{}).(*Origin); ok {
		add("request_id", origin.RequestID)
		if origin.ClientIP.IsValid() {
			add("client_ip", origin.ClientIP.String())
		}
		add("interface", origin.Interface)
	}
	add("person", e.Person)
	add("client", e.ClientID)
	add("client_name", e.ClientName)
	add("tool", e.Tool)
	add("via", e.Via)
	add("workspace", e.Workspace)
	add("area", e.Area)
	add("action", e.Action)
	if len(e.Items) > 0 {
		items := make([]string, min(len(e.Items), maxItems))
		for i := range items {
			items[i] = words.First(e.Items[i], maxValue)
		}
		fields = append(fields, zap.Strings("items", items))
	}
	add("outcome", string(e.Outcome))
	add("reason", e.Reason)
	if e.Duration != 0 {
		fields = append(fields, zap.Duration("duration", e.Duration))
	}
	l.log.Info(string(e.Event), fields...)
}
