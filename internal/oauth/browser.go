package oauth

import (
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
	formLifetime        = 30 * time.Minute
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

// set removes the cookie when the lifetime is negative.
func (c cookies) set(w http.ResponseWriter, name, value string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: value, Path: "/", MaxAge: int(lifetime / time.Second),
		Secure: c.secure, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (c cookies) browserMarks(r *http.Request) []*http.Cookie {
	return slices.DeleteFunc(r.Cookies(), func(cookie *http.Cookie) bool {
		return !strings.HasPrefix(cookie.Name, c.name(browserCookiePrefix)) || len(cookie.Value) != secret.Length
	})
}

// markBrowser returns the digest of a secret that only this browser holds. A new cookie has a name of
// its own, so that two tabs which open at once do not overwrite each other's.
func (c cookies) markBrowser(w http.ResponseWriter, r *http.Request) string {
	name, value := c.name(browserCookiePrefix)+secret.New()[:8], secret.New()
	if marks := c.browserMarks(r); len(marks) > 0 {
		name, value = marks[0].Name, marks[0].Value
	}
	c.set(w, name, value, formLifetime+tripLifetime)
	return secret.Digest(value)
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

func wrap[T any](s *Server, purpose, browser string, lifetime time.Duration, content T) (string, error) {
	sealed, err := s.keys.SealJSON(envelope[T]{Content: content, Browser: browser, Expires: s.now().Add(lifetime).Unix()}, purpose)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

func unwrap[T any](s *Server, r *http.Request, purpose, wrapped string) (envelope[T], error) {
	var opened envelope[T]
	sealed, _ := base64.RawURLEncoding.DecodeString(wrapped) // what is cut short does not open
	if s.keys.OpenJSON(sealed, purpose, &opened) != nil || s.now().Unix() > opened.Expires {
		return envelope[T]{}, errExpired
	}
	if !s.cookies.isBrowser(r, opened.Browser) {
		return envelope[T]{}, errOtherBrowser
	}
	return opened, nil
}

// newForm carries content to the action through the browser, so that showing a page stores nothing.
func newForm[T any](s *Server, action, browser string, content T) (pages.Form, error) {
	token, err := wrap(s, "form:"+action, browser, formLifetime, content)
	return pages.Form{Action: action, Token: token}, err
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
	form, err := unwrap[T](s, r, "form:"+action, params.Get("form_token"))
	return form, params, err
}
