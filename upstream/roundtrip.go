package upstream

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/colineapp/coline-gateway/internal/telemetry/metrics"
	"github.com/colineapp/coline-gateway/internal/telemetry/tracing"
)

const (
	largeReplySize  = 256 << 10
	maxLargeReplies = 8
	maxHeaderSize   = 256 << 10
)

// replyHead is zero if Coline did not begin to answer.
type replyHead struct {
	Status int
	Header http.Header
}

// roundTrip is the one place that talks to Coline's API. It reads the whole reply's body, whatever its
// status, and follows no redirect.
func (c *Client) roundTrip(ctx context.Context, route *Route, outgoing *http.Request, into *bytes.Buffer) (replyHead, *Error) {
	var connected atomic.Bool
	if route.Mutates {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
		})
	}
	outgoing.Host = c.site.Host
	tracing.Inject(ctx, outgoing.Header)
	response, err := c.transport.RoundTrip(outgoing.WithContext(ctx))
	if err != nil {
		return replyHead{}, interruption(ctx, route, NoAnswer, err, connected.Load())
	}
	defer func() { _ = response.Body.Close() }()
	head := replyHead{response.StatusCode, response.Header}
	if response.ContentLength > MaxReplySize && outgoing.Method != http.MethodHead {
		return head, tooLarge(route, head)
	}
	if err := c.readBody(ctx, response.Body, into); err != nil {
		return head, interruption(ctx, route, CutOff, err, true)
	}
	if into.Len() > MaxReplySize {
		return head, tooLarge(route, head)
	}
	return head, nil
}

// readBody stops one byte past MaxReplySize. Only a few calls at a time read a large reply, so that
// memory does not grow with their number times that size.
func (c *Client) readBody(ctx context.Context, body io.Reader, into *bytes.Buffer) error {
	if _, err := into.ReadFrom(io.LimitReader(body, largeReplySize)); err != nil || into.Len() < largeReplySize {
		return err
	}
	select {
	case c.largeReplies <- struct{}{}:
		defer func() { <-c.largeReplies }()
	case <-ctx.Done():
		return ctx.Err()
	}
	_, err := into.ReadFrom(io.LimitReader(body, MaxReplySize+1-largeReplySize))
	return err
}

func tooLarge(route *Route, head replyHead) *Error {
	return &Error{Route: route, Fault: TooLarge, Status: head.Status, MayHaveApplied: route.Mutates}
}

// measure is deferred, and so takes the place of the failure.
func measure(route *Route, began time.Time, failure **Error) {
	label := route.Name
	if route.imported != nil {
		label = "imported" // the gateway does not choose these names
	}
	metrics.ColineSeconds.WithLabelValues(label).Observe(time.Since(began).Seconds())
	if *failure != nil {
		metrics.ColineFailures.WithLabelValues(label, string((*failure).Fault)).Inc()
	}
}
