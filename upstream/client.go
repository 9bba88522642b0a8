// Package upstream is the typed client of Coline's REST API. It is the only code that knows
// Coline's paths and fields.
package upstream

import (
	"errors"
	"fmt"
	"net/url"
	"sync"
	"sync/atomic"

	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/cache"
)

// Client reaches one Coline. It touches the network only when called.
type Client struct {
	origin      *url.URL
	site        *url.URL
	transport   transport
	endpoints   map[*Route]endpoint
	links       map[*LinkKind]pattern
	directories directoryCache
	// reading holds a channel for each directory that a person is reading, which closes at the end.
	reading sync.Map
	// largeReplies holds a token for each large reply that is being read.
	largeReplies chan struct{}
	signIn       oauth2.Config
	// fromStart holds, by route, whether a conversation's pages were seen to begin with its oldest messages.
	fromStart sync.Map
	// threadStamps is the [StampEvidence] for a message and the replies to it.
	threadStamps atomic.Int32
	// repliesMoveConversations is set once a reply has been seen to move its conversation's updatedAt.
	repliesMoveConversations atomic.Bool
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
		largeReplies: make(chan struct{}, maxLargeReplies),
		signIn:       signInConfig(cfg, endpoints),
	}, nil
}

// Close drops idle connections and cached directories.
func (c *Client) Close() {
	c.transport.CloseIdleConnections()
	c.directories.Close()
}
