package oauth

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/oauth/pages"
	"github.com/colineapp/coline-gateway/internal/secret"
)

const (
	browserCookiePrefix = "coline_browser_"
	// browserLifetime lets a page that was left open overnight carry on.
	browserLifetime = 7 * 24 * time.Hour
	// formLifetime binds only consent. Other forms lead through Coline, however old they are.
	formLifetime = 30 * time.Minute
)

var (
	errExpired      = oautherr.New(oautherr.InvalidRequest, "The form or sign-in has expired, or was already used.")
	errOtherBrowser = oautherr.WithStatus(http.StatusForbidden, oautherr.InvalidRequest,
		"The request lacks the cookie of the browser that began it, or came from another site.")
)

// cookies names and sets the gateway's cookies. Only a loopback public_url is not secure.
type cookies struct {
	secure bool
}

func (c cookies) name(base string) string {
	if c.secure {
		return "__Host-" + base
	}
	return base
}

// set removes the cookie if the lifetime is negative.
func (c cookies) set(w http.ResponseWriter, base, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: c.name(base), Value: value, Path: "/", MaxAge: int(lifetime / time.Second),
		Secure: c.secure, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (c cookies) value(r *http.Request, base string) string {
	cookie, err := r.Cookie(c.name(base))
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (c cookies) browserMarks(r *http.Request) []*http.Cookie {
	return slices.DeleteFunc(r.Cookies(), func(cookie *http.Cookie) bool {
		return !strings.HasPrefix(cookie.Name, c.name(browserCookiePrefix)) || len(cookie.Value) != secret.Length
	})
}

// markBrowser returns the digest of a secret that only this browser holds. A new cookie has a name of
// its own, so that two tabs which open at once do not overwrite each other's.
func (c cookies) markBrowser(w http.ResponseWriter, r *http.Request) string {
	base, value := browserCookiePrefix+secret.New()[:8], secret.New()
	if marks := c.browserMarks(r); len(marks) > 0 {
		base, value = strings.TrimPrefix(marks[0].Name, c.name("")), marks[0].Value
	}
	c.set(w, base, value, browserLifetime)
	return secret.Digest(value)
}

// browserOf is [cookies.markBrowser] for a request whose mark has been checked.
func (c cookies) browserOf(r *http.Request) string {
	return secret.Digest(c.browserMarks(r)[0].Value)
}

func (c cookies) isBrowser(r *http.Request, digest string) bool {
	return slices.ContainsFunc(c.browserMarks(r), func(mark *http.Cookie) bool { return secret.Matches(mark.Value, digest) })
}

// envelope is a value that is sealed for one purpose, one browser and a short time.
type envelope[T any] struct {
	Content T      `json:"content"`
	Browser string `json:"browser"`
	Expires int64  `json:"expires"`
}

func (e envelope[T]) expired(now time.Time) bool {
	return now.Unix() > e.Expires
}

func (e envelope[T]) seal(s *Server, purpose string) string {
	sealed, _ := s.Keys.SealJSON(e, purpose) // strings and numbers always encode
	return base64.RawURLEncoding.EncodeToString(sealed)
}

// unseal opens an envelope for its own browser. What its expiry means is left to the caller.
func unseal[T any](s *Server, r *http.Request, purpose, encoded string) (envelope[T], error) {
	var opened envelope[T]
	sealed, _ := base64.RawURLEncoding.DecodeString(encoded) // what is cut short does not open
	switch {
	case s.Keys.OpenJSON(sealed, purpose, &opened) != nil:
		return envelope[T]{}, errExpired
	case s.cookies.isBrowser(r, opened.Browser):
		return opened, nil
	case opened.expired(s.Now()):
		return envelope[T]{}, errExpired
	}
	return envelope[T]{}, errOtherBrowser
}

func (e envelope[T]) save(ctx context.Context, s *Server, key, purpose string, retention time.Duration) error {
	return s.Store.SetEvenIfFull(ctx, key, e.seal(s, purpose), retention)
}

func load[T any](s *Server, r *http.Request, key, purpose string) (envelope[T], error) {
	sealed, err := s.Store.Get(r.Context(), key)
	if err != nil {
		return envelope[T]{}, err
	}
	return unseal[T](s, r, purpose, sealed)
}

// newForm carries content to the action through the browser, so that showing a page stores nothing.
func newForm[T any](s *Server, action, browser string, content T) pages.Form {
	token := envelope[T]{Content: content, Browser: browser, Expires: s.Now().Add(formLifetime).Unix()}.seal(s, "form:"+action)
	return pages.Form{Action: action, Token: token}
}

// readForm accepts only a form that newForm made for this action and browser.
func readForm[T any](s *Server, w http.ResponseWriter, r *http.Request, action string) (envelope[T], url.Values, error) {
	if s.origins.Check(r) != nil {
		return envelope[T]{}, nil, errOtherBrowser
	}
	params, err := readParams(w, r)
	if err != nil {
		return envelope[T]{}, nil, err
	}
	form, err := unseal[T](s, r, "form:"+action, params.Get("form_token"))
	return form, params, err
}
