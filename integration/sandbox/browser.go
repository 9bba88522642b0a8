package sandbox

import "net/http"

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

func (s *Server) showLogin(*request) reply {
	return page(http.StatusOK, "login", s.people[:namedPeople])
}

func (s *Server) logIn(r *request) reply {
	p := s.personByEmail(r.form().Get("person"))
	if p == nil {
		return noticePage(http.StatusBadRequest, "Cannot sign in", "No sample person has that email.")
	}
	delete(s.tokens.browsers, r.browserSecret())
	return redirect("/"+Acme).with("Set-Cookie", s.signInBrowser(p).String())
}

func (s *Server) logOut(r *request) reply {
	delete(s.tokens.browsers, r.browserSecret())
	ended := browserCookie("")
	ended.MaxAge = -1
	return redirect("/").with("Set-Cookie", ended.String())
}
