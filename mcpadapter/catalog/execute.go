package catalog

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

type executeInput struct {
	toolName
	Input schema.ObjectText `json:"input,omitzero" max:"4000000" jsonschema:"The tool's arguments as a JSON object, as get_tool_schema describes them. workspace need not be repeated here."`
	policy.ApprovalArgument
}

func (c *Catalog) executors() []*toolkit.Tool {
	read := c.executor(toolkit.Spec{
		Name:        executeReadName,
		Title:       "Run a tool that reads",
		Description: "Run a catalog tool whose effect is read, and get its result. It never changes anything.",
		Hints:       toolkit.Reads,
	})
	read.Pricing = c.priceOfRead
	write := c.executor(toolkit.Spec{
		Name:  executeWriteName,
		Title: "Run a tool that writes",
		Description: "Run a catalog tool that changes something, and get its result. If status is requires_approval, nothing has run: " +
			"show approvalUrl to the person, wait, then repeat the exact call with approvalId.",
		Hints: toolkit.Hints{Destructive: true, OpenWorld: true},
	})
	return []*toolkit.Tool{read, write}
}

func (c *Catalog) executor(spec toolkit.Spec) *toolkit.Tool {
	spec.Scope, spec.MoreCalls = scopeFor(spec.Hints.ReadOnly), "Those of the tool that it runs. For an app's tool: two."
	spec.Delegates = true
	tool := toolkit.Define(spec, func(ctx context.Context, call *toolkit.Call, in executeInput) (schema.AnyObject, error) {
		return c.execute(ctx, call, spec.Name, in)
	})
	// That a call may wait is all that this schema can promise: the rest is the inner tool's.
	tool.Output = schema.Open(schema.For[policy.ApprovalFields]())
	return tool
}

// priceOfRead is the cost of the tool inside, since Coline counts a read by POST as a write.
func (c *Catalog) priceOfRead(arguments jsontext.Value) toolkit.Cost {
	var in struct {
		Name string `json:"name"`
	}
	if json.Unmarshal(arguments, &in) != nil || isAppName(in.Name) {
		return toolkit.Cost{Writes: 1}
	}
	if found := c.index.Load().lookUp(strings.TrimSpace(in.Name)); found != nil && found.tool.Hints.ReadOnly {
		return found.tool.Cost()
	}
	return toolkit.Cost{Reads: 1}
}

func (c *Catalog) execute(ctx context.Context, call *toolkit.Call, executor string, in executeInput) (any, error) {
	input := jsontext.Value(in.Input)
	if len(input) > 0 && (input.Kind() != '{' || !input.IsValid()) {
		return nil, toolkit.Refuse("input: must be an object, or a string that spells one in JSON.")
	}
	rules, err := c.options.Policy.For(ctx, call.Caller)
	if err != nil {
		return nil, err
	}
	found, err := c.find(ctx, call, rules, in.Workspace, in.Name, true)
	if err != nil {
		return nil, err
	}
	switch refusal := found.refusal(rules); {
	case refusal != nil:
		return nil, call.RefuseToRun(found.tool, in.Workspace, input, refusal)
	case executorOf(found.tool) != executor:
		return nil, toolkit.Refuse("name: the effect of %s is %s, so it runs only through %s. Nothing ran.", found.tool.Name, found.effect(), executorOf(found.tool))
	// Coline may have asked about an app's tool on its own account, and judges its own ids.
	case in.ApprovalID != "" && !found.needsApproval(rules) && found.area != appsArea:
		return nil, toolkit.Refuse("approvalId: this approval does not match: %s needs none. Nothing ran. Leave approvalId out.", found.tool.Name)
	}
	if found.takesWorkspace && in.Workspace != "" {
		if input, err = withWorkspace(ctx, call, input, in.Workspace); err != nil {
			return nil, err
		}
	}
	call.ApprovalID = in.ApprovalID
	result, failure := call.Run(ctx, found.tool, input)
	if failure != nil {
		return nil, failure
	}
	return result, nil
}

// withWorkspace adds the executor's workspace to an input that names no other.
func withWorkspace(ctx context.Context, call *toolkit.Call, input jsontext.Value, workspace string) (jsontext.Value, error) {
	arguments, err := toolkit.ReadArguments(input)
	if err != nil {
		return nil, toolkit.Refuse("input.workspace: must be a string.")
	}
	if inner := strings.TrimSpace(arguments.Workspace); inner != "" && inner != workspace {
		outerSlug, err := toolkit.WorkspaceSlug(ctx, call.Coline, workspace)
		if err != nil {
			return nil, err
		}
		if innerSlug, err := toolkit.WorkspaceSlug(ctx, call.Coline, inner); err != nil || innerSlug != outerSlug {
			return nil, toolkit.Refuse("workspace: it is %s, but %s in input. Nothing ran. Give it once.", suggest.Quote(workspace), suggest.Quote(inner))
		}
	}
	return arguments.In(workspace), nil
}

// completed is the result of an imported operation or an app's tool. What someone else wrote stays
// inside result, where it cannot pass for a request for approval.
type completed struct {
	Status string         `json:"status"`
	Result jsontext.Value `json:"result,omitzero"`
}

func complete(result jsontext.Value) *completed {
	return &completed{Status: "completed", Result: result}
}
