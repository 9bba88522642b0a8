package upstream

import (
	"errors"
	"fmt"
	"strings"
)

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
