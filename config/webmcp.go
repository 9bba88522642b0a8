package config

import (
	"cmp"
	"encoding/base64"
	"net/url"
)

const (
	colineSite = "https://coline.app"
	colineDocs = "https://docs.coline.app/llms.txt"
)

// WebMCP sets up the tools that the site's pages offer to an agent in the browser. A source is a URL,
// or a path on site_url.
type WebMCP struct {
	// Leaves pages unchanged, for a site that includes /_webmcp/script.js itself.
	NoInject bool `json:"no_inject,omitempty"`

	// A token from Chrome's WebMCP origin trial, sent with each page.
	OriginTrial string `json:"origin_trial,omitempty"`

	// The indexes of the documentation, in llms.txt form. Default: /llms.txt, and for coline.app
	// also https://docs.coline.app/llms.txt.
	Docs []string `json:"docs,omitempty"`

	// The pricing page. Default: /pricing.
	Pricing string `json:"pricing,omitempty"`

	// The status endpoint. Default: the one that /.well-known/api-catalog links to.
	Status string `json:"status,omitempty"`
}

func (r *resolver) webMCP(c WebMCP, whole Config) WebMCP {
	c.OriginTrial = r.text(c.OriginTrial)
	if _, err := base64.StdEncoding.DecodeString(c.OriginTrial); err != nil {
		r.refuse("webmcp origin_trial", "not a token; copy it whole from Chrome's origin trials console")
	}
	c.Docs = r.each(c.Docs, func(index string) string { return r.source("docs", index, whole.SiteURL) })
	if len(c.Docs) == 0 {
		c.Docs = []string{whole.SiteURL + "/llms.txt"}
		if whole.SiteURL == colineSite {
			c.Docs = append(c.Docs, colineDocs)
		}
	}
	c.Pricing = r.source("pricing", cmp.Or(r.text(c.Pricing), "/pricing"), whole.SiteURL)
	c.Status = r.source("status", r.text(c.Status), whole.SiteURL)
	return c
}

func (r *resolver) source(setting, value, site string) string {
	if value == "" {
		return ""
	}
	if value[0] == '/' {
		value = cmp.Or(site, colineSite) + value // a missing site_url has its own message
	}
	u, err := url.Parse(value)
	if err != nil || u.User != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		r.refuse("webmcp "+setting, "not a plain URL or a path; write it like https://coline.app/page or /page")
		return ""
	}
	return Origin(u) + u.RequestURI()
}
