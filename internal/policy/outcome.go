package policy

import "github.com/colineapp/coline-gateway/internal/toolkit"

// Outcome keeps the audit log from showing a call as done when nothing has run.
func (*Waiting) Outcome() toolkit.Outcome {
	return toolkit.AwaitsApproval
}
