package config

import (
	"errors"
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

// ParseOrigin checks an origin that people sign in at, as site_url is checked, and returns it in
// canonical form. The error begins with the name of the setting.
func ParseOrigin(setting, written string) (string, error) {
	r := resolver{expand: func(text string) string { return text }}
	origin := r.browserOrigin(setting, written, "https://coline.app")
	return origin, errors.Join(r.faults...)
}

// IsLoopback reports whether a host name, without port or brackets, always means this machine.
func IsLoopback(hostname string) bool {
	if address, err := netip.ParseAddr(hostname); err == nil {
		return address.IsLoopback()
	}
	return strings.EqualFold(hostname, "localhost")
}
