package mcpadapter

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

var (
	jsonType   = []string{"application/json"}
	streamType = []string{"text/event-stream"}
	noStore    = []string{"no-store"}
)

type errorResponse struct {
	JSONRPC string         `json:"jsonrpc"`
	ID      jsontext.Value `json:"id,omitzero"`
	Error   *rpcError      `json:"error"`
}

func (x exchange) encodeError(id jsontext.Value, refusal *rpcError) []byte {
	if id == nil && !omitsUnknownID(x.r.Header) {
		id = jsontext.Value("null")
	}
	encoded, _ := json.Marshal(errorResponse{"2.0", id, refusal}, jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true)) // these types always encode
	return encoded
}

// refuse answers every request in an envelope with the same error.
func (x exchange) refuse(request envelope, refusal *rpcError) {
	var replies []rawjson.Member
	for _, m := range request.messages {
		if m.needsReply() {
			replies = append(replies, rawjson.Member{Value: x.encodeError(m.ID, refusal)})
		}
	}
	switch {
	case replies == nil:
		x.send(refusal.status, x.encodeError(nil, refusal))
	case request.batch:
		x.send(refusal.status, rawjson.Join('[', replies))
	default:
		x.send(refusal.status, replies[0].Value)
	}
}

func (x exchange) send(status int, body []byte) {
	header := x.w.Header()
	header["Content-Type"], header["Cache-Control"] = jsonType, noStore
	switch {
	case status == http.StatusOK && acceptsOnlyStream(x.r.Header):
		header["Content-Type"] = streamType
		body = slices.Concat([]byte("event: message\ndata: "), body, []byte("\n\n"))
	case status == http.StatusServiceUnavailable:
		httpx.SetRetrySoon(header)
	case status == http.StatusUnauthorized && header.Get("WWW-Authenticate") == "":
		header.Set("WWW-Authenticate", x.options.Challenge(x.options.Endpoint, grant.ErrInvalidToken))
	case status == http.StatusForbidden && header.Get("WWW-Authenticate") == "" && x.admitted:
		header.Set("WWW-Authenticate", x.options.Challenge(x.options.Endpoint, grant.ErrInsufficientScope))
	}
	header["Content-Length"] = []string{strconv.Itoa(len(body))}
	x.w.WriteHeader(status)
	_, _ = x.w.Write(body) // a client that has left cannot be told
}

func acceptsOnlyStream(header http.Header) bool {
	accept := strings.ToLower(strings.Join(header["Accept"], ","))
	return strings.Contains(accept, "text/event-stream") && !strings.Contains(accept, "application/json") && !strings.Contains(accept, "/*")
}
