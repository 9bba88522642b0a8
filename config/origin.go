package config

import (
	"net/netip"
	"net/url"
	"strings"
)

// Origin returns the scheme and host of u as a browser writes them: in lower case, without a
// default port.
func Origin(u *url.URL) string {
	host := strings.ToLower(u.Host)
	switch u.Scheme {
	case "http":
		host = strings.TrimSuffix(host, ":80")
	case "https":
		host = strings.TrimSuffix(host, ":443")
	}
	return u.Scheme + "://" + host
}

// IsLoopback reports whether a host name, without port or brackets, always means this machine.
func IsLoopback(hostname string) bool {
	if address, err := netip.ParseAddr(hostname); err == nil {
		return address.IsLoopback()
	}
	return strings.EqualFold(hostname, "localhost")
}
