package upstream

import (
	"context"
	"net/http"
	"net/url"

	"github.com/colineapp/coline-gateway/config"
)

// APICatalogPath is where the site lists its APIs, and links to their status.
const APICatalogPath = "/.well-known/api-catalog"

// PublicTransport fetches Coline's public pages. Those on the site come from the upstream, as API
// calls do, and not by way of the gateway's own front door.
func (c *Client) PublicTransport() http.RoundTripper {
	return publicTransport{c}
}

type publicTransport struct {
	client *Client
}

func (t publicTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	c := t.client
	r = r.Clone(r.Context())
	r.Header["User-Agent"] = userAgent
	if config.Origin(r.URL) != config.Origin(c.site) {
		return http.DefaultTransport.RoundTrip(r)
	}
	r.Host, r.URL.Scheme, r.URL.Host = c.site.Host, c.origin.Scheme, c.origin.Host
	return c.transport.RoundTrip(r)
}

// sendAnonymously makes a request that carries no person's credential, to a path and query on upstream.
func (c *Client) sendAnonymously(ctx context.Context, route *Route, target *url.URL, contentType string, body []byte, understand func([]byte) bool) error {
	target.Scheme, target.Host = c.origin.Scheme, c.origin.Host
	header := http.Header{}
	if body != nil {
		header.Set("Content-Type", contentType)
	}
	if failure := c.Anonymous().send(ctx, route, target, header, body, understand); failure != nil {
		return failure
	}
	return nil
}

func acceptAny([]byte) bool {
	return true
}
