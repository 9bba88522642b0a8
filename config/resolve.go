package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"
)

const (
	minSecretKeyLength = 32
	maxDeadline        = 5 * time.Minute

	makeKey   = "make one with `caddy coline keygen` and give every replica the same"
	getClient = "create an OAuth client in Coline's developer console and copy it from there"
)

var (
	keyPrefixPattern = regexp.MustCompile(`^[A-Za-z0-9_.:-]{1,64}$`)
	apiPrefixPattern = regexp.MustCompile(`^(/[A-Za-z0-9_-][A-Za-z0-9_.-]*)*$`)
)

// Resolve returns the configuration with placeholders expanded, defaults filled in and URLs in
// canonical form. The error names every wrong setting with its remedy, and quotes no secret.
func (c Config) Resolve(expand func(string) string) (Config, error) {
	r := resolver{expand: expand}

	c.PublicURL = r.browserOrigin("public_url", c.PublicURL, "https://mcp.coline.app")
	c.SiteURL = r.browserOrigin("site_url", c.SiteURL, "https://coline.app")
	c.Upstream = cmp.Or(r.origin("upstream", r.text(c.Upstream), "http://origin.internal"), c.SiteURL)
	c.APIPrefix = r.apiPrefix(c.APIPrefix)

	c.ClientID = r.required("client_id", c.ClientID, getClient)
	c.ClientSecret = r.required("client_secret", c.ClientSecret, getClient)
	c.ExtraScopes = r.each(c.ExtraScopes, r.scope)

	c.SecretKey = r.secretKey("secret_key", r.required("secret_key", c.SecretKey, makeKey))
	c.PreviousSecretKeys = r.each(c.PreviousSecretKeys, func(key string) string {
		return r.secretKey("previous_secret_keys", key)
	})

	c.Valkey, c.ValkeyOptions = r.valkey(c.Valkey, c.ValkeyOptions)
	c.KeyPrefix = cmp.Or(r.text(c.KeyPrefix), "coline")
	if !keyPrefixPattern.MatchString(c.KeyPrefix) {
		r.refuse("key_prefix", "%q will not do; use up to 64 letters, digits and _ . : -", c.KeyPrefix)
	}

	c.Deadline = cmp.Or(c.Deadline, Duration(30*time.Second))
	if deadline := time.Duration(c.Deadline); deadline < 0 || deadline > maxDeadline {
		r.refuse("deadline", "%s is out of range; use more than 0s and at most %s", deadline, maxDeadline)
	}
	c.Limits = Limits{
		Reads:    r.limit("limits reads", c.Limits.Reads, 150),
		Writes:   r.limit("limits writes", c.Limits.Writes, 36),
		Messages: r.limit("limits messages", c.Limits.Messages, 1200),
		Address:  r.limit("limits address", c.Limits.Address, 3000),
		InFlight: r.limit("limits in_flight", c.Limits.InFlight, 1024),
	}

	c.AllowedOrigins = r.each(c.AllowedOrigins, r.allowedOrigin)
	c.AllowClients = r.clientRules("allow_clients", c.AllowClients)
	c.BlockClients = r.clientRules("block_clients", c.BlockClients)
	c.Outbound.AllowRanges = r.each(c.Outbound.AllowRanges, r.addressRange)
	c.Outbound.CAFile = r.text(c.Outbound.CAFile)

	c.Events = r.events(c.Events)
	c.Policy = r.policy(c.Policy)
	c.Catalog = r.catalog(c.Catalog, c)
	c.AgentAPI = r.agentAPI(c.AgentAPI)
	c.WebMCP = r.webMCP(c.WebMCP, c)

	return c, errors.Join(r.faults...)
}

// resolver collects every fault, so that an operator fixes them in one pass.
type resolver struct {
	expand func(string) string
	faults []error
}

func (r *resolver) refuse(setting, format string, args ...any) {
	r.faults = append(r.faults, fmt.Errorf("%s: %s", setting, fmt.Sprintf(format, args...)))
}

// text trims because values from env files and secret mounts often end in a line break.
func (r *resolver) text(written string) string {
	return strings.TrimSpace(r.expand(written))
}

// list splits on commas and spaces, since one variable may hold the whole list.
func (r *resolver) list(written []string) (items []string) {
	for _, entry := range written {
		items = append(items, strings.Fields(strings.ReplaceAll(r.expand(entry), ",", " "))...)
	}
	return items
}

// each resolves the items of a list.
func (r *resolver) each(written []string, resolve func(string) string) []string {
	items := r.list(written)
	for i, item := range items {
		items[i] = resolve(item)
	}
	return items
}

func (r *resolver) required(setting, written, remedy string) string {
	value := r.text(written)
	switch {
	case value != "":
	case strings.TrimSpace(written) != "":
		r.refuse(setting, "%s is empty in Caddy's environment; %s", written, remedy)
	default:
		r.refuse(setting, "missing; %s", remedy)
	}
	return value
}

// browserOrigin resolves an origin that people sign in at, which therefore needs TLS.
func (r *resolver) browserOrigin(setting, written, example string) string {
	origin := r.origin(setting, r.required(setting, written, "set it to an origin like "+example), example)
	if u, err := url.Parse(origin); err == nil && u.Scheme == "http" && !IsLoopback(u.Hostname()) {
		r.refuse(setting, "%s would carry tokens in the clear; use https (http is only for loopback)", origin)
	}
	return origin
}

func (r *resolver) origin(setting, value, example string) string {
	if value == "" {
		return ""
	}
	u, err := url.Parse(value)
	switch {
	case err != nil || u.User != nil:
		r.refuse(setting, "not a plain origin; write it like %s", example)
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		r.refuse(setting, "%q is not an http or https URL; write it like %s", value, example)
	case strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		r.refuse(setting, "%q has more than a scheme and host; write %s", value, Origin(u))
	default:
		return Origin(u)
	}
	return ""
}

func (r *resolver) allowedOrigin(value string) string {
	if value == "*" {
		return value
	}
	return r.origin("allowed_origins", value, "https://app.example.com")
}

func (r *resolver) apiPrefix(written string) string {
	prefix := strings.TrimRight(cmp.Or(r.text(written), "/api/v1"), "/")
	if !apiPrefixPattern.MatchString(prefix) {
		r.refuse("api_prefix", "%q is not a path; write it like /api/v1", prefix)
	}
	return prefix
}

func (r *resolver) scope(name string) string {
	name = strings.ToLower(name)
	if strings.HasPrefix(name, "apps.") {
		r.refuse("extra_scopes", "%s would tie every sign-in to one workspace that the person administers; remove it", name)
	}
	return name
}

func (r *resolver) secretKey(setting, key string) string {
	switch {
	case key == "":
	case len(key) < minSecretKeyLength:
		r.refuse(setting, "has %d characters and needs at least %d; %s", len(key), minSecretKeyLength, makeKey)
	case strings.ContainsAny(key, ", \t\r\n"):
		// Such a key could not be listed in previous_secret_keys when its time comes.
		r.refuse(setting, "holds a comma or a space; %s", makeKey)
	}
	return key
}

func (r *resolver) limit(setting string, value, standard int) int {
	if value < 0 {
		r.refuse(setting, "%d is negative; give a count, such as %d", value, standard)
	}
	return cmp.Or(value, standard)
}

func (r *resolver) clientRules(setting string, written []string) []string {
	rules := r.list(written)
	if len(written) > 0 && len(rules) == 0 {
		// An allow list that an unset variable emptied would admit everyone.
		r.refuse(setting, "%s is empty in Caddy's environment; name a client or remove the setting", strings.Join(written, " "))
	}
	return rules
}

func (r *resolver) addressRange(value string) string {
	if _, err := netip.ParsePrefix(value); err != nil {
		r.refuse("outbound allow_ranges", "%q is not an address range; write it like 10.1.0.0/16", value)
	}
	return value
}
