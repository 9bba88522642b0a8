package sandbox

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
)

const browserCookieName = "sandbox_session"

var errForeignOrigin = forbidden("MUTATION_ORIGIN_REQUIRED", "A write from a browser must come from this site.")

// BrowserCookie signs a person in, as a button on /login does, and returns their browser's cookie.
//
// The REST API takes the cookie in place of a bearer token, with every scope and the person's usual
// rate limits. Any method but GET must then have the site's own Origin. User info does not take the
// cookie, since Coline does not say that it would. POST /logout ends the sign-in.
//
// It panics if no sample person has the email.
func (s *Server) BrowserCookie(email string) *http.Cookie {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.signInBrowser(s.mustPerson(email))
}

func browserCookie(value string) *http.Cookie {
	return &http.Cookie{Name: browserCookieName, Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
}

func (s *Server) signInBrowser(p *person) *http.Cookie {
	secret := s.tokens.newSecret("session_")
	s.tokens.browsers[secret] = p
	return browserCookie(secret)
}

func (r *request) browserSecret() string {
	cookie, err := r.Cookie(browserCookieName)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// visitor returns the person whose browser sent a request, or nil.
func (s *Server) visitor(r *request) *person { return s.tokens.browsers[r.browserSecret()] }

// authenticateCaller takes a browser's sign-in when the request has no token.
func (s *Server) authenticateCaller(r *request) (*grant, *apiError) {
	p := s.visitor(r)
	switch {
	case p == nil || r.Header.Get("Authorization") != "":
		return s.authenticate(r)
	case r.Method != http.MethodGet && r.Header.Get("Origin") != s.opts.URL:
		return nil, errForeignOrigin
	}
	return &grant{person: p, scope: allScopes}, nil
}

// signInForm serves both the site's sign-in and an OAuth client's.
type signInForm struct {
	Action, Client string
	Request        url.Values // sent back as hidden fields, so nothing is kept between the two steps
	Scopes         []string
	People         []*person
	Others         bool // there are generated members, who type their email
}

func (s *Server) signInForm(action string, params url.Values) signInForm {
	hinted := s.personByEmail(params.Get("login_hint"))
	people := without(s.people[:namedPeople], hinted)
	if hinted != nil {
		people = slices.Insert(people, 0, hinted)
	}
	params.Del("person") // only the form may choose
	return signInForm{Action: action, Request: params, People: people, Others: len(s.people) > namedPeople}
}

func unknownPerson() reply {
	return noticePage(http.StatusBadRequest, "Cannot sign in", "No sample person has that email.")
}

// signInFirst leads to the sign-in page, and from there back to the request's page.
func signInFirst(r *request) reply {
	return redirect("/login?" + url.Values{"next": {r.URL.RequestURI()}}.Encode())
}

func (s *Server) showLogin(r *request) reply {
	return page(http.StatusOK, "signin", frame{Title: "Sign in to Coline"}, s.signInForm("/login", r.URL.Query()))
}

// ownPath matches a path on this site. Browsers take // and /\ as the start of another host.
var ownPath = regexp.MustCompile(`^/[\w-][!-~]*$`)

func (s *Server) logIn(r *request) reply {
	form := r.form()
	p, next := s.personByEmail(form.Get("person")), form.Get("next")
	if p == nil {
		return unknownPerson()
	}
	if !ownPath.MatchString(next) {
		next = "/" + Acme
	}
	delete(s.tokens.browsers, r.browserSecret())
	return redirect(next).with("Set-Cookie", s.signInBrowser(p).String())
}

func (s *Server) logOut(r *request) reply {
	delete(s.tokens.browsers, r.browserSecret())
	ended := browserCookie("")
	ended.MaxAge = -1
	return redirect("/").with("Set-Cookie", ended.String())
}
