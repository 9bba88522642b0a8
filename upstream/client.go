// Package upstream is the typed client of Coline's REST API. It is the only code that knows
// Coline's paths and fields.
package upstream

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/cache"
)

const (
	connectTimeout     = 10 * time.Second
	idleTimeout        = 30 * time.Second
	maxIdleConnections = 256
)

// Client reaches one Coline. It touches the network only when called.
type Client struct {
	origin      *url.URL
	site        *url.URL
	transport   *http.Transport
	endpoints   map[*Route]endpoint
	links       map[*LinkKind]pattern
	directories directoryCache
	// largeReplies holds a token for each large reply that is being read.
	largeReplies chan struct{}
	signIn       oauth2.Config
	// fromStart holds, by route, whether a conversation's pages were seen to begin with its oldest messages.
	fromStart sync.Map
	// noSchedule holds the people whose combined schedule Coline lately did not serve.
	noSchedule cache.Cache[string, struct{}]
}

// New takes a resolved configuration. Its errors name the setting at fault.
func New(cfg config.Config) (*Client, error) {
	origin, originErr := url.Parse(cfg.Upstream)
	site, siteErr := url.Parse(cfg.SiteURL)
	if err := errors.Join(originErr, siteErr); err != nil {
		return nil, fmt.Errorf("upstream or site_url: %w", err)
	}
	endpoints, routeErr := compileRoutes(cfg.APIPrefix, cfg.Routes)
	links, linkErr := compileLinks(cfg.SiteURL, cfg.Links)
	if err := errors.Join(routeErr, linkErr); err != nil {
		return nil, err
	}
	return &Client{
		origin:       origin,
		site:         site,
		transport:    newTransport(origin, site),
		endpoints:    endpoints,
		links:        links,
		directories:  cache.New[directoryKey, any](maxCachedEntries),
		noSchedule:   cache.New[string, struct{}](maxCachedEntries),
		largeReplies: make(chan struct{}, maxLargeReplies),
		signIn:       signInConfig(cfg, endpoints),
	}, nil
}

func newTransport(origin, site *url.URL) *http.Transport {
	// Go's HTTP/2 client repeats any request whose stream the peer resets with PROTOCOL_ERROR.
	// Its HTTP/1 client repeats a mutation only if none of it was written, or if it carries an
	// Idempotency-Key, which the gateway never sends.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	transport := &http.Transport{
		Protocols:              &protocols,
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout:    connectTimeout,
		IdleConnTimeout:        idleTimeout,
		MaxIdleConnsPerHost:    maxIdleConnections,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderSize,
	}
	if _, err := netip.ParseAddr(origin.Hostname()); err == nil {
		// An origin at a bare address presents the site's certificate.
		transport.TLSClientConfig = &tls.Config{ServerName: site.Hostname()}
	}
	return transport
}

// Close drops idle connections and cached directories.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
	c.directories.Close()
	c.noSchedule.Close()
}
