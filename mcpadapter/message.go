package mcpadapter

import (
	"bytes"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

// Limits on a request.
const (
	maxBodySize  = 4 << 20
	maxDepth     = 64
	maxBatchSize = 50
	maxIDLength  = 256
)

// message is one JSON-RPC message from a client. This one strict parse feeds both the limits and
// the call.
type message struct {
	JSONRPC   string         `json:"jsonrpc"`
	ID        jsontext.Value `json:"id"`
	Method    string         `json:"method"`
	RawParams jsontext.Value `json:"params"`
	Result    jsontext.Value `json:"result"`
	Error     jsontext.Value `json:"error"`

	params params
	// modern is set for 2026-07-28, where every request describes itself.
	modern bool
	serve  method
	tool   *toolkit.Tool
	// cost is zero for a message that does not reach Coline.
	cost toolkit.Cost
	// quota is shared by the messages of a request.
	quota *toolkit.Quota
	// refusal is set once the message is known to be unservable.
	refusal *rpcError
}

// params holds the members that the wire layer itself reads.
type params struct {
	Name            string         `json:"name"`
	Arguments       jsontext.Value `json:"arguments"`
	URI             string         `json:"uri"`
	Cursor          string         `json:"cursor"`
	ProtocolVersion string         `json:"protocolVersion"`
	RequestID       jsontext.Value `json:"requestId"`
	Meta            struct {
		ProtocolVersion    *string        `json:"io.modelcontextprotocol/protocolVersion"`
		ClientCapabilities jsontext.Value `json:"io.modelcontextprotocol/clientCapabilities"`
		TraceParent        jsontext.Value `json:"traceparent"`
		TraceState         jsontext.Value `json:"tracestate"`
	} `json:"_meta"`
}

// needsReply is false for notifications, and for responses, which this server never asks for.
func (m *message) needsReply() bool {
	return m.refusal != nil || m.Method != "" && m.ID != nil
}

// envelope is a request's body: one message, or a batch.
type envelope struct {
	messages []*message
	batch    bool
}

// refused is an envelope with no message that can be served.
func refused(refusal *rpcError) envelope {
	return envelope{messages: []*message{{refusal: refusal}}}
}

func parseEnvelope(body []byte) envelope {
	body = bytes.TrimPrefix(body, []byte("\ufeff")) // from a file that Windows saved
	if nestsTooDeeply(body) {
		return refused(invalidRequest("The body nests more than %d levels deep.", maxDepth))
	}
	if jsontext.Value(body).Kind() != '[' {
		return envelope{messages: []*message{parseMessage(body)}}
	}

	members, err := rawjson.Split(nil, body, maxBatchSize)
	switch {
	case errors.Is(err, rawjson.ErrTooMany):
		return refused(invalidRequest("A batch may hold at most %d messages.", maxBatchSize))
	case err != nil:
		return refused(notJSON(err))
	case len(members) == 0:
		return refused(invalidRequest("The batch is empty."))
	}
	parsed := envelope{batch: true}
	for _, member := range members {
		parsed.messages = append(parsed.messages, parseMessage(member.Value))
	}
	return parsed
}

func nestsTooDeeply(body []byte) bool {
	if bytes.Count(body, []byte("{"))+bytes.Count(body, []byte("[")) <= maxDepth {
		return false
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true))
	for decoder.StackDepth() <= maxDepth {
		if _, err := decoder.ReadToken(); err != nil {
			return false // the parse that follows reports a fault
		}
	}
	return true
}

func parseMessage(text jsontext.Value) *message {
	m := new(message)
	err := json.Unmarshal(text, m)
	if _, syntax := errors.AsType[*jsontext.SyntacticError](err); syntax {
		return &message{refusal: notJSON(err)}
	}
	switch {
	case m.ID != nil && !validID(m.ID):
		m.ID, m.refusal = nil, invalidRequest("id must be a string or an integer, of at most %d bytes.", maxIDLength)
	case err != nil, m.JSONRPC != "2.0", m.Method == "" && m.Result == nil && m.Error == nil:
		m.refusal = invalidRequest(`Not a JSON-RPC message. Send an object with "jsonrpc":"2.0" and a string "method".`)
	}
	return m
}

func (m *message) parseParams() *rpcError {
	return m.readParams(&m.params, http.StatusBadRequest)
}

func (m *message) readParams(into any, statusOfRefusal int) *rpcError {
	if m.RawParams == nil {
		return nil
	}
	err := json.Unmarshal(m.RawParams, into)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return newError(statusOfRefusal, codeInvalidParams, "params%s has the wrong JSON type.",
			strings.ReplaceAll(string(wrong.JSONPointer), "/", "."))
	}
	return nil // the syntax was checked with the whole message
}

func validID(id jsontext.Value) bool {
	return len(id) <= maxIDLength && (id.Kind() == '"' || id.Kind() == '0' && !bytes.ContainsAny(id, ".eE"))
}

func notJSON(err error) *rpcError {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return newError(http.StatusBadRequest, codeParse, "The body is not JSON: %v.", err)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return newError(http.StatusBadRequest, codeParse, "The body has the duplicate key %s.", suggest.Quote(syntax.JSONPointer.LastToken()))
	}
	return newError(http.StatusBadRequest, codeParse, "The body is not JSON: %.100v, at byte %d.", syntax.Err, syntax.ByteOffset)
}
