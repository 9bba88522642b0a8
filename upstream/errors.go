package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Fault is the way in which a call failed.
type Fault string

// The faults.
const (
	Refused      Fault = "refused" // Coline answered with an error status
	NotServed    Fault = "route not served"
	NoAnswer     Fault = "no answer"
	CutOff       Fault = "reply cut off"
	TooLarge     Fault = "reply too large"
	WebPage      Fault = "reply is a web page"
	Unreadable   Fault = "reply not understood"
	TimedOut     Fault = "timed out"
	Cancelled    Fault = "cancelled"
	BadID        Fault = "unusable id" // nothing was sent; Message holds the id
	NoCredential Fault = "no credential"
)

// Coline's error codes that callers tell apart.
const (
	CodeValidation        = "VALIDATION_ERROR"
	CodeScopeForbidden    = "OAUTH_SCOPE_FORBIDDEN"
	CodeWorkspaceNotFound = "WORKSPACE_NOT_FOUND"
	CodeBoardNotFound     = "TASKBOARD_NOT_FOUND"
	CodeTaskNotFound      = "TASK_NOT_FOUND"
)

// Coline's windows are one minute long, so no wait needs to be longer.
const rateWindow = time.Minute

// Error is a failed call to Coline.
type Error struct {
	Route  *Route
	Fault  Fault
	Status int
	// Code is Coline's error code, in upper case.
	Code string
	// Message may quote a person's content, so the error's own text leaves it out.
	Message string
	// RetryAfter is set with status 429.
	RetryAfter time.Duration
	// MayHaveApplied is set when a mutation's outcome is unknown.
	MayHaveApplied bool

	cause error
}

func (e *Error) Error() string {
	text := fmt.Sprintf("coline %s: %s", e.Route.Name, e.Fault)
	if e.Status != 0 {
		text += fmt.Sprintf(" (HTTP %d, code %.64q)", e.Status, e.Code)
	}
	if e.cause != nil {
		text += ": " + e.cause.Error()
	}
	return text
}

func (e *Error) Unwrap() error {
	return e.cause
}

// Summary says in a few words why a call failed, without Coline's message, which may quote content.
func Summary(err error) string {
	failure, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return err.Error()
	case failure.cause != nil:
		return fmt.Sprintf("%s: %s", failure.Fault, failure.cause)
	case failure.Fault == Refused || failure.Fault == NotServed:
		return strings.TrimSpace(fmt.Sprintf("HTTP %d %.64s", failure.Status, failure.Code))
	}
	return fmt.Sprintf("%s (HTTP %d)", failure.Fault, failure.Status)
}

// HasStatus reports whether err is Coline's own refusal with this HTTP status.
func HasStatus(err error, status int) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Fault == Refused && failure.Status == status
}

// LeftWorkspace reports whether err is Coline's word that the person is not a member.
func LeftWorkspace(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == CodeWorkspaceNotFound
}

// ItemHidden reports whether err is Coline's word that the person cannot see one item or list, and not
// about their token or the whole workspace.
func ItemHidden(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Code == CodeScopeForbidden || strings.HasPrefix(failure.Code, "WORKSPACE_") {
		return false
	}
	return failure.Fault == BadID || HasStatus(err, http.StatusForbidden) || HasStatus(err, http.StatusNotFound)
}

// ItemBroken reports whether Coline answered a read with a fault that may be that item's alone.
func ItemBroken(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.Status >= http.StatusInternalServerError || slices.Contains([]Fault{CutOff, TooLarge, Unreadable}, failure.Fault))
}

// interruption is a call that ended without a whole reply.
func interruption(ctx context.Context, route *Route, fault Fault, cause error, sent bool) *Error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		fault = TimedOut
	case ctx.Err() != nil:
		fault = Cancelled
	}
	return &Error{Route: route, Fault: fault, MayHaveApplied: route.Mutates && sent, cause: cause}
}

func unreadable(route *Route, head replyHead) *Error {
	fault := Unreadable
	if strings.HasPrefix(head.Header.Get("Content-Type"), "text/html") {
		fault = WebPage
	}
	return &Error{Route: route, Fault: fault, Status: head.Status, MayHaveApplied: route.Mutates}
}

func refusal(route *Route, head replyHead, body []byte) *Error {
	code, message := readErrorBody(body)
	failure := &Error{
		Route:   route,
		Fault:   Refused,
		Status:  head.Status,
		Code:    strings.ToUpper(cmp.Or(code, head.Header.Get("X-Coline-Error-Code"))),
		Message: message,
	}
	switch status := head.Status; {
	case status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented,
		status == http.StatusNotFound && failure.Code == "":
		failure.Fault = NotServed
	case status == http.StatusTooManyRequests:
		failure.RetryAfter = retryAfter(head.Header)
	case status >= http.StatusInternalServerError:
		failure.MayHaveApplied = route.Mutates
	}
	return failure
}

// readErrorBody reads both of Coline's shapes: "error" is an object in REST and a string in OAuth.
// Any other body has no code.
func readErrorBody(body []byte) (code, message string) {
	var reply struct {
		Error jsontext.Value `json:"error"`
	}
	if json.Unmarshal(body, &reply, replyOptions) != nil {
		return "", ""
	}
	var detail struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	if json.Unmarshal(reply.Error, &detail.Code) != nil && json.Unmarshal(reply.Error, &detail, replyOptions) != nil {
		return "", ""
	}
	return detail.Code, detail.Message
}

func retryAfter(header http.Header) time.Duration {
	wait := rateWindow
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil {
		return time.Duration(max(seconds, 1)) * time.Second
	}
	if reset, err := strconv.ParseInt(header.Get("X-RateLimit-Reset"), 10, 64); err == nil {
		wait = time.Duration(reset-time.Now().Unix()) * time.Second
	}
	return min(max(wait, time.Second), rateWindow)
}

// BudgetRunsLow reports whether a reply's headers show under a quarter of the person's reads left,
// and how soon Coline's window ends.
func BudgetRunsLow(header http.Header) (resetIn time.Duration, low bool) {
	limit, limitErr := strconv.Atoi(header.Get("X-Ratelimit-Limit"))
	remaining, remainingErr := strconv.Atoi(header.Get("X-Ratelimit-Remaining"))
	if limitErr != nil || remainingErr != nil || remaining*4 >= limit {
		return 0, false
	}
	return min(retryAfter(header), rateWindow), true
}
