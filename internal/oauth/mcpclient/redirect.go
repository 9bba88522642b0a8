package mcpclient

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
)

const maxURILength = 1024

// unsafeSchemes run script, read local data, or wrap an address elsewhere. None is an app's own.
var unsafeSchemes = []string{
	"javascript", "vbscript", "data", "file", "blob", "about", "filesystem", "view-source", "jar", "content",
	"chrome", "intent", "android-app", "ftp", "ftps", "sftp", "smb", "ws", "wss", "mailto", "tel", "sms",
	"googlechrome", "googlechromes", "microsoft-edge", "x-safari-http", "x-safari-https",
}

var loopbackHosts = []string{"localhost", "127.0.0.1", "::1"}

// plainHost is checked after unescaping and before any change of case, which would turn İ into i.
var plainHost = regexp.MustCompile(`^[A-Za-z0-9._:-]*$`)

// parseURI accepts only what browsers and Go read alike: an absolute URI in printable ASCII, with a
// plain host and no backslash, user or fragment.
func parseURI(raw string) (*url.URL, bool) {
	isUnsafe := func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' || r == '#' }
	if len(raw) > maxURILength || strings.ContainsFunc(raw, isUnsafe) {
		return nil, false
	}
	u, err := url.Parse(raw)
	if err != nil || u.Scheme == "" || u.Opaque != "" || u.User != nil {
		return nil, false
	}
	return u, plainHost.MatchString(u.Hostname())
}

func isWeb(u *url.URL) bool {
	return u.Scheme == "https" || u.Scheme == "http"
}

// hostname is in the form that rules and people compare.
func hostname(u *url.URL) string {
	return strings.TrimRight(strings.ToLower(u.Hostname()), ".")
}

func isLoopback(u *url.URL) bool {
	return slices.Contains(loopbackHosts, strings.ToLower(u.Hostname()))
}

// redirectFault says what makes a URI unfit to receive codes, if anything does.
func redirectFault(uri string) string {
	u, ok := parseURI(uri)
	switch {
	case !ok || isWeb(u) && hostname(u) == "":
		return fmt.Sprintf("must be an absolute URI of at most %d ASCII characters, with no user or fragment", maxURILength)
	case slices.Contains(unsafeSchemes, u.Scheme):
		return "must use https, http on loopback, or the app's own scheme"
	case u.Scheme == "http" && !isLoopback(u):
		return "may use http only on localhost, 127.0.0.1 or [::1]"
	}
	return ""
}

// withoutLoopbackPort removes the port that a native app picks anew for each sign-in (RFC 8252 §7.3).
func withoutLoopbackPort(uri string) string {
	u, ok := parseURI(uri)
	if !ok || u.Scheme != "http" || !isLoopback(u) || u.Port() == "" {
		return uri
	}
	return strings.Replace(uri, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
}

// RedirectURI returns where a request's answer goes: the URI that it names, if the client lists it, or
// else the client's only one.
func (c Client) RedirectURI(requested string) (string, error) {
	if requested == "" && len(c.RedirectURIs) == 1 {
		return c.RedirectURIs[0], nil
	}
	wanted := withoutLoopbackPort(requested)
	if !slices.ContainsFunc(c.RedirectURIs, func(listed string) bool { return withoutLoopbackPort(listed) == wanted }) {
		return "", oautherr.New(oautherr.InvalidRequest, "redirect_uri is missing, or is not one that the client registered.")
	}
	return requested, nil
}

// Destination says where a redirect URI leads, in the words that a person is shown.
type Destination struct {
	// Host is a web host, or an app's scheme such as cursor://.
	Host string
	// OnDevice means that a program on the person's own device receives it.
	OnDevice bool
}

// DestinationOf describes a URI that [Client.RedirectURI] returned.
func DestinationOf(redirectURI string) Destination {
	u, ok := parseURI(redirectURI)
	switch {
	case !ok:
		return Destination{}
	case !isWeb(u):
		return Destination{Host: u.Scheme + "://", OnDevice: true}
	}
	return Destination{Host: hostname(u), OnDevice: isLoopback(u)}
}
