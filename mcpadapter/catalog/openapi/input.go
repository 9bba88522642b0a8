package openapi

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
)

const (
	// WorkspaceArgument is the name that a path's workspace gets, as in every other tool.
	WorkspaceArgument = "workspace"
	bodyArgument      = "body"
)

// bodyForm is where an operation's body is in its input.
type bodyForm int

const (
	_ bodyForm = iota // no body
	// The body's properties stand beside the parameters.
	spreadBody
	// The body is the argument named body.
	wholeBody
)

type pathArgument struct {
	name string
	// after is the shape of the path before the argument.
	after string
}

var pathParameter = regexp.MustCompile(`/\{[^/]*`)

// shapeOf makes one spelling of paths that differ in letter case or in their parameters' names.
func shapeOf(path string) string {
	return pathParameter.ReplaceAllString(strings.ToLower(path), "/{}")
}

// pathPrefixes holds the shape of each path up to the end of each of its segments.
func pathPrefixes(paths object) map[string]bool {
	prefixes := map[string]bool{}
	for written := range paths {
		for shape := shapeOf(written[:min(len(written), maxPathSize)]); shape != "" && !prefixes[shape]; {
			prefixes[shape], shape = true, shape[:max(0, strings.LastIndexByte(shape, '/'))]
		}
	}
	return prefixes
}

type queryArgument struct {
	name string
	// joined lists go as one value with commas.
	joined bool
}

// inputBuilder collects the properties of an operation's input.
type inputBuilder struct {
	properties schema.Plain
	required   []any
}

func (b *inputBuilder) add(name string, property any, required bool) error {
	if b.properties[name] != nil {
		return fmt.Errorf("it has two inputs named %.100q", name)
	}
	if b.properties[name] = property; required {
		b.required = append(b.required, name)
	}
	return nil
}

func (r *reader) readInput(op *Operation, item, written object) error {
	parameters := map[[2]string]object{}
	for _, listed := range slices.Concat(member[[]any](item, "parameters"), member[[]any](written, "parameters")) {
		parameter, err := r.Follow(listed)
		if err != nil {
			return err
		}
		parameters[[2]string{member[string](parameter, "in"), member[string](parameter, "name")}] = parameter
	}
	input := inputBuilder{properties: schema.Plain{}}
	if err := r.readPath(op, &input, parameters); err != nil {
		return err
	}
	for _, key := range slices.SortedFunc(maps.Keys(parameters), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		switch place, parameter := key[0], parameters[key]; {
		case place == "query":
			if err := r.readQuery(op, &input, key[1], parameter); err != nil {
				return err
			}
		case place != "path" && member[bool](parameter, "required"):
			return fmt.Errorf("it needs the %.20s %.100q, and a tool sets none", place, key[1])
		}
	}
	if err := r.readBody(op, &input, written["requestBody"]); err != nil {
		return err
	}
	op.Input = schema.Plain{"type": "object", "properties": input.properties, "additionalProperties": false}
	if input.required != nil {
		op.Input["required"] = input.required
	}
	return nil
}

func (r *reader) parameterSchema(parameter object) (schema.Plain, error) {
	plain, err := r.Schemas.Flatten(parameter["schema"])
	if err != nil {
		return nil, err
	}
	if description := member[string](parameter, "description"); description != "" {
		plain["description"] = fmt.Sprintf("%.*s", schema.MaxDescription, description)
	}
	if plain["type"] == nil && plain["anyOf"] == nil {
		plain["type"] = "string"
	}
	return plain, nil
}

func (r *reader) readPath(op *Operation, input *inputBuilder, parameters map[[2]string]object) error {
	previous, before := "", ""
	for segment := range strings.SplitSeq(op.Path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			property, err := r.parameterSchema(parameters[[2]string{"path", name}])
			if previous == "workspaces" {
				name, property = WorkspaceArgument, schema.Plain{"type": "string", "description": "Slug from list_workspaces."}
			}
			if err != nil {
				return err
			}
			if err := input.add(name, property, true); err != nil {
				return err
			}
			op.pathArguments = append(op.pathArguments, pathArgument{name, shapeOf(before)})
		}
		previous, before = segment, before+segment+"/"
	}
	return nil
}

func (r *reader) readQuery(op *Operation, input *inputBuilder, name string, parameter object) error {
	property, err := r.parameterSchema(parameter)
	if err != nil {
		return err
	}
	required := member[bool](parameter, "required")
	if property["type"] == "object" || parameter["content"] != nil {
		if required {
			return fmt.Errorf("its query parameter %.100q is an object", name)
		}
		return nil
	}
	op.queryArguments = append(op.queryArguments, queryArgument{name: name, joined: parameter["explode"] == false})
	return input.add(name, property, required)
}

func (r *reader) readBody(op *Operation, input *inputBuilder, written any) error {
	body, err := r.Follow(written)
	if err != nil || body == nil || op.Method == http.MethodGet {
		return err
	}
	media := member[object](member[object](body, "content"), "application/json")
	if media == nil {
		return errors.New("its body is not JSON")
	}
	plain, err := r.Schemas.Flatten(media["schema"])
	if err != nil {
		return err
	}
	if !canSpread(plain, input) {
		op.body = wholeBody
		return input.add(bodyArgument, plain, member[bool](body, "required"))
	}
	op.body = spreadBody
	properties := schema.Properties(plain)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if properties[name].(schema.Plain)["readOnly"] != true {
			_ = input.add(name, properties[name], schema.Requires(plain, name)) // canSpread found no clash
		}
	}
	return nil
}

func canSpread(body schema.Plain, input *inputBuilder) bool {
	properties := schema.Properties(body)
	if len(properties) == 0 || body["anyOf"] != nil || body["additionalProperties"] != nil && body["additionalProperties"] != false {
		return false
	}
	for name := range properties {
		if input.properties[name] != nil || name == WorkspaceArgument {
			return false
		}
	}
	return true
}

// Request is an operation's input, taken apart.
type Request struct {
	// PathValues are in the order of the path's parameters.
	PathValues []string
	// Workspace points at the path value that names one, if any does.
	Workspace *string
	Query     url.Values
	Body      jsontext.Value
}

// Request takes apart an input that fits the operation's schema.
func (op *Operation) Request(input jsontext.Value) (request Request, err error) {
	var arguments map[string]jsontext.Value
	if err := json.Unmarshal(input, &arguments); err != nil {
		return request, err
	}
	request.PathValues = make([]string, len(op.pathArguments))
	for i, argument := range op.pathArguments {
		value := strings.TrimSpace(strings.Join(texts(arguments[argument.name]), ","))
		if op.prefixes[argument.after+strings.ToLower(value)] {
			return request, &schema.Error{Field: argument.name, Problem: "is part of another route, and not an id. Use one from a list or search result."}
		}
		if request.PathValues[i] = value; argument.name == WorkspaceArgument {
			request.Workspace = &request.PathValues[i]
		}
		delete(arguments, argument.name)
	}
	request.Query = url.Values{}
	for _, argument := range op.queryArguments {
		values := texts(arguments[argument.name])
		if argument.joined && values != nil {
			values = []string{strings.Join(values, ",")}
		}
		request.Query[argument.name] = values
		delete(arguments, argument.name)
	}
	switch op.body {
	case spreadBody:
		request.Body, err = json.Marshal(arguments, json.Deterministic(true))
	case wholeBody:
		request.Body = arguments[bodyArgument]
	}
	return request, err
}

// texts spells a value, or each item of a list, for a URL. Null and "" are left out.
func texts(value jsontext.Value) []string {
	var items []jsontext.Value
	if json.Unmarshal(value, &items) != nil {
		items = []jsontext.Value{value}
	}
	var spelt []string
	for _, item := range items {
		var text string
		if json.Unmarshal(item, &text) != nil {
			text = string(item)
		}
		if text != "" {
			spelt = append(spelt, text)
		}
	}
	return spelt
}
