package mcpclient

import (
	"errors"
	"fmt"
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
	allow, block Rules
}

// NewPolicy reads allow_clients and block_clients.
func NewPolicy(cfg config.Config) (Policy, error) {
	allow, allowErr := ParseRules("allow_clients", cfg.AllowClients)
	block, blockErr := ParseRules("block_clients", cfg.BlockClients)
	return Policy{allow: allow, block: block}, errors.Join(allowErr, blockErr)
}

// Rules select clients by metadata document, redirect host or scheme.
type Rules struct {
	documents, hosts, schemes []string
}

// ParseRules reads names that are written as in allow_clients. Errors name the setting.
func ParseRules(setting string, written []string) (Rules, error) {
	var parsed Rules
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

func (r Rules) namesRedirects() bool {
	return len(r.hosts)+len(r.schemes) > 0
}

func (r Rules) matchesDocument(clientID string) bool {
	return r.documents != nil && slices.Contains(r.documents, canonicalDocument(clientID))
}

// Match reports whether the rules select a client with this redirect URI.
func (r Rules) Match(clientID, redirectURI string) bool {
	return r.matchesDocument(clientID) || r.namesRedirects() && r.matchesRedirect(redirectURI)
}

func (r Rules) matchesRedirect(uri string) bool {
	u, ok := parseURI(uri)
	if !ok || slices.Contains(r.schemes, u.Scheme) {
		return ok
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

// Blocks reports whether a client may not sign in, or stay signed in, with this redirect URI.
func (p Policy) Blocks(clientID, redirectURI string) bool {
	return p.block.Match(clientID, redirectURI) || p.Restricted() && !p.allow.Match(clientID, redirectURI)
}

// Permit is [Policy.Blocks] as a refusal.
func (p Policy) Permit(clientID, redirectURI string) error {
	if p.Blocks(clientID, redirectURI) {
		return errNotPermitted
	}
	return nil
}

// refusesDocument reports whether a document is not worth fetching, whatever it may say.
func (p Policy) refusesDocument(url string) bool {
	return p.block.matchesDocument(url) || p.Restricted() && !p.allow.namesRedirects() && !p.allow.matchesDocument(url)
}
