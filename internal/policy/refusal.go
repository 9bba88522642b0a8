package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const noOtherWay = " Do not retry or look for another way; tell the person."

// Refusal words, for a model, the decision that a tool may not run.
func (r *Rules) Refusal(s *Subject, d Decision, workspace string) error {
	why := "The gateway's operator has turned it off" + d.place(workspace) + "." + noOtherWay
	switch {
	case d.by == personsChoice:
		why = r.readOnlyNotice()
	case d.uncertain:
		why = "It is off until the gateway's operator says which area it works in." + noOtherWay
	case d.Access == NeedsApproval:
		why = "It needs the person's approval, which only a call of the tool can ask for."
	}
	return toolkit.Forbid(toolkit.Failure{Message: s.Tool.Name + " is not available. " + why, NotFound: s.CannotAsk}, d.Reason(), "")
}

func (r *Rules) readOnlyNotice() string {
	return "The person set this connection to read only; they can change that at " + r.policy.approvals.PublicURL + "/connections."
}

// place names the workspace whose rule decided, if one did.
func (d Decision) place(workspace string) string {
	if d.by == nil || d.by == personsChoice || d.by.section.workspaces == nil {
		return ""
	}
	return " in the workspace " + workspace
}

// refuseRequest words the decision that a tool which is running may not do something.
func (r *Rules) refuseRequest(d Decision, op upstream.Operation, workspace string) error {
	what := fmt.Sprintf("%s.%s", op.Area, op.Action())
	if d.by != nil && d.by.area == "" && d.by.effect != allow && d.by.written != "" {
		what = d.by.written
	}
	what += d.place(workspace)
	message := "This is the work of " + what + ", which the gateway's operator has turned off." + noOtherWay
	switch {
	case d.by == personsChoice:
		message = r.readOnlyNotice()
	case d.Access == NeedsApproval:
		message = "This is the work of " + what + ", which needs the person's approval." + r.toolThatAsks(op)
	}
	return toolkit.Forbid(toolkit.Failure{Message: message}, d.Reason(), "the gateway's operator restricts "+what)
}

func (r *Rules) toolThatAsks(op upstream.Operation) string {
	var names []string
	for _, tool := range r.policy.builtIn {
		if !tool.Spans && slices.Contains(tool.Does, op) {
			names = append(names, tool.Name)
		}
	}
	if names == nil {
		return " Name the workspace, so that the call can ask for it."
	}
	return " Use " + strings.Join(names, " or ") + " with the workspace named, which asks for it."
}
