package mcpclient

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/colineapp/coline-gateway/internal/cache"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/httpx"
	"github.com/colineapp/coline-gateway/internal/httpx/outbound"
)

const (
	maxCached        = 500
	minFreshness     = time.Minute
	defaultFreshness = time.Hour
	// maxFreshness also bounds the use of an old copy while its host is down.
	maxFreshness = 24 * time.Hour
)

// ErrUnreachable means that a client's own host did not answer. That says nothing against the client.
var ErrUnreachable = errors.New("the client's host did not serve its document")

// errMaintenance marks a web page or a temporary redirect, as a host gives during maintenance. It is no
// document, but neither does it withdraw one that was fetched before.
var errMaintenance = errors.New("the host seems to be under maintenance")

// remote fetches and caches one kind of document that clients publish. It caches no failure.
type remote[T any] struct {
	Options
	kind     string
	maxBytes int
	parse    func(url string, body []byte) (T, error)

	cache    cache.Cache[string, fetched[T]]
	fetching singleflight.Group
}

type fetched[T any] struct {
	value     T
	at        time.Time
	freshness time.Duration
}

func newRemote[T any](options Options, kind string, maxBytes int, parse func(string, []byte) (T, error)) *remote[T] {
	return &remote[T]{Options: options, kind: kind, maxBytes: maxBytes, parse: parse, cache: cache.New[string, fetched[T]](maxCached)}
}

func (r *remote[T]) get(ctx context.Context, url string) (T, error) {
	return r.getNewerThan(ctx, url, maxFreshness)
}

func (r *remote[T]) getNewerThan(ctx context.Context, url string, maxAge time.Duration) (T, error) {
	cached, isCached := r.cache.Get(url)
	age := r.Now().Sub(cached.at)
	if isCached && age < min(cached.freshness, maxAge) {
		return cached.value, nil
	}
	// Others may be waiting for this fetch, and the outbound client has its own deadline.
	value, err, _ := r.fetching.Do(url, func() (any, error) { return r.fetch(context.WithoutCancel(ctx), url) })
	switch {
	case err == nil:
	case !errors.Is(err, ErrUnreachable) && !errors.Is(err, errMaintenance):
		r.cache.Delete(url)
	case isCached && age < maxFreshness:
		r.Log.Warn("using an old copy of a client's "+r.kind, zap.Error(err))
		return cached.value, nil
	}
	return value.(T), err
}

func (r *remote[T]) fetch(ctx context.Context, url string) (T, error) {
	var value T
	got, err := r.request(ctx, url)
	if err == nil {
		value, err = r.parse(url, got.body)
	}
	switch {
	case err == nil:
		r.cache.Set(url, fetched[T]{value: value, at: r.Now(), freshness: freshness(got.cacheControl)}, 0, maxFreshness)
	case !errors.Is(err, ErrUnreachable):
		err = oautherr.New(oautherr.InvalidClient, "The client's %s cannot be used: %v.", r.kind, err)
		if got.looksLikeMaintenance() {
			err = errors.Join(err, errMaintenance)
		}
	}
	return value, err
}

// download is as much as was read of a host's answer.
type download struct {
	status       int
	cacheControl string
	body         []byte
}

func (d download) looksLikeMaintenance() bool {
	return d.status == http.StatusFound || d.status == http.StatusSeeOther || d.status == http.StatusTemporaryRedirect ||
		bytes.HasPrefix(bytes.TrimSpace(d.body), []byte("<"))
}

// request's errors, other than [ErrUnreachable], are fit to show: they tell nothing of our network.
func (r *remote[T]) request(ctx context.Context, url string) (download, error) {
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return download{}, errors.New("its URL is malformed")
	}
	get.Header.Set("Accept", "application/json")
	get.Header.Set("User-Agent", "coline-gateway")
	response, err := r.Outbound.Do(get)
	if errors.Is(err, outbound.ErrForbidden) {
		return download{}, outbound.ErrForbidden
	}
	if err != nil {
		return download{}, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	defer func() { _ = response.Body.Close() }()

	switch status := response.StatusCode; {
	case status == http.StatusOK:
	case status < http.StatusBadRequest, status == http.StatusNotFound, status == http.StatusGone:
		return download{status: status}, fmt.Errorf("its URL answers with status %d", status)
	default: // a firewall's 403 passes like an outage, and must not sign anyone out
		return download{}, fmt.Errorf("%w: %s answers with status %d", ErrUnreachable, url, status)
	}
	body, err := httpx.ReadAll(response.Body, int64(r.maxBytes))
	if errors.Is(err, httpx.ErrTooLarge) {
		return download{body: body}, fmt.Errorf("it is larger than %d KiB", r.maxBytes>>10)
	}
	if err != nil {
		return download{}, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return download{status: response.StatusCode, cacheControl: response.Header.Get("Cache-Control"), body: body}, nil
}

// freshness reads a Cache-Control header, within the gateway's own bounds.
func freshness(cacheControl string) time.Duration {
	lifetime := defaultFreshness
	for directive := range strings.SplitSeq(strings.ToLower(cacheControl), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(directive), "="); name {
		case "no-store", "no-cache":
			return minFreshness
		case "max-age":
			seconds, _ := strconv.ParseInt(strings.Trim(value, `"`), 10, 32) // clamps what is too large, and makes nonsense 0
			lifetime = time.Duration(seconds) * time.Second
		}
	}
	return min(max(lifetime, minFreshness), maxFreshness)
}
