package upstream

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/colineapp/coline-gateway/internal/metrics"
	"github.com/colineapp/coline-gateway/internal/tracing"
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
	if _, err := into.ReadFrom(io.LimitReader(response.Body, MaxReplySize+1)); err != nil {
		return head, interruption(ctx, route, CutOff, err, true)
	}
	if into.Len() > MaxReplySize {
		return head, &Error{Route: route, Fault: TooLarge, Status: head.Status, MayHaveApplied: route.Mutates}
	}
	return head, nil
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
