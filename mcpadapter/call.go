package mcpadapter

import (
	"bytes"
	"context"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx/buffers"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/telemetry/tracing"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
	"github.com/colineapp/coline-gateway/mcpadapter/cancel"
)

func (s *Server) callTool(ctx context.Context, access *grant.Access, m *message, out *bytes.Buffer) *rpcError {
	caller := s.caller(access)
	tool, err := s.menu.ToCall(ctx, s.options.Runner, caller, m.tool, m.params.Arguments)
	switch {
	case err != nil:
		return rulesUnknown(err)
	case tool == nil: // a hidden tool is like no other name
		return noSuchTool(m.tool.Name, nil)
	}
	caller.Scratch = buffers.Get()
	defer buffers.Put(caller.Scratch)
	result, failure := s.run(ctx, access, caller, m, tool, m.params.Arguments)
	switch {
	case failure == nil:
		writeResult(out, result)
	case failure.Status() == http.StatusOK:
		writeToolError(out, failure.Message)
	default:
		return failed(failure, "")
	}
	return nil
}

// writeToolError writes no structuredContent, which some clients check against the output schema even here.
func writeToolError(out *bytes.Buffer, message string) {
	out.WriteString(`"isError":true`)
	writeTextContent(out, []byte(message))
}

// run runs a tool so that the client can cancel the request.
func (s *Server) run(ctx context.Context, access *grant.Access, caller toolkit.Caller, m *message, tool *toolkit.Tool, arguments jsontext.Value) (jsontext.Value, *toolkit.Failure) {
	ctx = tracing.FromMessage(ctx, rawjson.Text(m.params.Meta.TraceParent), rawjson.Text(m.params.Meta.TraceState))
	ctx, done := s.options.Calls.Track(ctx, callKey(access, m.ID))
	defer done()
	caller.Quota = m.quota
	return s.options.Runner.Run(ctx, tool, caller, arguments)
}

func (s *Server) caller(access *grant.Access) toolkit.Caller {
	scopes := access.Scopes
	if s.options.Endpoint == grant.Catalog {
		scopes = catalogScopes(scopes)
	}
	return toolkit.Caller{
		Coline: s.options.Coline.As(access.PersonID, access), Scopes: scopes, ReadOnly: access.ReadOnly,
		ClientID: access.ClientID, ClientName: access.ClientName, RedirectURI: access.RedirectURI,
	}
}

// catalogScopes is what a token may do at /agent, where tools.read and tools.write alone decide.
func catalogScopes(held scope.Set) scope.Set {
	if held.Has(scope.ToolsWrite) {
		return scope.ToolsRead | scope.ToolsWrite | scope.Workspace
	}
	return scope.ToolsRead | scope.WorkspaceRead | scope.MailRead | scope.MessagesRead | scope.TaskboardsRead | scope.CalendarRead | scope.FilesRead
}

// writeResult quotes a result's own bytes for the text copy.
func writeResult(out *bytes.Buffer, result jsontext.Value) {
	out.WriteString(`"structuredContent":`)
	out.Write(result)
	writeTextContent(out, result)
}

func writeTextContent(out *bytes.Buffer, text []byte) {
	out.WriteString(`,"content":[{"type":"text","text":`)
	fastjson.WriteString(out, text)
	out.WriteString("}]")
}

// notify acts on a notification. Only a cancellation needs anything done.
func (s *Server) notify(ctx context.Context, access *grant.Access, m *message) {
	if m.Method == "notifications/cancelled" && m.parseParams() == nil && validID(m.params.RequestID) {
		s.options.Calls.Cancel(ctx, callKey(access, m.params.RequestID))
	}
}

func callKey(access *grant.Access, id jsontext.Value) cancel.Key {
	if bytes.ContainsRune(id, '\\') {
		id = id.Clone()
		_ = id.Canonicalize() // it was parsed already
	}
	return cancel.Key{Grant: access.GrantID, Request: string(id)}
}
