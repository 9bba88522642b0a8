// Package toolkit is how a tool is defined, and the one path that every call of a tool takes.
package toolkit

import (
	"bytes"
	"context"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit/inflight"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
	"github.com/colineapp/coline-gateway/upstream"
)

// Hints tell a client what calling a tool does. All four are always sent, because their defaults
// differ from Go's.
type Hints struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// Reads are the hints of every tool that changes nothing.
var Reads = Hints{ReadOnly: true, Idempotent: true}

// Endpoints is a set of MCP endpoints.
type Endpoints uint8

// The endpoints that can list a tool.
const (
	AtMCP Endpoints = 1 << iota
	AtCatalog
)

// Spec is what a tool's author states about it.
type Spec struct {
	// Title is the name in words, such as "List docs", unless it is set.
	Name, Title, Description string
	// Examples are requests that the tool serves, in the varied words of people and models. search_tools
	// learns from them, and no client is sent them.
	Examples []string
	// Does is what the tool is for, which scope, policy and audit go by. A tool that is named after a route
	// does what that route does, and can leave this out.
	Does []upstream.Operation
	// Spans marks a tool that gives what it may of each thing in Does, and says what it left out.
	Spans bool
	// Scope follows from Does, unless it is set.
	Scope scope.Set
	// Hints are [Reads] for a tool whose operation reads, unless they are set.
	Hints Hints
	// Listed is where tools/list shows the tool. The catalog at /agent holds it in any case.
	Listed Endpoints
	// Calls is how many requests Coline gets for a plain use, once directories are cached.
	// A test holds it to that.
	Calls int
	// MoreCalls says, for the tool reference, what adds to Calls.
	MoreCalls string
	// ReadsByPost marks a read that Coline counts against a person's writes, as the gateway then does.
	ReadsByPost bool
	// Delegates marks a tool that runs another and gives its result, which has already been made to fit.
	Delegates bool
	// Assumed marks a tool that cannot work without a route that Coline has not published.
	// It follows from Does, unless another route for the same operation is published.
	Assumed bool
}

// Tool is the one definition from which every interface and the tool reference are made.
type Tool struct {
	Spec
	// Input and Output are nil for a tool from [DefineForeign], which only the catalog offers.
	Input, Output *jsonschema.Schema
	// InputType and OutputType are what those describe.
	InputType, OutputType reflect.Type
	// Pricing is set on a tool whose cost depends on its arguments, which have not been checked.
	Pricing func(arguments jsontext.Value) Cost

	foreign *schema.Foreign
	run     Func
}

// Func is what a tool does with arguments that fit its schema.
type Func func(ctx context.Context, call *Call, arguments jsontext.Value) (any, error)

// DefineForeign makes a tool whose input someone else has described.
func DefineForeign(spec Spec, input *schema.Foreign, run Func) *Tool {
	return &Tool{Spec: spec, foreign: input, run: run}
}

// Wrap returns a copy of the tool that runs what wrap makes of its function.
func (t *Tool) Wrap(wrap func(next Func) Func) *Tool {
	wrapped := *t
	wrapped.run = wrap(t.run)
	return &wrapped
}

// InputSchema returns the schema of any tool's input, for encoding.
func (t *Tool) InputSchema() any {
	if t.foreign != nil {
		return t.foreign.Plain
	}
	return t.Input
}

func (t *Tool) conform(arguments jsontext.Value) (jsontext.Value, error) {
	if t.foreign != nil {
		return t.foreign.Conform(arguments)
	}
	return schema.Conform(t.Input, arguments)
}

// Define makes a tool from a function. In and Out are structs, tagged as [schema.For] describes.
func Define[In, Out any](spec Spec, run func(context.Context, *Call, In) (Out, error)) *Tool {
	tool := &Tool{
		Spec:       spec.completed(),
		Input:      schema.For[In](),
		Output:     schema.Open(schema.For[Out]()),
		InputType:  reflect.TypeFor[In](),
		OutputType: reflect.TypeFor[Out](),
		run: func(ctx context.Context, call *Call, arguments jsontext.Value) (any, error) {
			var in In
			if err := fastjson.Unmarshal(arguments, &in); err != nil { // they have been conformed
				return nil, err
			}
			if scoped, ok := any(&in).(workspaceScoped); ok {
				if err := scoped.resolveWorkspace(ctx, call); err != nil {
					return nil, err
				}
			}
			out, err := run(ctx, call, in)
			return &out, err
		},
	}
	tool.offerCursor()
	return tool
}

// Caller is who a tool runs for.
type Caller struct {
	Coline *upstream.Session
	Scopes scope.Set
	// ClientID names the MCP client that acts for the person.
	ClientID, ClientName, RedirectURI string
	// ReadOnly is the person's own choice for this connection.
	ReadOnly bool
	// Unidentified is set if Coline did not give the person's id, so that the session has a substitute.
	Unidentified bool
	// Quota is nil for a visitor, whose calls are limited by address.
	Quota *Quota
	// Scratch, if it is set, saves allocating the result, which then lasts only until it is reused.
	Scratch *bytes.Buffer
}

// Principal names the caller. A visitor who is not signed in has no person.
func (c Caller) Principal() inflight.Principal {
	principal := inflight.Principal{Client: c.ClientID}
	if c.Coline != nil {
		principal.Person = c.Coline.PersonID()
	}
	return principal
}
