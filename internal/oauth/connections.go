package oauth

import (
	"errors"
	"net/http"
	"time"

	"github.com/colineapp/coline-gateway/internal/pages"
	"github.com/colineapp/coline-gateway/internal/refusal"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	sessionCookie = "coline_session"
	// A cookie carries the notice, since anyone could put one in a link.
	disconnectedCookie = "coline_disconnected"
	sessionLifetime    = 30 * time.Minute
)

// session is a person's sign-in to the connections page. It lives in a sealed cookie.
type session struct {
	PersonID string `json:"person_id"`
	Email    string `json:"email"`
}

func (s *Server) openSession(w http.ResponseWriter, r *http.Request, profile upstream.Profile) error {
	if err := s.rememberPerson(w, r, profile); err != nil {
		return err
	}
	return redirect(w, r, s.issuer+pathConnections)
}

func (s *Server) sessionOf(r *http.Request) (session, bool) {
	cookie, err := r.Cookie(s.cookies.name(sessionCookie))
	if err != nil {
		return session{}, false
	}
	opened, err := unwrap[session](s, r, sessionCookie, cookie.Value)
	return opened.Content, err == nil
}

func (s *Server) connections(w http.ResponseWriter, r *http.Request) error {
	browser := s.cookies.markBrowser(w, r)
	person, signedIn := s.sessionOf(r)
	if !signedIn {
		form, err := newForm(s, pathSignIn, browser, struct{}{})
		if err != nil {
			return err
		}
		return pages.Write(w, http.StatusOK, pages.SignIn{Form: form})
	}

	connections, listErr := s.grants.Connections(r.Context(), person.PersonID)
	subscriptions, subscriptionsErr := s.subscriptionsByAgent(r.Context(), person.PersonID)
	disconnect, disconnectErr := newForm(s, pathDisconnect, browser, person)
	signOut, signOutErr := newForm(s, pathSignOut, browser, struct{}{})
	if err := errors.Join(listErr, subscriptionsErr, disconnectErr, signOutErr); err != nil {
		return err
	}
	page := pages.Connections{Email: person.Email, Disconnect: disconnect, SignOut: signOut}
	if notice, err := r.Cookie(s.cookies.name(disconnectedCookie)); err == nil {
		page.JustDisconnected = true
		s.cookies.set(w, notice.Name, "", -time.Second)
	}
	for _, connection := range connections {
		page.Apps = append(page.Apps, pages.Connection{
			App: describeApp(connection.Terms), ID: connection.AgentID, Connected: connection.Connected, LastUsed: connection.LastUsed,
			Subscriptions: subscriptions[connection.AgentID],
		})
	}
	return pages.Write(w, http.StatusOK, page)
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) error {
	form, _, err := readForm[struct{}](s, w, r, pathSignIn)
	if err != nil {
		return err
	}
	return s.sendToColine(w, r, form.Browser, nil)
}

func (s *Server) showFailedSignIn(w http.ResponseWriter, refused *refusal.Error) error {
	status := http.StatusBadGateway
	if refused == errDenied {
		status = http.StatusForbidden
	}
	return pages.Write(w, status, pages.Problem{
		Title: "You are not signed in", Advice: "Your connected apps can be shown only once Coline has said who you are.",
		Code: string(refused.Code), Detail: refused.Description, Link: pathConnections, LinkText: "Start again",
	})
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	if _, _, err := readForm[struct{}](s, w, r, pathSignOut); err != nil {
		return err
	}
	s.cookies.set(w, s.cookies.name(sessionCookie), "", -time.Second)
	return redirect(w, r, s.issuer+pathConnections)
}

func (s *Server) disconnect(w http.ResponseWriter, r *http.Request) error {
	form, params, err := readForm[session](s, w, r, pathDisconnect)
	if err != nil {
		return err
	}
	person, signedIn := s.sessionOf(r)
	if !signedIn || person != form.Content {
		return errExpired
	}
	if err := s.grants.Disconnect(r.Context(), person.PersonID, params.Get("app")); err != nil {
		return err
	}
	s.cookies.set(w, s.cookies.name(disconnectedCookie), "1", time.Minute)
	return redirect(w, r, s.issuer+pathConnections)
}
