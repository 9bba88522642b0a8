package inject

import (
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// tag returns the script tag for a spot, or "" if the page could not run it or would suffer from it.
func (in *Injector) tag(response http.Header, s spot) string {
	enforced := parsePolicies(slices.Concat(response["Content-Security-Policy"], s.policies))
	nonce, allowed := nonceFor(enforced, in.Script)
	if !allowed {
		return ""
	}
	if nonce == "" {
		nonce, _ = nonceFor(parsePolicies(response["Content-Security-Policy-Report-Only"]), in.Script)
	}
	source := in.Script.Path
	if s.afterBase {
		source = in.Script.String()
	}
	tag := `<script async src="` + html.EscapeString(source) + `"`
	if nonce != "" {
		tag += ` nonce="` + nonce + `"`
	}
	tag += "></script>"
	if s.lateCharset > 0 && s.lateCharset+len(tag) > charsetWindow {
		return ""
	}
	return tag
}

// policy is one Content Security Policy: the sources of each directive.
type policy map[string][]string

func parsePolicies(headers []string) []policy {
	var policies []policy
	for _, header := range headers {
		for text := range strings.SplitSeq(header, ",") {
			parsed := policy{}
			for directive := range strings.SplitSeq(text, ";") {
				if words := strings.Fields(directive); len(words) > 0 && parsed[strings.ToLower(words[0])] == nil {
					parsed[strings.ToLower(words[0])] = words[1:]
				}
			}
			policies = append(policies, parsed)
		}
	}
	return policies
}

// sources are those of the first directive that is present, or nil if none restricts.
func (p policy) sources(directives ...string) []string {
	for _, name := range directives {
		if sources := p[name]; sources != nil {
			return sources
		}
	}
	return nil
}

func (p policy) scriptSources() []string {
	return p.sources("script-src-elem", "script-src", "default-src")
}

// nonceFor finds the nonce, which may be none, with which every policy lets the script run.
func nonceFor(policies []policy, script *url.URL) (nonce string, allowed bool) {
	var candidates []string
	for _, p := range policies {
		candidates = append(candidates, nonces(p.scriptSources())...)
	}
	for _, nonce := range append(candidates, "") {
		if !slices.ContainsFunc(policies, func(p policy) bool { return !p.allows(script, nonce) }) {
			return nonce, true
		}
	}
	return "", false
}

func (p policy) allows(script *url.URL, nonce string) bool {
	if p["sandbox"] != nil || !admits(p.sources("connect-src", "default-src"), script) {
		return false
	}
	sources := p.scriptSources()
	strict := slices.ContainsFunc(sources, func(source string) bool { return strings.EqualFold(source, "'strict-dynamic'") })
	return slices.Contains(nonces(sources), nonce) || !strict && admits(sources, script)
}

func nonces(sources []string) []string {
	const opening, base64 = "'nonce-", "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_="
	var values []string
	for _, source := range sources {
		if len(source) > len(opening)+1 && strings.EqualFold(source[:len(opening)], opening) && strings.TrimLeft(source[len(opening):], base64) == "'" {
			values = append(values, source[len(opening):len(source)-1])
		}
	}
	return values
}

// admits reports whether sources let in an address on the page's own origin.
func admits(sources []string, address *url.URL) bool {
	return sources == nil || slices.ContainsFunc(sources, func(source string) bool {
		source = strings.ToLower(source)
		if source == "'self'" || source == "*" || source == address.Scheme+":" {
			return true
		}
		host, path, _ := strings.Cut(strings.TrimPrefix(source, address.Scheme+"://"), "/")
		parent, wildcard := strings.CutPrefix(host, "*.")
		return (host == address.Host || wildcard && strings.HasSuffix(address.Host, "."+parent)) && strings.HasPrefix(address.Path, "/"+path)
	})
}
