package toolkit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxRelayedMessage = 300
	// maxMessage is in characters, and fits a client in any script.
	maxMessage = 4000

	outcomeUnknown = " The outcome is unknown: the change may or may not have been made. Read back before you try again."
	tryAgain       = " Nothing was changed. Try again in a moment."

	// AskAgain ends a message about an approval that cannot be used.
	AskAgain = " To ask the person again, repeat the call without approvalId."
)

// Failure is a failed call, worded for the model that made it.
type Failure struct { //nolint:errname // it is a result as much as an error
	Message string
	// SignedOut and Unavailable concern the connection and not this call.
	SignedOut, Unavailable bool
	// NeedsScope means that signing in again for more scopes would let the call run.
	NeedsScope bool
	// NotFound means that what the call names does not exist for this person.
	NotFound bool

	// outcome is empty for a refusal.
	outcome          audit.Outcome
	operatorsConcern bool
	// forbidden marks a refusal by the operator's rules. rule is for the audit log, and because for a note.
	forbidden     bool
	rule, because string
	// cause is only for the log. Were it unwrapped, a refused read could pass for a refused write.
	cause error
}

func (f *Failure) Error() string {
	return f.Message
}

// Status is the HTTP status for the failure: 200 unless it concerns the connection.
func (f *Failure) Status() int {
	switch {
	case f.SignedOut:
		return http.StatusUnauthorized
	case f.NeedsScope:
		return http.StatusForbidden
	case f.Unavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}

// LacksScope refuses what needs a scope that the caller's token does not have.
func LacksScope(what string, needed scope.Set) error {
	return &Failure{Message: fmt.Sprintf("%s needs the scope %s, which this connection lacks. Ask the person to connect again.", what, needed), NeedsScope: true}
}

// Refuse is a tool's own error. The message names the argument at fault and says what to do next.
func Refuse(format string, args ...any) error {
	return &Failure{Message: fmt.Sprintf(format, args...)}
}

// Fail is a fault that is not the caller's, and that changed nothing.
func Fail(format string, args ...any) error {
	return &Failure{Message: fmt.Sprintf(format, args...), outcome: audit.Failed}
}

// Unsure ends a write that may have been made, wholly or in part. The cause may be nil.
func Unsure(cause error, message string) error {
	return &Failure{Message: message, outcome: audit.Unknown, operatorsConcern: cause != nil, cause: cause}
}

// Reword adds to what a model is told of an error, and keeps its outcome and cause.
func Reword(err error, before, after string) error {
	failure := *Explain(err)
	failure.Message = before + failure.Message + after
	return errors.Join(&failure, err)
}

// Explain words any error for a model. The text of an error that it does not know stays inside.
func Explain(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	call, fromColine := errors.AsType[*upstream.Error](err)
	switch {
	case errors.Is(err, upstream.ErrSignedOut):
		return &Failure{Message: "The sign-in at Coline has ended. Ask the person to connect again.", SignedOut: true, outcome: audit.SignedOut}
	case fromColine && call.Fault != upstream.NoCredential:
		return explainCall(call)
	case errors.Is(err, context.Canceled):
		return &Failure{Message: "The call was cancelled. Nothing was changed.", outcome: audit.Cancelled}
	case fromColine:
		return &Failure{Message: "The sign-in at Coline could not be renewed just now." + tryAgain, Unavailable: true, outcome: audit.Failed, operatorsConcern: true}
	case errors.Is(err, context.DeadlineExceeded):
		return &Failure{Message: "The request's deadline passed." + tryAgain, outcome: audit.Failed}
	case errors.Is(err, store.ErrUnavailable):
		return &Failure{Message: "The gateway's storage is unavailable." + tryAgain, Unavailable: true, outcome: audit.Failed, operatorsConcern: true}
	}
	return &Failure{Message: "The gateway failed unexpectedly. If this call changes anything, read back before you try again.", outcome: audit.Unknown, operatorsConcern: true}
}

func explainCall(call *upstream.Error) *Failure {
	var cause string
	next, outcome := tryAgain, audit.Failed
	switch call.Fault {
	case upstream.BadID:
		return &Failure{Message: suggest.Quote(call.Message) + " is not an id. Use one from a list or search result, exactly as given.", NotFound: true}
	case upstream.Refused:
		if call.Status < http.StatusInternalServerError {
			return &Failure{
				Message: explainRefusal(call), NotFound: call.Status == http.StatusNotFound,
				operatorsConcern: call.Code == upstream.CodeScopeForbidden,
			}
		}
		cause = fmt.Sprintf("Coline failed with HTTP %d.", call.Status)
	case upstream.NotServed:
		cause = fmt.Sprintf("This Coline does not serve the route %s, which this tool needs.", call.Route.Name)
		next = " Nothing was changed. Do not retry; the person can do this in Coline itself."
	case upstream.TimedOut:
		cause = "Coline did not answer before the request's deadline."
	case upstream.Cancelled:
		cause, next, outcome = "The call was cancelled.", " Nothing was changed.", audit.Cancelled
	case upstream.CutOff:
		cause = "Coline's reply was cut off."
	case upstream.TooLarge:
		cause, next = fmt.Sprintf("Coline's reply was larger than %d MiB.", upstream.MaxReplySize>>20), " Ask for less at once."
	case upstream.WebPage:
		cause = "Coline answered with an HTML page instead of data."
	case upstream.Unreadable:
		cause = "Coline's reply was not in the form that the gateway expects."
	default:
		cause = "The connection to Coline failed."
	}
	if call.MayHaveApplied {
		next, outcome = outcomeUnknown, audit.Unknown
	}
	return &Failure{Message: cause + next, outcome: outcome, operatorsConcern: call.Fault != upstream.Cancelled}
}

var nextStepByCode = map[string]string{
	upstream.CodeWorkspaceNotFound: "Call list_workspaces and pass one of its slugs as workspace.",
	upstream.CodeBoardNotFound:     "Call list_boards and pass one of its ids as board_id.",
	upstream.CodeTaskNotFound:      "Call find_task or list_tasks and pass a task_id and board_id from there.",
	upstream.CodeApprovalExpired:   "Nothing ran." + AskAgain,
	upstream.CodeApprovalMismatch:  "Nothing ran. Repeat the first call exactly." + AskAgain,
	upstream.CodeApprovalNotFound:  "Nothing ran." + AskAgain,
	upstream.CodeScopeForbidden:    "Coline has not given the gateway that access. Do not retry; the gateway's operator can add it.",
}

func explainRefusal(call *upstream.Error) string {
	next := nextStepByCode[call.Code]
	switch {
	case call.Status == http.StatusTooManyRequests:
		return fmt.Sprintf("Coline's own rate limit for this person is used up. Nothing was changed. Wait %.0f seconds, then try again.",
			call.RetryAfter.Seconds())
	case next != "":
	case call.Status == http.StatusNotFound:
		next = "It does not exist, or this person cannot see it. Use an id from a list or search result."
	case call.Status == http.StatusForbidden:
		next = "This person may not do that. Do not retry; tell them."
	case call.Status == http.StatusUnauthorized:
		next = "Coline refused a fresh token too. Try again later."
	case call.Status == http.StatusConflict:
		next = "Read the current state before you try again."
	default:
		next = "Nothing was changed. Correct the call before you try again."
	}
	reason := strings.TrimSpace(fmt.Sprintf("%.*s", maxRelayedMessage, call.Message))
	if reason == "" {
		reason = http.StatusText(call.Status)
	}
	return fmt.Sprintf("Coline refused (%s): %s. %s", strings.TrimSpace(fmt.Sprintf("%d %.64s", call.Status, call.Code)), strings.TrimSuffix(reason, "."), next)
}
