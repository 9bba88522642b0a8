package upstream

import (
	"fmt"
	"maps"
	"net/http"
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
	Name     string
	Evidence Evidence
	Method   string
	Path     string
	// Mutates is false for a POST that only reads.
	Mutates bool

	// imported is set on a route from [Import], which is not in the table.
	imported *endpoint
}

var routeTable []*Route

// Routes returns the route table, without overrides.
func Routes() []*Route {
	return slices.Clone(routeTable)
}

func reads(name string, evidence Evidence, method, path string) *Route {
	route := &Route{Name: name, Evidence: evidence, Method: method, Path: path}
	routeTable = append(routeTable, route)
	return route
}

func changes(name string, evidence Evidence, method, path string) *Route {
	route := reads(name, evidence, method, path)
	route.Mutates = true
	return route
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
