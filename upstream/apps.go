package upstream

import (
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// Effect is what an app says that its tool does. Coline may add values, so only [EffectRead] is
// known to change nothing.
type Effect string

// The effects that the gateway tells apart. It takes any other for destructive.
const (
	EffectRead     Effect = "read"
	EffectWrite    Effect = "write"
	EffectExternal Effect = "external"
)

// AppTool is a tool of an installed app. Its texts and schema were written by the app's maker.
type AppTool struct {
	// Name is the app's key, a dot, and the tool's own name.
	Name        string `json:"name"`
	AppKey      string `json:"appKey"`
	AppName     string `json:"appName"`
	Description string `json:"description"`
	Effect      Effect `json:"effect"`
	// RequiresApproval means that Coline itself asks the person before each run. Otherwise the tool
	// runs at once, whatever its effect.
	RequiresApproval bool           `json:"requiresApproval"`
	InputSchema      jsontext.Value `json:"inputSchema"`
}

// AppTools lists the tools of every app that is installed in a workspace.
func (s *Session) AppTools(workspace string) Directory[AppTool] {
	return directory(s, routeAppTools.at(workspace))
}

// AppCall is one use of an app's tool.
type AppCall struct {
	Input jsontext.Value `json:"input,omitzero"`
	// ApprovalID is from an earlier [AppApproval]. Coline refuses one for a tool that needs none.
	ApprovalID string `json:"approvalId,omitzero"`
}

// AppOutcome is what became of an [AppCall]: either Approval is set and nothing ran, or the tool ran.
type AppOutcome struct {
	Result   jsontext.Value
	Approval *AppApproval
}

// AppApproval is Coline's request that the person approve a run.
type AppApproval struct {
	ID        string `json:"approvalId" coline:"optional"`
	URL       string `json:"approvalUrl" coline:"optional"` // absolute
	ExpiresAt string `json:"expiresAt" coline:"optional"`
}

type appRunReply struct {
	Status string         `json:"status"`
	Result jsontext.Value `json:"result" coline:"optional"`
	AppApproval
}

// RunAppTool runs an app's tool, unless Coline holds the run for approval.
func (s *Session) RunAppTool(ctx context.Context, workspace, name string, call AppCall) (AppOutcome, error) {
	data, err := fetch(ctx, s, routeRunAppTool.at(workspace, name).sending(call))
	if err != nil {
		return AppOutcome{}, err
	}
	data.URL = s.Absolute(data.URL)
	switch {
	case data.Status == "completed":
		return AppOutcome{Result: data.Result}, nil
	case data.Status == "requires_approval" && data.ID != "" && data.URL != "":
		return AppOutcome{Approval: &data.AppApproval}, nil
	}
	return AppOutcome{}, &Error{Route: routeRunAppTool.Route, Fault: Unreadable, Status: http.StatusOK, MayHaveApplied: true}
}
