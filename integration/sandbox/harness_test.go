package sandbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	siteURL  = "http://coline.test"
	callback = "http://gateway.test/callback"
	acme     = "/workspaces/" + sandbox.Acme
)

// site is a sandbox with a clock that moves only when told. Requests reach it without a network.
type site struct {
	*sandbox.Server
	t   *testing.T
	now time.Time
}

func newSite(t *testing.T, opts sandbox.Options) *site {
	s := &site{t: t, now: time.Date(2027, time.March, 3, 12, 0, 0, 0, time.UTC)}
	opts.URL, opts.ClientID, opts.ClientSecret, opts.RedirectURIs = siteURL, "gateway", "s3cret+/", []string{callback}
	opts.Now = func() time.Time { return s.now }
	s.Server = sandbox.New(opts)
	return s
}

func (s *site) send(r *http.Request) response {
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, r)
	return response{recorder, s.t}
}

func (s *site) visit(address string) response {
	return s.send(httptest.NewRequest(http.MethodGet, address, nil))
}

func formRequest(address string, form url.Values) *http.Request {
	r := httptest.NewRequest(http.MethodPost, address, strings.NewReader(form.Encode()))
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return r
}

type client struct {
	site  *site
	token string
}

func (s *site) as(email string) client { return client{s, s.IssueToken(email)} }

func (c client) request(method, path, body string) *http.Request {
	r := httptest.NewRequest(method, "/api/v1"+path, strings.NewReader(body))
	r.Header.Set("Authorization", "Bearer "+c.token)
	r.Header.Set("Content-Type", "application/json")
	return r
}

func (c client) do(method, path, body string) response {
	return c.site.send(c.request(method, path, body))
}

func (c client) get(path string) response         { return c.do(http.MethodGet, path, "") }
func (c client) post(path, body string) response  { return c.do(http.MethodPost, path, body) }
func (c client) patch(path, body string) response { return c.do(http.MethodPatch, path, body) }

type response struct {
	*httptest.ResponseRecorder
	t *testing.T
}

const absent = "<absent>"

// at prints the JSON value at a dotted path, in which * stands for every element of an array and #
// for their number.
func (r response) at(path string) string {
	r.t.Helper()
	var value any
	if err := json.Unmarshal(r.Body.Bytes(), &value); err != nil {
		r.t.Fatalf("status %d with a body that is not JSON: %.200s", r.Code, r.Body)
	}
	return fmt.Sprint(descend(value, strings.Split(path, ".")))
}

func descend(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		if member, ok := value[path[0]]; ok {
			return descend(member, path[1:])
		}
	case []any:
		if path[0] == "#" {
			return len(value)
		}
		if path[0] == "*" {
			all := make([]any, len(value))
			for i, element := range value {
				all[i] = descend(element, path[1:])
			}
			return all
		}
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(value) {
			return descend(value[i], path[1:])
		}
	}
	return absent
}

func (r response) want(path, want string) response {
	r.t.Helper()
	if got := r.at(path); got != want {
		r.t.Errorf("%s = %s, want %s\nin %.600s", path, got, want, r.Body)
	}
	return r
}

func (r response) wantStatus(status int) response {
	r.t.Helper()
	if r.Code != status {
		r.t.Fatalf("status %d, want %d: %.600s", r.Code, status, r.Body)
	}
	return r
}

func (r response) wantHeader(name, want string) response {
	r.t.Helper()
	if got := r.Header().Get(name); got != want {
		r.t.Errorf("header %s = %q, want %q", name, got, want)
	}
	return r
}

func (r response) wantError(status int, code string) response {
	r.t.Helper()
	return r.wantStatus(status).want("error.code", code).wantHeader("x-coline-error-code", code)
}

func (r response) wantInvalid(field string) {
	r.t.Helper()
	if message := r.wantError(400, "VALIDATION_ERROR").at("error.message"); !strings.HasPrefix(message, field+":") {
		r.t.Errorf("message %q does not name %s", message, field)
	}
}

func (r response) wantPage(status int, text string) response {
	r.t.Helper()
	r.wantStatus(status).wantHeader("Content-Type", "text/html; charset=utf-8")
	if !strings.Contains(r.Body.String(), text) {
		r.t.Errorf("page lacks %q:\n%s", text, r.Body)
	}
	return r
}
