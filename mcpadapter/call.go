package mcpadapter

import (
	"bytes"
	"context"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/cancel"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// Results are structs, which cannot repeat a name, so the encoder need not check.
var resultOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func (s *Server) callTool(ctx context.Context, access *grant.Access, m *message, out *bytes.Buffer) *rpcError {
	ctx, done := s.options.Calls.Track(ctx, callKey(access, m.ID))
	defer done()

	result, failure := s.options.Runner.Run(ctx, m.tool, s.caller(access), m.params.Arguments)
	if failure == nil {
		return s.writeResult(out, result)
	}
	if refusal := connectionError(failure); refusal != nil {
		return refusal
	}
	// Some clients check structuredContent against the output schema even here, so there is none.
	out.WriteString(`"isError":true`)
	writeTextContent(out, []byte(failure.Message))
	return nil
}

func (s *Server) caller(access *grant.Access) toolkit.Caller {
	return toolkit.Caller{Coline: s.options.Coline.As(access.PersonID, access), Scopes: access.Scopes, ClientID: access.ClientID}
}

// connectionError is the refusal for a failure that concerns the connection and not the call, or nil.
func connectionError(failure *toolkit.Failure) *rpcError {
	switch {
	case failure.SignedOut:
		return httpError(http.StatusUnauthorized, "%s", failure.Message)
	case failure.Unavailable:
		return httpError(http.StatusServiceUnavailable, "%s", failure.Message)
	}
	return nil
}

// writeResult encodes a result once, and quotes those bytes for the text copy.
func (s *Server) writeResult(out *bytes.Buffer, result any) *rpcError {
	out.WriteString(`"structuredContent":`)
	start := out.Len()
	if err := json.MarshalWrite(out, result, resultOptions); err != nil {
		s.options.Log.Error("a result could not be encoded", zap.Error(err))
		return newError(http.StatusOK, codeInternal, "The tool ran, but its result could not be encoded.")
	}
	size := out.Len() - start
	out.Grow(size + size/4 + 256) // room for the copy, its escapes and the trailer
	writeTextContent(out, out.Bytes()[start:])
	return nil
}

func writeTextContent(out *bytes.Buffer, text []byte) {
	out.WriteString(`,"content":[{"type":"text","text":`)
	quoted, _ := jsontext.AppendQuote(out.AvailableBuffer(), text) // it mends bad UTF-8 as it reports it
	out.Write(quoted)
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
