package config

import (
	"cmp"
	"net/url"
	"strings"
	"time"
)

// Catalog says which of Coline's operations /agent offers beside the gateway's own tools.
type Catalog struct {
	// A JSON file with Coline's OpenAPI description.
	OpenAPIFile string `json:"openapi_file,omitempty"`

	// Where Coline serves that description: a path, or a URL on site_url or upstream.
	OpenAPIURL string `json:"openapi_url,omitempty"`

	// How often the description is read again. Default: 15m.
	Refresh Duration `json:"refresh,omitzero"`

	// The imported operations that may change things, by operationId or tool name. "*" allows all.
	// Default: none.
	AllowWrites []string `json:"allow_writes,omitempty"`

	// By operationId or tool name, the area of an imported operation whose path does not show it, or "other"
	// if it works in none. Without this, such an operation is off while any rule could concern it.
	Areas map[string]string `json:"areas,omitempty"`
}

func (r *resolver) catalog(c Catalog, whole Config) Catalog {
	c.OpenAPIFile, c.OpenAPIURL = r.text(c.OpenAPIFile), r.pathOnColine(r.text(c.OpenAPIURL), whole)
	c.AllowWrites = r.list(c.AllowWrites)
	c.Refresh = cmp.Or(c.Refresh, Duration(15*time.Minute))
	switch {
	case c.OpenAPIFile != "" && c.OpenAPIURL != "":
		r.refuse("catalog", "both openapi_file and openapi_url are set; keep one")
	case c.OpenAPIFile == "" && c.OpenAPIURL == "" && c.AllowWrites != nil:
		r.refuse("catalog allow_writes", "nothing is imported; set openapi_url or openapi_file")
	}
	if time.Duration(c.Refresh) < time.Second {
		r.refuse("catalog refresh", "%s is too short; use 1s or more", time.Duration(c.Refresh))
	}
	return c
}

func (r *resolver) pathOnColine(address string, whole Config) string {
	if address == "" {
		return ""
	}
	u, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(u.Path, "/") || u.RawQuery != "" || u.User != nil ||
		u.Scheme+u.Host != "" && Origin(u) != whole.SiteURL && Origin(u) != whole.Upstream {
		r.refuse("catalog openapi_url", "not a plain address on site_url or upstream; write it like %s/openapi/app-platform", whole.APIPrefix)
		return ""
	}
	return u.Path
}
