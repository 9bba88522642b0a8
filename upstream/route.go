package upstream

import (
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
)

// Evidence says how well a route is known.
type Evidence string

const (
	// Published routes are in Coline's documentation.
	Published Evidence = "published"
	// Assumed routes, or their bodies, are the gateway's own design.
	Assumed Evidence = "assumed"
)

// Route is one operation of Coline's REST API.
type Route struct {
	Name string
	Operation
	Evidence Evidence
	Method   string
	Path     string
	// Mutates is false for a POST that only reads.
	Mutates bool
	// FieldsAreGuessed means that Coline publishes the route but nothing about what it lists.
	FieldsAreGuessed bool

	// parameters holds the kind of item that each parameter of the path names.
	parameters []Kind
	// body and reply are the types that the route is declared with, or nil for [none]. narrow are the
	// types that read a part of the reply.
	body, reply reflect.Type
	narrow      []reflect.Type
	// envelope is the type of the whole reply, on a route that names its payload's field with in.
	envelope reflect.Type
	// bare means that the reply has no "data" wrapper, and anyReply that its form is not relied on.
	bare, anyReply bool
	// absent names the fields that the reply's types have for the sake of other routes.
	absent []string
	// gives is the parameter that the ids of the listed items fill in other routes.
	gives string
	// imported is set on a route from [Import], which is not in the table.
	imported *endpoint
}

var routeTable []*Route

// Routes returns the route table, without overrides.
func Routes() []*Route {
	return slices.Clone(routeTable)
}

// typedRoute is a route that is sent a Body and answers with Data: the payload that in names, or else a struct whose
// first field is the payload. The compiler holds each call to these types, and a survey holds Coline to them.
type typedRoute[Body, Data any] struct {
	*Route
}

// none stands for a body or a reply that a route does not have, or that is not JSON.
type none struct{}

func declare[Body, Data any](route Route) typedRoute[Body, Data] {
	route.body, route.reply = typeUnlessNone[Body](), typeUnlessNone[Data]()
	route.parameters = parameterKinds(route.Path)
	routeTable = append(routeTable, &route)
	return typedRoute[Body, Data]{&route}
}

func typeUnlessNone[T any]() reflect.Type {
	if t := reflect.TypeFor[T](); t != reflect.TypeFor[none]() {
		return t
	}
	return nil
}

// reads declares a GET.
func reads[Data any](name string, op Operation, evidence Evidence, path string) typedRoute[none, Data] {
	return declare[none, Data](Route{Name: name, Operation: op, Evidence: evidence, Method: http.MethodGet, Path: path})
}

// readsByPost declares a POST that changes nothing.
func readsByPost[Body, Data any](name string, op Operation, evidence Evidence, path string) typedRoute[Body, Data] {
	return declare[Body, Data](Route{Name: name, Operation: op, Evidence: evidence, Method: http.MethodPost, Path: path})
}

// changes declares a mutation.
func changes[Body, Data any](name string, op Operation, evidence Evidence, method, path string) typedRoute[Body, Data] {
	return declare[Body, Data](Route{Name: name, Operation: op, Evidence: evidence, Method: method, Path: path, Mutates: true})
}

// narrowed is the same route, for callers that need not decode all of its reply.
func narrowed[Part, Body, Data any](whole typedRoute[Body, Data]) typedRoute[Body, Part] {
	whole.narrow = append(whole.narrow, reflect.TypeFor[Part]())
	return typedRoute[Body, Part](whole)
}

func (r typedRoute[Body, Data]) giving(parameter string) typedRoute[Body, Data] {
	r.gives = parameter
	return r
}

func (r typedRoute[Body, Data]) without(fields ...string) typedRoute[Body, Data] {
	r.absent = fields
	return r
}

func (r typedRoute[Body, Data]) unwrapped() typedRoute[Body, Data] {
	r.bare = true
	return r
}

func (r typedRoute[Body, Data]) withGuessedFields() typedRoute[Body, Data] {
	r.FieldsAreGuessed = true
	return r
}

func (r typedRoute[Body, Data]) withAnyReply() typedRoute[Body, Data] {
	r.anyReply = true
	return r
}

// endpoint is where a route is served once overrides apply.
type endpoint struct {
	method string
	path   pattern
}

func (c *Client) endpointOf(route *Route) endpoint {
	if route.imported != nil {
		return *route.imported
	}
	return c.endpoints[route]
}

func compileRoutes(prefix string, overrides map[string]string) (map[*Route]endpoint, error) {
	endpoints := make(map[*Route]endpoint, len(routeTable))
	var names []string
	for _, route := range routeTable {
		names = append(names, route.Name)
		written, overridden := overrides[route.Name]
		if !overridden {
			written = route.Method + " " + route.Path
		}
		compiled, err := route.compile(prefix, written)
		if err != nil {
			return nil, fmt.Errorf("route %s: %w; write it like %s %s", route.Name, err, route.Method, route.Path)
		}
		endpoints[route] = compiled
	}
	return endpoints, checkNames("route", overrides, names)
}

func (r *Route) compile(prefix, written string) (endpoint, error) {
	words := strings.Fields(written)
	if len(words) != 2 || !strings.HasPrefix(words[1], "/") || strings.ContainsAny(words[1], "?#%") {
		return endpoint{}, fmt.Errorf("%q is not a method and a plain path", written)
	}
	method := strings.ToUpper(words[0])
	if !slices.Contains(r.usableMethods(), method) {
		return endpoint{}, fmt.Errorf("the method must be %s", strings.Join(r.usableMethods(), " or "))
	}
	parameters := parameterNames(r.Path)
	for _, name := range parameters {
		if !slices.Contains(parameterNames(words[1]), name) {
			return endpoint{}, fmt.Errorf("the path lacks {%s}", name)
		}
	}
	path, err := compilePattern(prefix+words[1], parameters)
	return endpoint{method: method, path: path}, err
}

// usableMethods keeps GET from a mutation, because Go's transport repeats a GET that meets a dead
// connection.
func (r *Route) usableMethods() []string {
	if r.Mutates {
		return []string{http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}
	}
	return []string{http.MethodGet, http.MethodPost}
}

func checkNames(setting string, overrides map[string]string, known []string) error {
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s %s: no such name; use one of %s", setting, name, strings.Join(known, ", "))
		}
	}
	return nil
}
