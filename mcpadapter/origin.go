package mcpadapter

import (
	"net/url"
	"slices"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/httpx"
)

// allowOrigin admits a request from no browser or from an allowed origin, and lets that origin read
// the reply. Loopback origins are allowed for tools like the Inspector: the endpoint takes no
// cookies, so a page still needs a token of its own.
func (x exchange) allowOrigin() bool {
	origin := x.r.Header.Get("Origin")
	if origin == "" {
		return true
	}
	header := x.w.Header()
	header.Add("Vary", "Origin")
	if !originAllowed(&x.options.Config, origin) {
		return false
	}
	httpx.AllowOrigin(header, origin)
	return true
}

func originAllowed(cfg *config.Config, origin string) bool {
	if slices.Contains(cfg.AllowedOrigins, "*") {
		return true
	}
	parsed, err := url.Parse(origin)
	if err != nil {
		return false
	}
	origin = config.Origin(parsed)
	return origin == cfg.PublicURL || origin == cfg.SiteURL || slices.Contains(cfg.AllowedOrigins, origin) || config.IsLoopback(parsed.Hostname())
}
