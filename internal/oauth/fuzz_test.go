package oauth

import (
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/grant"
)

func FuzzParams(f *testing.F) {
	for _, seed := range []string{"a=1&a=2", "state=%ff", "a=%zz;b", `{"code":"x"}`, `{"a":"\ud800"}`, `{"a":1}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, input string) {
		form, _ := parseForm(input)
		object, _ := parseJSONForm([]byte(input))
		// What is accepted gets sealed as JSON, and must not fail there.
		for _, params := range []url.Values{form, object} {
			for _, values := range params {
				if _, err := json.Marshal(values); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func FuzzResource(f *testing.F) {
	const issuer = "https://h.example"
	for _, seed := range []string{issuer, issuer + "/mcp/", "HTTPS://H.example:443/agent", issuer + "@a.example/mcp", issuer + ".a.example"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, resource string) {
		endpoint, err := namedEndpoint(issuer, []string{resource})
		if err != nil || resource == "" {
			return
		}
		u, err := url.Parse(resource)
		if err != nil || !strings.EqualFold(u.Hostname(), "h.example") || endpoint != grant.Endpoint(strings.TrimSuffix(u.Path, "/")) {
			t.Fatalf("%q was taken for %q", resource, endpoint)
		}
	})
}
