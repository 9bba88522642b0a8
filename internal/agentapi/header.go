package agentapi

import (
	"cmp"
	"maps"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/colineapp/coline-gateway/internal/store/ratelimit"
	"github.com/colineapp/coline-gateway/upstream"
)

const via = "1.1 coline-gateway"

// hasLooped reports whether the gateway itself sent a request, as it does if upstream is the site.
func hasLooped(header http.Header) bool {
	return slices.ContainsFunc(header["Via"], func(hops string) bool { return strings.Contains(hops, via) })
}

// requestHeader is what Coline is sent.
func requestHeader(r *http.Request, token string, viaTrustedProxy bool) http.Header {
	header := maps.Clone(r.Header)
	removeHopByHop(header)
	// With these, some servers turn a request into another than the one that was checked and counted.
	for _, name := range []string{"X-Http-Method-Override", "X-Http-Method", "X-Method-Override", "X-Original-Url", "X-Rewrite-Url"} {
		delete(header, name)
	}
	delete(header, "Expect") // the body is already here
	if token != "" {
		header["Authorization"] = []string{"Bearer " + token}
	}
	header["Via"] = append(slices.Clip(header["Via"]), via)
	setForwarded(header, r, viaTrustedProxy)
	return header
}

func removeHopByHop(header http.Header) {
	for _, names := range header["Connection"] {
		for name := range strings.SplitSeq(names, ",") {
			header.Del(strings.TrimSpace(name))
		}
	}
	for _, name := range []string{
		"Connection", "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate", "Proxy-Authorization",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade", "Alt-Svc",
	} {
		delete(header, name)
	}
}

// setForwarded writes X-Forwarded-* as Caddy's reverse_proxy does: earlier values stand only if a
// trusted proxy sent them.
func setForwarded(header http.Header, r *http.Request, viaTrustedProxy bool) {
	var chain []string
	proto, host := "https", r.Host
	if r.TLS == nil {
		proto = "http"
	}
	if viaTrustedProxy {
		chain = slices.Clip(header["X-Forwarded-For"])
		proto, host = cmp.Or(last(header["X-Forwarded-Proto"]), proto), cmp.Or(last(header["X-Forwarded-Host"]), host)
	}
	if peer, _, err := net.SplitHostPort(r.RemoteAddr); err == nil { // a Unix socket has none
		peer, _, _ = strings.Cut(peer, "%")
		chain = append(chain, peer)
	}
	if len(chain) > 1 {
		chain = []string{strings.Join(chain, ", ")}
	}
	header["X-Forwarded-For"], header["X-Forwarded-Proto"], header["X-Forwarded-Host"] = chain, []string{proto}, []string{host}
}

func last(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// setReplyHeader writes Coline's headers, if it answered, with one X-RateLimit-* set: that of
// whichever of the two will refuse first.
func setReplyHeader(header http.Header, reply upstream.AgentReply, verdict *ratelimit.Verdict) {
	header["Content-Type"] = nil // or net/http guesses one
	removeHopByHop(reply.Header)
	maps.Copy(header, reply.Header)
	if verdict == nil || reply.Status == http.StatusTooManyRequests {
		return
	}
	if remaining, err := strconv.Atoi(last(reply.Header["X-Ratelimit-Remaining"])); err != nil || verdict.Remaining <= remaining {
		verdict.SetHeaders(header)
	}
}
