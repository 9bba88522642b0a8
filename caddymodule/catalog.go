package caddymodule

import "github.com/colineapp/coline-gateway/config"

// catalogSettings reads:
//
//	catalog {
//		openapi_url  <path>
//		openapi_file <path>
//		refresh      <duration>
//		allow_writes <operation...>
//	}
func catalogSettings(c *config.Catalog) block {
	return block{
		"openapi_url":  text(&c.OpenAPIURL),
		"openapi_file": text(&c.OpenAPIFile),
		"refresh":      duration(&c.Refresh),
		"allow_writes": list(&c.AllowWrites),
	}
}
