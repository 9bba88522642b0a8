package oauth

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/oauth/pages"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	sessionCookie   = "coline_session"
	sessionLifetime = 10 * time.Minute
)

// session is a person's sign-in to the gateway's own pages. It lets a browser look; a [decision] needs
// more. The zero value is that of a browser which is signed out.
type session struct {
	PersonID string `json:"person_id"`
	Email    string `json:"email"`
}

func (s *Server) sessionKey(token string) string {
	return s.Store.Key(secret.Digest(token), "page_session")
}

func sessionPurpose(token string) string {
	return "session:" + token
}

func (s *Server) sessionOf(r *http.Request) (session, error) {
	token := s.cookies.value(r, sessionCookie)
	if token == "" {
		return session{}, nil
	}
	stored, err := load[session](s, r, s.sessionKey(token), sessionPurpose(token))
	if errors.Is(err, store.ErrUnavailable) {
		return session{}, err
	}
	if err != nil || stored.expired(s.Now()) {
		return session{}, nil //nolint:nilerr // a cookie that opens nothing is no session
	}
	return stored.Content, nil
}

func (s *Server) endSession(r *http.Request) (err error) {
	if token := s.cookies.value(r, sessionCookie); token != "" {
		_, err = s.Store.Delete(r.Context(), s.sessionKey(token))
	}
	return err
}

// endSessionUnless is for when Coline has said who is at this browser.
func (s *Server) endSessionUnless(r *http.Request, personID string) error {
	current, err := s.sessionOf(r)
	if err != nil || current.PersonID == personID {
		return err
	}
	return s.endSession(r)
}

// pagePath is the path of an approval's page or, without an id, of the connections page.
func pagePath(approvalID string) string {
	if approvalID == "" {
		return pathConnections
	}
	return pathApproval + "?id=" + approvalID
}

// offerSignIn stands in for a page until the person has signed in.
func (s *Server) offerSignIn(w http.ResponseWriter, r *http.Request, status int, approvalID string, page pages.SignIn) error {
	page.Form, page.ForApproval = newForm(s, pathSignIn, s.cookies.markBrowser(w, r), approvalID), approvalID != ""
	return pages.Write(w, status, page)
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) error {
	form, _, err := readForm[string](s, w, r, pathSignIn)
	if err != nil {
		return err
	}
	return s.beginLogin(w, r, pendingLogin{Approval: form.Content})
}

// finishPageLogin replaces the browser's session, and carries out the decision that was waiting.
func (s *Server) finishPageLogin(r *http.Request, login pendingLogin, profile upstream.Profile) (loginResult, error) {
	if err := s.endSession(r); err != nil {
		return loginResult{}, err
	}
	person := session{PersonID: profile.ID, Email: cmp.Or(profile.Email, profile.Name)}
	result := loginResult{Session: secret.New(), Notice: notice{Page: pagePath(login.Approval), PersonID: profile.ID, Confirmed: s.Now().Unix()}}
	stored := envelope[session]{Content: person, Browser: s.cookies.browserOf(r), Expires: s.Now().Add(sessionLifetime).Unix()}
	err := stored.save(r.Context(), s, s.sessionKey(result.Session), sessionPurpose(result.Session), sessionLifetime)
	if err != nil {
		return loginResult{}, err
	}
	s.audit.Write(r.Context(), audit.Entry{Event: audit.SignIn, Person: profile.ID, Outcome: audit.OK, Reason: "to the gateway's own pages"})
	switch {
	case login.Decision == nil:
	case login.Decision.PersonID != profile.ID:
		result.Notice.Text = "Nothing was changed: that page was someone else's."
	default:
		result.Notice.Text, err = s.carryOut(r, person, *login.Decision)
	}
	return result, err
}

func (s *Server) failPageLogin(w http.ResponseWriter, r *http.Request, login pendingLogin, refused *oautherr.Error) error {
	page := pages.SignIn{Problem: "Something went wrong, so you are not signed in. Try again in a moment."}
	switch refused {
	case errDenied:
		page.Problem = "You said no at Coline, so you are not signed in and nothing was changed."
	case errTooSlow:
		page.Problem = "That took too long, so you are not signed in and nothing was changed."
	}
	// Whoever is there could not show that the session is theirs.
	if err := s.endSession(r); err != nil {
		return err
	}
	return s.offerSignIn(w, r, refused.Status, login.Approval, page)
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	form, _, err := readForm[string](s, w, r, pathSignOut)
	if err == nil {
		err = s.endSession(r)
	}
	if err != nil {
		return err
	}
	s.cookies.set(w, sessionCookie, "", -time.Second)
	return redirect(w, r, s.issuer+pagePath(form.Content))
}
