package oauth

import (
	"net/http"
	"time"

	"github.com/colineapp/coline-gateway/internal/oauth/pages"
)

const (
	// A cookie carries a notice, since anyone could put one in a link.
	noticeCookie   = "coline_notice"
	noticeLifetime = time.Minute
	// confirmationLifetime is how long after Coline named the person a decision is taken to be theirs.
	confirmationLifetime = 2 * time.Minute
)

// choice is the value of a button that decides something.
type choice string

const (
	choiceApprove      choice = "approve"
	choiceDeny         choice = "deny"
	choiceDisconnect   choice = "disconnect"
	choiceReadOnly     choice = "read_only"
	choiceAllowChanges choice = "allow_changes"
)

// decision is a person's choice about one approval or one connected app.
//
// The gateway cannot see someone else sign in to Coline in the same browser. So only the page that
// follows a login, and those that its buttons lead to, decide at once. Any other sends the browser
// through Coline first, to learn who is there.
type decision struct {
	PersonID   string `json:"person_id"`
	Approval   string `json:"approval,omitempty"`
	Connection string `json:"connection,omitempty"`
	// AppName is what the page called the app, which may be gone when a double click arrives.
	AppName string `json:"app_name,omitempty"`
	// Confirmed is when Coline named the person, if the page came of that.
	Confirmed int64  `json:"confirmed,omitzero"`
	Choice    choice `json:"choice,omitempty"`
}

// notice passes from a login or a decision to the one page that follows it.
type notice struct {
	Page      string `json:"page"`
	PersonID  string `json:"person_id"`
	Confirmed int64  `json:"confirmed"`
	Text      string `json:"text,omitempty"`
}

func (s *Server) showWithNotice(w http.ResponseWriter, r *http.Request, n notice) error {
	sealed := envelope[notice]{Content: n, Browser: s.cookies.browserOf(r), Expires: s.Now().Add(noticeLifetime).Unix()}.seal(s, noticeCookie)
	s.cookies.set(w, noticeCookie, sealed, noticeLifetime)
	return redirect(w, r, s.issuer+n.Page)
}

// visit is one showing of a page to a person who is signed in.
type visit struct {
	session
	server     *Server
	browser    string
	approvalID string
	notice     notice
}

// beginVisit takes the notice that was left for this page, if there is one.
func (s *Server) beginVisit(w http.ResponseWriter, r *http.Request, person session, approvalID string) *visit {
	v := &visit{session: person, server: s, browser: s.cookies.markBrowser(w, r), approvalID: approvalID}
	left, err := unseal[notice](s, r, noticeCookie, s.cookies.value(r, noticeCookie))
	if err == nil && !left.expired(s.Now()) && left.Content.Page == pagePath(approvalID) && left.Content.PersonID == person.PersonID {
		v.notice = left.Content
		s.cookies.set(w, noticeCookie, "", -time.Second)
	}
	return v
}

func (v *visit) viewer() pages.Viewer {
	signOut := newForm(v.server, pathSignOut, v.browser, v.approvalID)
	return pages.Viewer{Email: v.Email, SignOut: signOut, Notice: v.notice.Text, Now: v.server.Now()}
}

func (v *visit) decisionForm(action string, d decision) pages.Form {
	d.PersonID, d.Approval, d.Confirmed = v.PersonID, v.approvalID, v.notice.Confirmed
	return newForm(v.server, action, v.browser, d)
}

// decide takes the forms that were made for an action.
func (s *Server) decide(action string) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		form, params, err := readForm[decision](s, w, r, action)
		if err != nil {
			return err
		}
		person, err := s.sessionOf(r)
		if err != nil {
			return err
		}
		d := form.Content
		d.Choice = choice(params.Get("decision"))
		if person.PersonID != d.PersonID || s.Now().Sub(time.Unix(d.Confirmed, 0)) > confirmationLifetime {
			return s.limitedToShare(budgetSignIns, func(w http.ResponseWriter, r *http.Request) error {
				return s.beginLogin(w, r, pendingLogin{Approval: d.Approval, Decision: &d})
			})(w, r)
		}
		text, err := s.carryOut(r, person, d)
		if err != nil {
			return err
		}
		return s.showWithNotice(w, r, notice{Page: pagePath(d.Approval), PersonID: d.PersonID, Confirmed: d.Confirmed, Text: text})
	}
}

// carryOut returns what to tell the person, if the page will not say it anyway.
func (s *Server) carryOut(r *http.Request, person session, d decision) (string, error) {
	if d.Approval != "" {
		return "", s.decideApproval(r, person, d)
	}
	return s.changeConnection(r, person, d)
}
