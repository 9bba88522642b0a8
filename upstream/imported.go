package upstream

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

// Coline's codes for an approval of its own that cannot be used.
const (
	CodeApprovalExpired  = "APPROVAL_EXPIRED"
	CodeApprovalMismatch = "APPROVAL_MISMATCH"
	CodeApprovalNotFound = "APPROVAL_NOT_FOUND"
)

// Document reads a public document, such as Coline's OpenAPI description, from a path on upstream.
func (c *Client) Document(ctx context.Context, path string) (document []byte, err error) {
	route := &Route{Name: "document", imported: &endpoint{method: http.MethodGet}}
	err = c.sendAnonymously(ctx, route, &url.URL{Path: path}, "", nil, func(body []byte) bool {
		document = bytes.Clone(body)
		return true
	})
	return document, err
}

// Import makes a route of an operation in an OpenAPI description. Its path includes the API prefix.
func Import(name, method, path string, mutates bool) (*Route, error) {
	compiled, err := compilePattern(path, parameterNames(path))
	return &Route{
		Name: name, Evidence: Published, Method: method, Path: path, Mutates: mutates, imported: &endpoint{method, compiled},
		Operation: operationOf(method, path), parameters: parameterKinds(path),
	}, err
}

// OwnRoutes returns a function that finds the route of the table, as published or as overridden, that
// a method and a whole path are. The names of parameters do not matter.
func (c *Client) OwnRoutes(prefix string) func(method, path string) *Route {
	shape := func(method string, literals []string) string {
		return strings.ToLower(method + " " + strings.Join(literals, "{}"))
	}
	byShape := map[string]*Route{}
	for _, route := range slices.Backward(routeTable) {
		byShape[shape(route.Method, parameterPattern.Split(prefix+route.Path, -1))] = route
		byShape[shape(c.endpoints[route].method, c.endpoints[route].path.literals)] = route
	}
	return func(method, path string) *Route { return byShape[shape(method, parameterPattern.Split(path, -1))] }
}

// ImportedCall is one use of a route from [Import].
type ImportedCall struct {
	// IDs are in the order of the path's parameters.
	IDs   []string
	Query url.Values
	Body  jsontext.Value
}

// CallImported returns the reply's data; or the whole reply, if it has no such wrapper; or nil, if it
// is empty. A reply that is not JSON, such as CSV, comes as one string.
func (s *Session) CallImported(ctx context.Context, route *Route, call ImportedCall) (data jsontext.Value, err error) {
	r := request{route: route, ids: call.IDs, query: call.Query.Encode()}
	if call.Body != nil {
		r.body = call.Body
	}
	err = s.call(ctx, r, func(body []byte) bool {
		var envelope struct {
			Data jsontext.Value `json:"data"`
			// More is what lies beside the data, such as a cursor, and must not be lost.
			More jsontext.Value `json:",embed"` //nolint:staticcheck // it knows only the option's old name
		}
		switch reply := jsontext.Value(bytes.TrimSpace(body)); {
		case len(reply) == 0:
		case json.Unmarshal(reply, &envelope, replyOptions) == nil && envelope.Data != nil && envelope.More == nil:
			data = envelope.Data
		case reply.IsValid(replyOptions):
			data = reply.Clone()
		case reply.Kind() == '{' || !strings.HasPrefix(http.DetectContentType(body), "text/plain"):
			return false
		default:
			data = fastjson.AppendString(nil, body)
		}
		return true
	})
	return data, err
}
