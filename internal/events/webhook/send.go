// Package webhook signs and sends Standard Webhooks, and says when to try again.
package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"time"
)

// maxReplySize is the most that is read of a receiver's answer.
const maxReplySize = 4 << 10

// maxRetryAfter is the longest pause of [AboutADay].
const maxRetryAfter = 6 * time.Hour

// Client sends a request. It must bound the time, and should follow no redirect.
type Client interface {
	Do(*http.Request) (*http.Response, error)
}

// Message is one webhook. Its ID stays the same in every attempt.
type Message struct {
	URL, ID string
	// Body is JSON.
	Body []byte
	// Secrets each add a signature, the newest first.
	Secrets []string
	// Header holds any further headers.
	Header http.Header
}

// Outcome is what to do after an attempt.
type Outcome int

// The outcomes.
const (
	Failed    Outcome = iota // try again later
	Delivered                // any 2xx
	Gone                     // 410: the receiver wants nothing more
	TooLarge                 // 413: give up on this message
)

// Reason says why an attempt failed, and reveals nothing of the URL or of the receiver's answer.
type Reason string

// The reasons, as MCP Events names them. A redirect counts as HTTP4xx.
const (
	ConnectionRefused Reason = "connection_refused"
	Timeout           Reason = "timeout"
	TLSError          Reason = "tls_error"
	HTTP4xx           Reason = "http_4xx"
	HTTP5xx           Reason = "http_5xx"
)

// Result is how one attempt went.
type Result struct {
	Outcome Outcome
	// Reason is empty if the message was delivered, and Reply is the start of the answer only then.
	Reason Reason
	Reply  []byte
	// RetryAfter is how long a receiver that failed has asked to be left alone.
	RetryAfter time.Duration
}

// Send makes one attempt, signed as of now. It fails only for a message with a bad URL or secret,
// and its error quotes neither.
func Send(ctx context.Context, client Client, message Message, now time.Time) (Result, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, message.URL, bytes.NewReader(message.Body))
	if err != nil {
		return Result{}, errors.New("the webhook's URL is malformed")
	}
	maps.Copy(request.Header, message.Header)
	request.Header["Content-Type"] = []string{"application/json"}
	if err := sign(request.Header, message, now); err != nil {
		return Result{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return Result{Reason: reasonFor(err)}, nil
	}
	defer func() { _ = response.Body.Close() }()
	// The status decides. Reading on lets the connection be used again.
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxReplySize))
	switch status := response.StatusCode; {
	case status/100 == 2:
		return Result{Outcome: Delivered, Reply: reply}, nil
	case status == http.StatusGone:
		return Result{Outcome: Gone, Reason: HTTP4xx}, nil
	case status == http.StatusRequestEntityTooLarge:
		return Result{Outcome: TooLarge, Reason: HTTP4xx}, nil
	case status >= http.StatusInternalServerError:
		return Result{Reason: HTTP5xx, RetryAfter: retryAfter(response.Header, now)}, nil
	}
	return Result{Reason: HTTP4xx, RetryAfter: retryAfter(response.Header, now)}, nil
}

// retryAfter reads either form of the header: seconds, or a date.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	date, _ := http.ParseTime(value) // anything else is long ago
	return min(max(date.Sub(now), 0), maxRetryAfter)
}

func reasonFor(err error) Reason {
	if network, ok := errors.AsType[net.Error](err); ok && network.Timeout() {
		return Timeout
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	// crypto/tls reports the peer's alert under this name, with a type that it does not export.
	operation, _ := errors.AsType[*net.OpError](err)
	if untrusted || notTLS || errors.Is(err, http.ErrSchemeMismatch) || operation != nil && operation.Op == "remote error" {
		return TLSError
	}
	return ConnectionRefused
}
