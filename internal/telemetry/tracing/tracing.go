// Package tracing carries a request's W3C trace context to Coline. Baggage is left behind, since it
// may hold anything.
package tracing

import (
	"context"
	"net/http"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

var w3c propagation.TraceContext

// FromHeader notes the trace that a request belongs to, unless Caddy's tracing has begun a span.
func FromHeader(ctx context.Context, header http.Header) context.Context {
	if header["Traceparent"] == nil || trace.SpanContextFromContext(ctx).IsValid() {
		return ctx
	}
	return w3c.Extract(ctx, propagation.HeaderCarrier(header))
}

// FromMessage notes the trace that one MCP message belongs to, which is nearer than its request's.
// A malformed one is ignored.
func FromMessage(ctx context.Context, parent, state string) context.Context {
	if parent == "" {
		return ctx
	}
	return w3c.Extract(ctx, propagation.MapCarrier{"traceparent": parent, "tracestate": state})
}

// Inject adds the context's trace, if it has one, to a request for Coline.
func Inject(ctx context.Context, header http.Header) {
	w3c.Inject(ctx, propagation.HeaderCarrier(header))
}
