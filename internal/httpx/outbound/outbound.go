// Package outbound is the one HTTP client for URLs that come from outside the configuration.
package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/colineapp/coline-gateway/config"
)

const (
	requestTimeout = 10 * time.Second
	maxHeaderBytes = 32 << 10
)

// ErrForbidden means that a URL is not https, or leads to an address that may not be reached.
var ErrForbidden = errors.New("the destination is not a public https address")

// Client reaches public addresses and the operator's allowed ranges, over https. It uses no proxy and
// follows no redirect, since either would go round the check.
type Client struct {
	guard *ssrf.Guardian
	http  *http.Client
}

// New takes resolved settings, and touches no network.
func New(settings config.Outbound) (*Client, error) {
	var ranges []netip.Prefix
	for _, written := range settings.AllowRanges {
		ranges = append(ranges, netip.MustParsePrefix(written))
	}
	roots, err := trustedRoots(settings.CAFile)
	if err != nil {
		return nil, fmt.Errorf("outbound ca_file: %w; name a readable PEM file of certificates", err)
	}

	// A range matches only addresses of its own family, so both lists may hold them all.
	c := &Client{guard: ssrf.New(ssrf.WithAnyPort(), ssrf.WithAllowedV4Prefixes(ranges...), ssrf.WithAllowedV6Prefixes(ranges...))}
	dialer := &net.Dialer{
		Timeout: requestTimeout,
		// This sees the address that is really dialled, so a DNS answer that changes gains nothing.
		ControlContext: func(_ context.Context, network, address string, _ syscall.RawConn) error {
			return c.Check(network, address)
		},
	}
	c.http = &http.Client{
		Timeout:       requestTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSClientConfig:        &tls.Config{RootCAs: roots},
			TLSHandshakeTimeout:    requestTimeout,
			ForceAttemptHTTP2:      true,
			MaxIdleConns:           256,
			MaxIdleConnsPerHost:    64, // most deliveries go to a few hosts
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: maxHeaderBytes,
		},
	}
	return c, nil
}

// trustedRoots returns nil, which means the system's, when no file is named.
func trustedRoots(file string) (*x509.CertPool, error) {
	if file == "" {
		return nil, nil
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no certificate", file)
	}
	return roots, nil
}

// Check is the test that every dial must pass, on a network such as tcp4 and an IP address with a port.
func (c *Client) Check(network, address string) error {
	if err := c.guard.Safe(network, address, nil); err != nil {
		return fmt.Errorf("%w: %w", ErrForbidden, err)
	}
	return nil
}

// Do sends a request. Ten seconds cover it and the reading of its reply.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, ErrForbidden
	}
	return c.http.Do(request)
}

// Close ends the connections that are kept for reuse.
func (c *Client) Close() {
	c.http.CloseIdleConnections()
}
