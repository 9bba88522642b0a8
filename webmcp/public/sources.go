// Package public defines the tools of visitors who are signed out: documentation, pricing and status.
// They read only the configured sources and the pages that those list, and send no cookies.
package public

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.uber.org/zap"
	"golang.org/x/net/html/charset"
	"golang.org/x/sync/singleflight"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/cache"
	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	pageLife, statusLife, failureLife = 15 * time.Minute, 30 * time.Second, 10 * time.Second

	fetchTimeout  = 10 * time.Second
	maxRedirects  = 5
	maxPageSize   = 4 << 20
	maxCachedSize = 128 << 20
)

var errOffSite = errors.New("it is not on one of Coline's configured hosts")

// Sources reads Coline's public pages, through a cache.
type Sources struct {
	settings config.WebMCP
	site     string
	// origins are those of the site and the sources.
	origins []string
	client  *http.Client
	log     *zap.Logger

	pages   cache.Cache[string, *page]
	loading singleflight.Group
}

// page is a source's text, or why there is none.
type page struct {
	text string
	// lower is text in lower case, and links are what it lists if it is an index.
	lower string
	links []link
	err   error

	fetched time.Time
}

// NewSources takes a resolved configuration. It touches no network.
func NewSources(cfg config.Config, coline *upstream.Client, log *zap.Logger) *Sources {
	s := &Sources{settings: cfg.WebMCP, site: cfg.SiteURL, log: log, pages: cache.New[string, *page](maxCachedSize)}
	for _, source := range append([]string{cfg.SiteURL, cfg.WebMCP.Pricing, cfg.WebMCP.Status}, cfg.WebMCP.Docs...) {
		if address, err := url.Parse(source); err == nil && source != "" {
			s.origins = append(s.origins, config.Origin(address))
		}
	}
	s.client = &http.Client{Transport: coline.PublicTransport(), Timeout: fetchTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects || !s.allows(next.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	return s
}

// Tools returns the tools that read the sources.
func (s *Sources) Tools() []*toolkit.Tool {
	return []*toolkit.Tool{s.searchDocs(), s.readDoc(), s.getPricing(), s.getStatus()}
}

// Close drops the cache.
func (s *Sources) Close() {
	s.pages.Close()
}

// allows admits the configured origins, and over TLS the site's subdomains.
func (s *Sources) allows(address *url.URL) bool {
	origin := config.Origin(address)
	siteHost, secure := strings.CutPrefix(s.site, "https://")
	return address.User == nil &&
		(slices.Contains(s.origins, origin) || secure && address.Scheme == "https" && strings.HasSuffix(origin, "."+siteHost))
}

// read returns a page that is at most life old. Callers share one fetch, which none of them can cancel.
func (s *Sources) read(ctx context.Context, address string, life time.Duration) (*page, error) {
	p, cached := s.pages.Get(address)
	if !cached {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		select {
		case loaded := <-s.loading.DoChan(address, func() (any, error) {
			return fanout.Guarded(func() (*page, error) { return s.load(address, life), nil })
		}):
			if loaded.Err != nil {
				return nil, loaded.Err
			}
			p = loaded.Val.(*page)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if p.err != nil {
		return nil, toolkit.Fail("%s could not be read just now. Try again later.", address)
	}
	return p, nil
}

func (s *Sources) load(address string, life time.Duration) *page {
	p := &page{fetched: time.Now().UTC().Truncate(time.Second)}
	if p.text, p.err = s.fetch(address); p.err != nil {
		s.log.Warn("a public source could not be read", zap.String("url", address), zap.Error(p.err))
		life = failureLife
	}
	p.lower = strings.ToLower(p.text)
	if slices.Contains(s.settings.Docs, address) {
		p.links = s.parseIndex(address, p.text)
	}
	s.pages.Set(address, p, len(address)+2*len(p.text), life)
	return p
}

func (s *Sources) fetch(address string) (string, error) {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	if !s.allows(request.URL) {
		return "", errOffSite
	}
	request.Header.Set("Accept", "text/markdown, */*;q=0.8")
	response, err := s.client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	contentType := strings.ToLower(response.Header.Get("Content-Type"))
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(contentType, "text/") && !strings.Contains(contentType, "json") {
		return "", fmt.Errorf("it answered HTTP %d with %.64q", response.StatusCode, contentType)
	}
	body, err := httpx.ReadAll(response.Body, maxPageSize)
	if err != nil {
		return "", fmt.Errorf("reading up to %d MiB: %w", maxPageSize>>20, err)
	}
	if !utf8.Valid(body) {
		encoding, _, _ := charset.DetermineEncoding(body, contentType)
		if body, err = encoding.NewDecoder().Bytes(body); err != nil {
			return "", err
		}
	}
	if strings.HasPrefix(contentType, "text/html") {
		return visibleText(body), nil
	}
	return string(body), nil
}
