package events

import "fmt"

// Cause is why a request was refused, as MCP Events tells them apart.
type Cause string

// The causes.
const (
	Invalid        Cause = "invalid"
	NotFound       Cause = "no such event"
	Forbidden      Cause = "forbidden"
	Exhausted      Cause = "over a limit"
	Unsupported    Cause = "unsupported"
	CallbackFailed Cause = "callback failed"
)

// Error is a refusal, in words for the client.
type Error struct {
	Cause   Cause
	Message string
	Detail  Detail
}

// Detail is a refusal's data. Each cause has its own members.
type Detail struct {
	Kind    string `json:"kind,omitzero"`
	Limit   string `json:"limit,omitzero"`
	Max     int    `json:"max,omitzero"`
	Feature string `json:"feature,omitzero"`
	Value   string `json:"value,omitzero"`
	Reason  string `json:"reason,omitzero"`
}

func (e *Error) Error() string {
	return e.Message
}

func refuse(cause Cause, detail Detail, format string, args ...any) error {
	return &Error{Cause: cause, Message: fmt.Sprintf(format, args...), Detail: detail}
}

func invalid(format string, args ...any) error {
	return refuse(Invalid, Detail{}, format, args...)
}
