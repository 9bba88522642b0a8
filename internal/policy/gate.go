package policy

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

// Waiting is the result of a call that needs the person's approval, whether the gateway or Coline asks.
type Waiting struct {
	Status string `json:"status"`
	ApprovalFields
	ExpiresAt string `json:"expiresAt,omitzero"`
	Message   string `json:"message"`
}

// ApprovalFields name an open approval.
type ApprovalFields struct {
	ApprovalID  string `json:"approvalId,omitzero" jsonschema:"Set when status is requires_approval: nothing has run."`
	ApprovalURL string `json:"approvalUrl,omitzero" jsonschema:"Where the person approves or denies."`
}

// Wait returns the result for an approval that is open.
func Wait(id, url, expiresAt string) *Waiting {
	return &Waiting{
		Status: "requires_approval", ApprovalFields: ApprovalFields{id, url}, ExpiresAt: expiresAt,
		Message: "Nothing has run. Show approvalUrl to the person and wait until they have approved, then repeat this exact call with approvalId.",
	}
}

// Outcome keeps the audit log from showing a call as done when nothing has run.
func (*Waiting) Outcome() audit.Outcome {
	return audit.AwaitsApproval
}

// ApprovalArgument is embedded in the input of a tool that may wait for approval.
type ApprovalArgument struct {
	ApprovalID string `json:"approvalId,omitzero" jsonschema:"Only when repeating a call that answered requires_approval, once the person has approved."`
}

// idJoiner puts Coline's approval id behind the gateway's, when Coline asks about a tool that it did not
// say it would. The repeated call then carries both, and each side judges its own.
const idJoiner = "."

func (g *guard) runIfApproved(ctx context.Context, limits []*rule, arguments jsontext.Value, next toolkit.Func) (any, error) {
	call, approvals := g.call, g.rules.policy.approvals
	action, err := g.action(ctx, arguments)
	if err != nil {
		return nil, err
	}
	own, colines, _ := strings.Cut(call.ApprovalID, idJoiner)
	found, err := g.approvalFor(ctx, action, own)
	switch {
	case err != nil:
		return nil, err
	case own == "" || found.State == approval.Pending:
		return Wait(found.ID, approvals.URL(found.ID), found.Expires.Format(time.RFC3339)), nil
	case found.State != approval.Approved:
		return nil, unusable(found.State)
	}
	refund, err := g.spend(ctx, limits, g.count(limits, action.Input))
	if err != nil {
		return nil, err
	}
	if err := g.use(ctx, found); err != nil {
		refund()
		return nil, err
	}
	call.ApprovalID, g.approved = colines, true
	result, err := next(ctx, call, action.Input)
	asked, held := result.(*Waiting)
	if held || call.StoppedByLimit(err) {
		refund()
		_, _ = approvals.Move(ctx, found, approval.Used, approval.Approved) // or the person is asked again
	}
	if held {
		return Wait(found.ID+idJoiner+asked.ApprovalID, asked.ApprovalURL, found.Expires.Format(time.RFC3339)), nil
	}
	return result, err
}

// action settles the workspace and the order of the arguments, so that what the person is shown is
// what runs, however the call was spelt.
func (g *guard) action(ctx context.Context, arguments jsontext.Value) (approval.Action, error) {
	action := approval.Action{
		PersonID: g.coline.PersonID(), ClientID: g.call.ClientID,
		Tool: g.Tool.Name, Title: g.Tool.Title, Description: g.Tool.Description, Workspace: g.Workspace,
		Target: approval.Target{Workspace: g.Workspace, Area: string(g.Tool.Area()), Action: string(g.Tool.Action()), Items: toolkit.OnlyIDs(g.Tool.ItemsNamed(arguments))},
	}
	if input, err := toolkit.ReadArguments(arguments); g.Workspace == "" && err == nil && input.Workspace != "" {
		if action.Target.Workspace, err = toolkit.WorkspaceSlug(ctx, g.coline, input.Workspace); err != nil {
			return action, err
		}
		arguments = input.In(action.Target.Workspace)
	}
	action.Input = arguments.Clone()
	err := action.Input.Format(jsontext.ReorderRawObjects(true))
	return action, err
}

func (g *guard) approvalFor(ctx context.Context, action approval.Action, id string) (approval.Approval, error) {
	if id == "" {
		if action.ClientID == approval.BrowserClientID { // the page will not have the browser's sign-in at Coline
			summary, err := g.rules.policy.approvals.Summarize(ctx, g.coline, action)
			if err != nil {
				return approval.Approval{}, err
			}
			action.Summary = &summary
		}
		asked, err := g.rules.policy.approvals.Ask(ctx, action)
		if errors.Is(err, approval.ErrTooMany) {
			err = toolkit.Refuse("This person already has %d approvals open. Nothing ran. Finish those first, or wait five minutes for them to expire.", approval.MaxOpen)
		}
		return asked, err
	}
	switch found, err := g.rules.policy.approvals.Find(ctx, action.PersonID, id); {
	case err != nil || found.State == approval.Unknown || found.Digest == action.Digest():
		return found, err
	case found.ClientID != action.ClientID:
		return found, toolkit.Refuse("approvalId: this approval does not match: it was given to another client. Nothing ran." + toolkit.AskAgain)
	case found.Tool != action.Tool:
		return found, toolkit.Refuse("approvalId: this approval does not match: it is for another tool, %s. Nothing ran."+toolkit.AskAgain, found.Tool)
	default:
		return found, toolkit.Refuse("approvalId: this approval does not match: it is for another input or workspace. Nothing ran. Repeat the first call exactly." + toolkit.AskAgain)
	}
}

func (g *guard) use(ctx context.Context, found approval.Approval) error {
	won, err := g.rules.policy.approvals.Move(ctx, found, approval.Approved, approval.Used)
	if err != nil || won {
		return err
	}
	if found, err = g.rules.policy.approvals.Find(ctx, found.PersonID, found.ID); err != nil {
		return err
	}
	return unusable(found.State)
}

func unusable(state approval.State) error {
	switch state {
	case approval.Unknown:
		return toolkit.Refuse("approvalId: this person has no such approval. It is mistyped, is someone else's, or expired long ago. Nothing ran." + toolkit.AskAgain)
	case approval.Expired:
		return toolkit.Refuse("approvalId: this approval has expired; each lasts five minutes. Nothing ran." + toolkit.AskAgain)
	case approval.Cancelled:
		return toolkit.Refuse("approvalId: this approval was cancelled when the app was disconnected. Nothing ran." + toolkit.AskAgain)
	case approval.Denied:
		return toolkit.Refuse("approvalId: the person denied this action. Nothing ran. Do not ask again unless they tell you to.")
	}
	return toolkit.Refuse("approvalId: this approval was already used; each works once. Nothing ran this time. Read back to see what the earlier call did.")
}

// takingApprovalID publishes a gated tool: its input takes approvalId, and its output may be [Waiting].
func takingApprovalID(gated *toolkit.Tool, notice string) *toolkit.Tool {
	tool := gated.Wrap(func(next toolkit.Func) toolkit.Func {
		return func(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (any, error) {
			var input struct {
				ApprovalArgument
				Rest jsontext.Value `json:",embed"` //nolint:staticcheck // it knows only the option's old name
			}
			if err := json.Unmarshal(arguments, &input); err != nil {
				return nil, err
			}
			if call.ApprovalID = input.ApprovalID; input.Rest == nil {
				input.Rest = jsontext.Value("{}")
			}
			return next(ctx, call, input.Rest)
		}
	})
	tool.Description += notice
	tool.Input = withProperties(tool.Input, schema.For[ApprovalArgument]())
	tool.Output = withProperties(tool.Output, schema.For[Waiting]())
	tool.Output.Required = nil // a call gives the one set of fields or the other
	return tool
}

// withProperties returns a copy of an object's schema that allows another's properties too.
func withProperties(object, more *jsonschema.Schema) *jsonschema.Schema {
	wider := *object
	wider.Properties = maps.Clone(more.Properties)
	maps.Copy(wider.Properties, object.Properties)
	wider.PropertyOrder = slices.Clone(object.PropertyOrder)
	for _, name := range more.PropertyOrder {
		switch own := object.Properties[name]; {
		case own == nil:
			wider.PropertyOrder = append(wider.PropertyOrder, name)
		case own.Type != "string" || own.Enum != nil:
			wider.Properties[name] = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{own, more.Properties[name]}}
		}
	}
	return &wider
}
