package integration

import (
	"context"
	"maps"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

var protocolVersions = []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"}

// args are a tool's arguments, which tests need to be able to get wrong.
type args map[string]any

// assistant is the official Go client, signed in as one person.
type assistant struct {
	t       testing.TB
	session *mcp.ClientSession
	tools   map[string]*mcp.Tool
}

// connect gives the official client nothing but the URL: it discovers, registers and signs in.
func (r *replica) connect(email string) *assistant {
	r.t.Helper()
	return r.connectTo("/mcp", email, protocolVersions[0])
}

func (r *replica) connectTo(endpoint, email, version string) *assistant {
	t := r.t
	t.Helper()
	signIn, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		RedirectURL: redirectURI,
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{
			Metadata: &oauthex.ClientRegistrationMetadata{ClientName: "Go SDK", RedirectURIs: []string{redirectURI}},
		},
		AuthorizationCodeFetcher: func(_ context.Context, request *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			callback := newBrowser(t).approve(request.URL, email)
			return &auth.AuthorizationResult{Code: callback.Get("code"), State: callback.Get("state"), Iss: callback.Get("iss")}, nil
		},
	})
	must(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: r.URL + endpoint, OAuthHandler: signIn},
		&mcp.ClientSessionOptions{ProtocolVersion: version})
	must(t, err)
	t.Cleanup(func() { _ = session.Close() }) // the server may be gone by then
	equal(t, "the protocol version", session.InitializeResult().ProtocolVersion, version)

	a := &assistant{t: t, session: session, tools: map[string]*mcp.Tool{}}
	for tool, err := range session.Tools(t.Context(), nil) {
		must(t, err)
		a.tools[tool.Name] = tool
	}
	return a
}

func (a *assistant) try(name string, arguments args) (result *mcp.CallToolResult, text string) {
	a.t.Helper()
	result, err := a.session.CallTool(a.t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil || len(result.Content) != 1 {
		a.t.Fatalf("%s: %v, %+v", name, err, result)
	}
	return result, result.Content[0].(*mcp.TextContent).Text
}

// call runs a tool that should succeed, holds the result to the tool's output schema and to its own
// text copy, and returns that text.
func (a *assistant) call(name string, arguments args) string {
	a.t.Helper()
	result, text := a.try(name, arguments)
	if result.IsError {
		a.t.Fatalf("%s failed: %s", name, text)
	}
	equal(a.t, "the text copy", decode[any](a.t, text), result.StructuredContent)
	schema, err := json.Marshal(a.tools[name].OutputSchema)
	must(a.t, err)
	validate(a.t, compileSchema(a.t, string(schema), ""), text)
	return text
}

// result is call, decoded.
func result[T any](a *assistant, name string, arguments args) T {
	a.t.Helper()
	return decode[T](a.t, a.call(name, arguments))
}

// refused runs a tool that should fail, checks that its message holds each part, and returns it.
func (a *assistant) refused(name string, arguments args, parts ...string) string {
	a.t.Helper()
	result, text := a.try(name, arguments)
	if !result.IsError || result.StructuredContent != nil {
		a.t.Fatalf("%s should fail with text alone, but gave: %.2000s", name, text)
	}
	contains(a.t, text, parts...)
	return text
}

func compileSchema(t testing.TB, document, fragment string) *jsonschema.Schema {
	t.Helper()
	parsed, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(nil)
	must(t, compiler.AddResource("urn:schema", parsed))
	schema, err := compiler.Compile("urn:schema" + fragment)
	must(t, err)
	return schema
}

func validate(t testing.TB, schema *jsonschema.Schema, text string) {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	must(t, err)
	if err := schema.Validate(value); err != nil {
		t.Errorf("%v\nin: %.2000s", err, text)
	}
}

// with returns the arguments and more, as pairs of name and value.
func (a args) with(pairs ...any) args {
	more := maps.Clone(a)
	for i := 0; i < len(pairs); i += 2 {
		more[pairs[i].(string)] = pairs[i+1]
	}
	return more
}
