package mcpclient

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
)

var (
	schemeRule = regexp.MustCompile(`^([a-z][a-z0-9+.-]*)://$`)
	hostRule   = regexp.MustCompile(`^(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*$|^\[[0-9a-f:]+\]$`)

	errNotPermitted = oautherr.New(oautherr.UnauthorizedClient, "The operator of this server does not allow this client.")
)

// Policy is the operator's choice of clients.
type Policy struct {
	allow, block rules
}

type rules struct {
	documents, hosts, schemes []string
}

func parseRules(setting string, written []string) (rules, error) {
	var parsed rules
	var faults []error
	for _, rule := range written {
		lower := strings.ToLower(rule)
		switch scheme := schemeRule.FindStringSubmatch(lower); {
		case isDocumentURL(rule):
			parsed.documents = append(parsed.documents, canonicalDocument(rule))
		case scheme != nil:
			parsed.schemes = append(parsed.schemes, scheme[1])
		case hostRule.MatchString(lower):
			parsed.hosts = append(parsed.hosts, strings.Trim(lower, "[]"))
		default:
			faults = append(faults, fmt.Errorf(
				"%s: %q names no client; write a metadata URL like https://app.example/client.json, "+
					"a redirect host like app.example or *.app.example, or a scheme like cursor://", setting, rule))
		}
	}
	return parsed, errors.Join(faults...)
}

// canonicalDocument drops the spellings of an origin by which a blocked document could come back.
func canonicalDocument(id string) string {
	u, ok := parseURI(id)
	if !ok {
		return ""
	}
	return config.Origin(u) + u.RequestURI()
}

func (r rules) namesRedirects() bool {
	return len(r.hosts)+len(r.schemes) > 0
}

func (r rules) matchesDocument(clientID string) bool {
	return slices.Contains(r.documents, canonicalDocument(clientID))
}

func (r rules) matchesRedirect(u *url.URL) bool {
	if slices.Contains(r.schemes, u.Scheme) {
		return true
	}
	// Under an app's scheme, the host is whatever the app likes.
	return isWeb(u) && slices.ContainsFunc(r.hosts, func(host string) bool {
		if suffix, ok := strings.CutPrefix(host, "*"); ok {
			return strings.HasSuffix(hostname(u), suffix)
		}
		return hostname(u) == host || isLoopback(u) && slices.Contains(loopbackHosts, host)
	})
}

// Restricted reports whether only clients that the operator named may sign in.
func (p Policy) Restricted() bool {
	return len(p.allow.documents) > 0 || p.allow.namesRedirects()
}

// Permit refuses a client that may not sign in, or stay signed in, with this redirect URI.
func (p Policy) Permit(clientID, redirectURI string) error {
	u, ok := parseURI(redirectURI)
	if !ok || p.block.matchesDocument(clientID) || p.block.matchesRedirect(u) ||
		p.Restricted() && !p.allow.matchesDocument(clientID) && !p.allow.matchesRedirect(u) {
		return errNotPermitted
	}
	return nil
}

// refusesDocument reports whether a document is not worth fetching, whatever it may say.
func (p Policy) refusesDocument(url string) bool {
	return p.block.matchesDocument(url) || p.Restricted() && !p.allow.namesRedirects() && !p.allow.matchesDocument(url)
}
