package oauth

import (
	"cmp"
	"net/http"
	"time"

	"github.com/colineapp/coline-gateway/internal/oauth/pages"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	sessionCookie   = "coline_session"
	sessionLifetime = 30 * time.Minute
)

// session is a person's sign-in to the gateway's own pages. It lives in a sealed cookie.
type session struct {
	PersonID string `json:"person_id"`
	Email    string `json:"email"`
}

func (s *Server) sessionOf(r *http.Request) (session, bool) {
	cookie, err := r.Cookie(s.cookies.name(sessionCookie))
	if err != nil {
		return session{}, false
	}
	opened, err := unwrap[session](s, r, sessionCookie, cookie.Value)
	return opened.Content, err == nil
}

func (s *Server) signIn(w http.ResponseWriter, r *http.Request) error {
	form, _, err := readForm[struct{}](s, w, r, pathSignIn)
	if err != nil {
		return err
	}
	return s.beginTrip(w, r, form.Browser, trip{})
}

func (s *Server) signInToDecide(w http.ResponseWriter, r *http.Request) error {
	form, _, err := readForm[string](s, w, r, pathApprovalSignIn)
	if err != nil {
		return err
	}
	return s.beginTrip(w, r, form.Browser, trip{Approval: form.Content})
}

// finishPageSignIn ends a trip that began at an approval's page or, without an id, at the connections page.
func (s *Server) finishPageSignIn(w http.ResponseWriter, r *http.Request, approvalID string, profile upstream.Profile, failure error) error {
	if failure != nil {
		refused := s.signInRefusal(r, failure)
		if approvalID != "" {
			return s.offerSignIn(w, r, refused.Status, approvalID, pages.ApprovalSignIn{Problem: refused.Description})
		}
		return pages.Write(w, refused.Status, pages.Problem{
			Title: "You are not signed in", Advice: "Your connected apps can be shown only once Coline has said who you are.",
			Code: string(refused.Code), Detail: refused.Description, Link: pathConnections, LinkText: "Start again",
		})
	}
	wrapped, err := wrap(s, sessionCookie, s.cookies.markBrowser(w, r), sessionLifetime, session{profile.ID, cmp.Or(profile.Email, profile.Name)})
	if err != nil {
		return err
	}
	s.cookies.set(w, s.cookies.name(sessionCookie), wrapped, sessionLifetime)
	if approvalID != "" {
		return redirect(w, r, s.approvals.URL(approvalID))
	}
	return redirect(w, r, s.issuer+pathConnections)
}

func (s *Server) signOut(w http.ResponseWriter, r *http.Request) error {
	if _, _, err := readForm[struct{}](s, w, r, pathSignOut); err != nil {
		return err
	}
	s.cookies.set(w, s.cookies.name(sessionCookie), "", -time.Second)
	return redirect(w, r, s.issuer+pathConnections)
}
