package httpx

import (
	"net/http"
	"strings"
)

// token68 is what RFC 6750 allows in a bearer token.
const token68 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~+/="

// BearerToken returns the token in a request's Authorization header, or "". sound is false if the request has
// such a header that is not exactly one bearer token, so that another server might find a different one in it.
func BearerToken(header http.Header) (token string, sound bool) {
	values := header["Authorization"]
	if len(values) == 0 {
		return "", true
	}
	value := strings.TrimSpace(values[0])
	end := strings.IndexAny(value, " \t")
	if end < 0 || !strings.EqualFold(value[:end], "Bearer") {
		return "", false
	}
	token = strings.TrimSpace(value[end:])
	return token, len(values) == 1 && strings.TrimLeft(token, token68) == ""
}

// AllowOrigin lets pages of an origin, or of any with "*", read the reply and the headers that tell a client
// what to do next.
func AllowOrigin(header http.Header, origin string) {
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset")
}

// AnswerPreflight allows these methods, and whichever headers are asked for.
func AnswerPreflight(w http.ResponseWriter, r *http.Request, methods ...string) {
	header := w.Header()
	header.Set("Access-Control-Allow-Methods", strings.Join(methods, ", "))
	if asked := r.Header.Get("Access-Control-Request-Headers"); asked != "" {
		header.Set("Access-Control-Allow-Headers", asked)
	}
	header.Set("Access-Control-Max-Age", "7200")
	header.Add("Vary", "Access-Control-Request-Headers")
	w.WriteHeader(http.StatusNoContent)
}

// SetRetrySoon tells a client when to repeat a request that met an outage or a crowd.
func SetRetrySoon(header http.Header) {
	header.Set("Retry-After", "5")
}
