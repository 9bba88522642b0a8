package webmcp

import (
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/scope"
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

func (x *exchange) call() (any, *refusal) {
	var request callRequest
	if refused := x.read(&request); refused != nil {
		return nil, refused
	}
	if tool, ok := x.workspace.byName[request.Tool]; ok {
		return x.callAsPerson(tool, request)
	}
	tool, ok := x.public.byName[request.Tool]
	if !ok {
		names := slices.AppendSeq(slices.Sorted(maps.Keys(x.workspace.byName)), maps.Keys(x.public.byName))
		return nil, refuse(http.StatusNotFound, "There is no tool %s.%s", suggest.Quote(request.Tool), suggest.DidYouMean(request.Tool, names))
	}
	if refused := x.admitVisitor(); refused != nil {
		return nil, refused
	}
	return x.run(tool, toolkit.Caller{Coline: x.options.Coline.Anonymous(), ClientID: ClientID}, request.Arguments)
}

func (x *exchange) callAsPerson(tool pageTool, request callRequest) (any, *refusal) {
	shown := func(p *person) string { return x.workspaceShown(p, request.Page) }
	// A write never relies on what was kept. Nor does a page whose workspace may be newer than that.
	who, refused := x.admit(tool.CostOf(request.Arguments), func(p *person) bool { return tool.Hints.ReadOnly && (!tool.TakesWorkspace() || shown(p) != "") })
	switch {
	case refused != nil:
		return nil, refused
	case who == nil:
		return nil, signedOut()
	case !tool.Hints.ReadOnly && request.Person != who.handle():
		return nil, refuse(http.StatusConflict, "Someone else has signed in since this page was loaded. Nothing was changed. Reload the page, and check with the person.")
	}
	coline := x.signIn.As(who.id)
	arguments, err := tool.place(x.r.Context(), coline, request.Arguments, shown(who))
	if err != nil {
		return nil, failed(toolkit.Explain(err))
	}
	return x.run(tool, toolkit.Caller{Coline: coline, Scopes: scope.Workspace, ClientID: ClientID, Quota: x.quota}, arguments)
}

func (x *exchange) run(tool pageTool, caller toolkit.Caller, arguments jsontext.Value) (any, *refusal) {
	result, failure := x.options.Runner.Run(x.r.Context(), tool.Tool, caller, arguments)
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
