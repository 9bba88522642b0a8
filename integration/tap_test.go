package integration

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// tap stands between the gateway and the sandbox, to see requests and to break them.
type tap struct {
	next http.Handler

	mu        sync.Mutex
	seen      []seenRequest
	forgetful bool
	intercept func(w http.ResponseWriter, r *http.Request) (handled bool)
}

type seenRequest struct {
	// Line is the method and the target as sent, such as "GET /api/v1/me/workspaces".
	Line   string
	Host   string
	Header http.Header
	Body   string
}

func (t *tap) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a short body fails in the sandbox
	r.Body = io.NopCloser(bytes.NewReader(body))
	t.mu.Lock()
	if !t.forgetful {
		t.seen = append(t.seen, seenRequest{Line: r.Method + " " + r.RequestURI, Host: r.Host, Header: r.Header.Clone(), Body: string(body)})
	}
	intercept := t.intercept
	t.mu.Unlock()
	if intercept == nil || !intercept(w, r) {
		t.next.ServeHTTP(w, r)
	}
}

// on answers, in the sandbox's place, requests with this method whose path ends so. It replaces any
// earlier rule. The handler may call t.next to let the sandbox act.
func (t *tap) on(method, pathSuffix string, handler http.HandlerFunc) {
	t.onEvery(func(w http.ResponseWriter, r *http.Request) bool {
		matches := r.Method == method && strings.HasSuffix(r.URL.Path, pathSuffix)
		if matches {
			handler(w, r)
		}
		return matches
	})
}

// onEvery offers each request to intercept first. It replaces any earlier rule.
func (t *tap) onEvery(intercept func(w http.ResponseWriter, r *http.Request) (handled bool)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.intercept = intercept
}

// off removes the rule.
func (t *tap) off() {
	t.onEvery(nil)
}

// stopRecording keeps a benchmark's requests from filling memory.
func (t *tap) stopRecording() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.forgetful = true
}

// during returns the requests that reach Coline while action runs.
func (t *tap) during(action func()) seenRequests {
	t.mu.Lock()
	start := len(t.seen)
	t.mu.Unlock()
	action()
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.seen[start:])
}

type seenRequests []seenRequest

func (s seenRequests) withMethod(method string) seenRequests {
	return slices.DeleteFunc(slices.Clone(s), func(r seenRequest) bool { return !strings.HasPrefix(r.Line, method+" ") })
}

// answering is a handler with a fixed reply.
func answering(status int, contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // the gateway may have stopped reading
	}
}

// cutAfterActing lets the sandbox act on a request, and then drops the connection without a reply.
func (t *tap) cutAfterActing(_ http.ResponseWriter, r *http.Request) {
	t.next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}
