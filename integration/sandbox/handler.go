package sandbox

import (
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	maxBodyBytes   = 16 << 20
	javaScriptTime = "2006-01-02T15:04:05.000Z"
)

// handler answers a request while holding the server's lock, so it must not touch the network.
type handler func(*request) reply

// request is an HTTP request whose body has already been read.
type request struct {
	*http.Request
	body []byte
}

// reply is a complete HTTP response, not yet sent.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// locked does the reading and writing outside the lock, so that a slow client stalls nobody else.
func (s *Server) locked(h handler) http.HandlerFunc {
	answer := func(r *request) reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		return h(r)
	}
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		if err != nil {
			badRequest("The request body is too large or was cut off.").reply().send(w)
			return
		}
		answer(&request{r, body}).send(w)
	}
}

func newReply(status int, contentType string, body []byte) reply {
	return reply{status, http.Header{"Content-Type": {contentType}, "Cache-Control": {"no-store"}}, body}
}

// javaScriptTimes writes times as Coline's runtime does: in UTC, with milliseconds.
var javaScriptTimes = json.WithMarshalers(json.MarshalFunc(func(t time.Time) ([]byte, error) {
	return t.UTC().AppendFormat(nil, `"`+javaScriptTime+`"`), nil
}))

func jsonReply(status int, value any) reply {
	body, err := json.Marshal(value, javaScriptTimes, json.Deterministic(true))
	if err != nil {
		return errInternal.reply()
	}
	return newReply(status, "application/json", body)
}

func redirect(location string) reply {
	return reply{status: http.StatusSeeOther, header: http.Header{"Location": {location}}}
}

func (r reply) with(header, value string) reply {
	r.header.Set(header, value)
	return r
}

func (r reply) send(w http.ResponseWriter) {
	maps.Copy(w.Header(), r.header)
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // a client that has left cannot be told
}
