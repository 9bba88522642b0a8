package upstream

import (
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

const (
	connectTimeout     = 10 * time.Second
	maxIdleConnections = 256
	readIdleTimeout    = 30 * time.Second
	// writeIdleTimeout is far below any server's own, and enough for a burst of writes to share a connection.
	writeIdleTimeout = 250 * time.Millisecond
)

// transport keeps writes off connections that Coline may be closing. Go repeats a GET that meets one,
// but a write's outcome would be unknown.
type transport struct {
	reads, writes *http.Transport
}

func newTransport(origin, site *url.URL) transport {
	// Go's HTTP/2 client repeats any request whose stream the peer resets with PROTOCOL_ERROR.
	// Its HTTP/1 client repeats a mutation only if none of it was written, or if it carries an
	// Idempotency-Key, which the gateway never sends.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	reads := &http.Transport{
		Protocols:              &protocols,
		DialContext:            (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig:        &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)},
		TLSHandshakeTimeout:    connectTimeout,
		IdleConnTimeout:        readIdleTimeout,
		MaxIdleConnsPerHost:    maxIdleConnections,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxHeaderSize,
	}
	if origin.Scheme == "https" {
		// A proxy only tunnels https. It would read an http request, and send it to the site in its Host.
		reads.Proxy = http.ProxyFromEnvironment
	}
	if _, err := netip.ParseAddr(origin.Hostname()); err == nil {
		// An origin at a bare address presents the site's certificate.
		reads.TLSClientConfig.ServerName = site.Hostname()
	}
	writes := reads.Clone()
	writes.IdleConnTimeout = writeIdleTimeout
	return transport{reads, writes}
}

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return t.reads.RoundTrip(r)
	}
	return t.writes.RoundTrip(r)
}

func (t transport) CloseIdleConnections() {
	t.reads.CloseIdleConnections()
	t.writes.CloseIdleConnections()
}
