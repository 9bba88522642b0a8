package survey

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog/openapi"
	"github.com/colineapp/coline-gateway/upstream"
)

// Description is Coline's OpenAPI description, as far as it bears on the route table.
type Description struct {
	document *openapi.Document
	// covered holds the operations that are at a route's configured address.
	covered map[*upstream.Route]object
	// others are the rest, with their paths after the API prefix.
	others []operationAddress
}

type operationAddress struct {
	method, path string
}

// ReadDescription matches the operations of an OpenAPI 3 description with the routes.
func ReadDescription(coline *upstream.Client, text []byte, prefix string) (*Description, error) {
	document, err := openapi.Open(text)
	if err != nil {
		return nil, err
	}
	d := &Description{document: document, covered: map[*upstream.Route]object{}}
	ownRoute := coline.OwnRoutes(prefix)
	for _, at := range slices.Sorted(maps.Keys(document.Paths)) {
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			operation := d.within(document.Paths, at, strings.ToLower(method))
			switch route := ownRoute(method, at); {
			case operation == nil:
			case route != nil && coline.SendsTo(route, method, at):
				d.covered[route] = operation
			case strings.HasPrefix(at, prefix+"/"):
				d.others = append(d.others, operationAddress{method, strings.TrimPrefix(at, prefix)})
			}
		}
	}
	return d, nil
}

// Covers is how many routes it describes.
func (d *Description) Covers() int {
	return len(d.covered)
}

// within descends through objects that may be given by reference. It returns nil if one is lacking.
func (d *Description) within(from object, names ...string) object {
	for _, name := range names {
		from, _ = d.document.Follow(from[name])
	}
	return from
}

// schemaOf returns the JSON schema of a request body or a response, or nil if it has none that can be read.
func (d *Description) schemaOf(message object) schema.Plain {
	plain, _ := d.document.Schemas.Flatten(d.within(message, "content", "application/json")["schema"])
	return plain
}

// judge returns false if the description says too little about a route.
func (d *Description) judge(route *upstream.Route) (Finding, bool) {
	operation := d.covered[route]
	if operation == nil {
		return Finding{}, false
	}
	var replies []any
	for status := range d.within(operation, "responses") {
		if strings.HasPrefix(status, "2") {
			replies = append(replies, exampleOf(d.schemaOf(d.within(operation, "responses", status))))
		}
	}
	finding := judgeReplies(route, replies, ByDescription)
	if body := route.Shape().Body; body != nil {
		described := d.schemaOf(d.within(operation, "requestBody"))
		var sent comparison
		sent.compare("request", body, []any{exampleOf(described)})
		for _, name := range slices.Sorted(maps.Keys(schema.Properties(described))) {
			if schema.Requires(described, name) && fieldType(upstream.Fields(body), name) == nil {
				sent.differ("request", "needs %s, which the gateway does not send", suggest.Quote(name))
			}
		}
		finding.Differences, finding.Unseen = append(sent.differences, finding.Differences...), append(sent.unseen, finding.Unseen...)
	}
	switch {
	case len(finding.Differences) > 0:
		finding.Verdict, finding.Reason = FieldsDiffer, ""
	case slices.Contains(finding.Unseen, "request"):
		finding.Verdict = NotChecked
	}
	finding.Basis = ByDescription
	return finding, finding.Verdict != NotChecked
}

// exampleOf makes a value with every field of a schema, and null wherever the schema leaves the form open.
func exampleOf(described any) any {
	plain, _ := described.(schema.Plain)
	switch constant, isText := plain["const"].(string); {
	case isText:
		return constant
	case len(schema.Properties(plain)) > 0:
		example := object{}
		for name, property := range schema.Properties(plain) {
			example[name] = exampleOf(property)
		}
		return example
	case plain["type"] == nil:
		return nil
	case schema.Allows(plain, "array"):
		items, _ := plain["items"].(schema.Plain)
		choices, _ := items["anyOf"].([]any)
		examples := []any{exampleOf(items)}
		for _, choice := range choices {
			examples = append(examples, exampleOf(choice))
		}
		return examples
	case schema.Allows(plain, "string"):
		return "2000-01-01T00:00:00Z" // passes for text and for a time
	case schema.Allows(plain, "integer") || schema.Allows(plain, "number"):
		return 1.0
	case schema.Allows(plain, "boolean"):
		return true
	}
	return nil
}

var parameterPattern = regexp.MustCompile(`\{[^{}]*\}`)

// newAddress returns the method and path, as a route setting takes them, of the one operation that looks
// like a route moved elsewhere, or given another method. It returns "" if there is none, or more than one.
func (d *Description) newAddress(route *upstream.Route) string {
	if d.covered[route] != nil {
		return ""
	}
	bare := func(written string) string { return parameterPattern.ReplaceAllString(written, "{}") }
	ending := func(written string) string { return path.Base(parameterPattern.ReplaceAllString(written, "")) }
	replaces := func(method string) bool { return method == "PUT" || method == "PATCH" }
	var found []string
	for _, other := range d.others {
		parameters := route.Parameters()
		moved := other.method == route.Method && strings.Count(bare(other.path), "{}") == len(parameters) && ending(other.path) == ending(route.Path)
		if !moved && (bare(other.path) != bare(route.Path) || !replaces(other.method) || !replaces(route.Method)) {
			continue
		}
		found = append(found, other.method+" "+parameterPattern.ReplaceAllStringFunc(other.path, func(string) string {
			name := parameters[0]
			parameters = parameters[1:]
			return "{" + name + "}"
		}))
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}

// amend adds what the description says to what Coline's replies have shown.
func (d *Description) amend(route *upstream.Route, finding Finding) Finding {
	if finding.Verdict == RouteMissing || finding.Verdict == NotChecked && route.Mutates {
		finding.NewAddress = d.newAddress(route)
	}
	if finding.Verdict != NotChecked || finding.Failed || finding.LacksScope {
		return finding
	}
	if described, ok := d.judge(route); ok {
		return described
	}
	if route.Mutates && d.covered[route] != nil {
		finding.Reason = "a write that Coline describes only in part"
	}
	return finding
}
