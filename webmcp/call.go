package webmcp

import (
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

type callRequest struct {
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	// Page is the path and query that the page is at, and Person the handle of whom it shows.
	Page   string `json:"page"`
	Person string `json:"person"`
}

func signedOut() *refusal {
	return refuse(http.StatusUnauthorized, "Nobody is signed in to Coline in this browser. Ask the person to sign in.")
}

func (x *exchange) call() (jsontext.Value, *refusal) {
	var request callRequest
	if refused := x.read(&request); refused != nil {
		return nil, refused
	}
	named := func(tool *toolkit.Tool) bool { return tool.Name == request.Tool }
	// A call is priced before its caller is known, so this looks among hidden tools too.
	if i := slices.IndexFunc(x.options.WorkspaceTools, named); i >= 0 {
		return x.callAsPerson(x.options.WorkspaceTools[i], request)
	}
	i := slices.IndexFunc(x.options.PublicTools, named)
	if i < 0 {
		return nil, x.noSuchTool(request.Tool)
	}
	if refused := x.admitVisitor(); refused != nil {
		return nil, refused
	}
	return x.run(x.options.PublicTools[i], toolkit.Caller{Coline: x.options.Coline.Anonymous(), ClientID: ClientID}, request.Arguments)
}

func (x *exchange) callAsPerson(tool *toolkit.Tool, request callRequest) (jsontext.Value, *refusal) {
	shown := func(p *person) string { return x.workspaceShown(p, request.Page) }
	// A write never relies on what was kept. Nor does a page whose workspace may be newer than that.
	who, refused := x.admit(tool.CostOf(request.Arguments), func(p *person) bool { return tool.Hints.ReadOnly && (!tool.TakesWorkspace() || shown(p) != "") })
	switch {
	case refused != nil:
		if who != nil && refused.status == http.StatusTooManyRequests {
			x.options.Runner.RecordRefusal(x.r.Context(), x.callerAs(who), tool, request.Arguments, audit.RateLimited, "")
		}
		return nil, refused
	case who == nil:
		return nil, signedOut()
	case !tool.Hints.ReadOnly && request.Person != who.handle():
		return nil, refuse(http.StatusConflict, "Someone else has signed in since this page was loaded. Nothing was changed. Reload the page, and check with the person.")
	}
	caller := x.callerAs(who)
	tool, err := x.menu.ToCall(x.r.Context(), x.options.Runner, caller, tool, request.Arguments)
	switch {
	case err != nil:
		return nil, failed(toolkit.Explain(err))
	case tool == nil: // a hidden tool is like no other name
		return nil, x.noSuchTool(request.Tool)
	}
	return x.run(onPageOf(shown(who), tool), caller, request.Arguments)
}

func (x *exchange) callerAs(who *person) toolkit.Caller {
	return toolkit.Caller{Coline: x.signIn.As(who.id), Scopes: scope.Workspace, ClientID: ClientID, ClientName: "Browser", Quota: x.quota, Unidentified: who.unidentified}
}

func (x *exchange) noSuchTool(name string) *refusal {
	var names []string
	for _, tool := range x.options.PublicTools {
		names = append(names, tool.Name)
	}
	if general, err := x.menu.Under(x.options.Policy.General()); err == nil && !slices.Contains(general.Names, name) {
		names = slices.Concat(general.Names, names)
	}
	return refuse(http.StatusNotFound, "There is no tool %s.%s", suggest.Quote(name), suggest.DidYouMean(name, names))
}

func (x *exchange) run(tool *toolkit.Tool, caller toolkit.Caller, arguments jsontext.Value) (jsontext.Value, *refusal) {
	result, failure := x.options.Runner.Run(x.r.Context(), tool, caller, arguments)
	if failure != nil {
		return nil, failed(failure)
	}
	return result, nil
}

func failed(failure *toolkit.Failure) *refusal {
	if failure.SignedOut {
		return signedOut()
	}
	return refuse(failure.Status(), "%s", failure.Message)
}
