package config

// WebMCP has no settings yet.
type WebMCP struct{}

func (r *resolver) webMCP(c WebMCP, _ Config) WebMCP {
	return c
}
