package upstream_test

import (
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/upstream"
)

type describedRoute struct {
	method, path string
	evidence     upstream.Evidence
}

// describedRoutes reads the OpenAPI file of assumed routes, by operation id.
func describedRoutes(t *testing.T) map[string]describedRoute {
	t.Helper()
	text, err := os.ReadFile("../docs/assumed-routes.openapi.json")
	if err != nil {
		t.Fatal(err)
	}
	var file struct {
		Paths map[string]map[string]jsontext.Value `json:"paths"`
	}
	if err := json.Unmarshal(text, &file); err != nil {
		t.Fatal(err)
	}
	grades := map[string]upstream.Evidence{"route": upstream.Assumed, "fields": upstream.Published}
	described := map[string]describedRoute{}
	for path, item := range file.Paths {
		delete(item, "parameters")
		for method, value := range item {
			var operation struct {
				ID      string `json:"operationId"`
				Assumed string `json:"x-coline-assumed"`
			}
			if err := json.Unmarshal(value, &operation); err != nil {
				t.Fatal(err)
			}
			described[operation.ID] = describedRoute{strings.ToUpper(method), path, grades[operation.Assumed]}
		}
	}
	return described
}

func TestRouteTableAgreesWithAssumedRoutesFile(t *testing.T) {
	described := describedRoutes(t)
	unlisted := maps.Clone(described)
	for _, route := range upstream.Routes() {
		delete(unlisted, route.Name)
		inFile, isDescribed := described[route.Name]
		inTable := describedRoute{route.Method, route.Path, route.Evidence}
		if (isDescribed || route.Evidence == upstream.Assumed) && inFile != inTable {
			t.Errorf("%s: the table has %v, the file %v", route.Name, inTable, inFile)
		}
	}
	for name := range unlisted {
		t.Errorf("%s: in the file but not in the table", name)
	}
}

func TestRoutesAreListedOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, route := range upstream.Routes() {
		for _, key := range []string{route.Name, route.Method + " " + route.Path} {
			if seen[key] {
				t.Errorf("%s is in the table twice", key)
			}
			seen[key] = true
		}
	}
}
