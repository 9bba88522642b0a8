package oauth

import (
	"html/template"
	"net/http"
	"net/url"
	"strings"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
	"github.com/colineapp/coline-gateway/internal/oauth/pages"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/upstream"
)

func describeApp(terms grant.Terms) pages.App {
	return pages.App{Name: terms.ClientName, Publisher: mcpclient.Publisher(terms.ClientID), Destination: mcpclient.DestinationOf(terms.RedirectURI)}
}

// accessOf goes by the general rules and the client's, and by the person's once they are known.
func (s *Server) accessOf(terms grant.Terms, person session) pages.Access {
	rules := s.Policy.Of(policy.Identity{ClientID: terms.ClientID, RedirectURI: terms.RedirectURI, PersonID: person.PersonID, Email: person.Email})
	return pages.AccessOf(func(op upstream.Operation) (allowed, asks bool) {
		access := rules.Operation(op, terms.Scopes)
		return access != policy.Hidden && s.Served.Has(op), access == policy.NeedsApproval
	})
}

func (s *Server) askConsent(w http.ResponseWriter, r *http.Request, a authorization) error {
	form, terms := newForm(s, pathConsent, s.cookies.markBrowser(w, r), a), a.terms()
	return pages.Write(w, http.StatusOK, pages.Consent{App: describeApp(terms), Form: form, RedirectURI: a.RedirectURI, Access: s.accessOf(terms, session{})})
}

func (s *Server) consent(w http.ResponseWriter, r *http.Request) error {
	form, params, err := readForm[authorization](s, w, r, pathConsent)
	if err != nil {
		return err
	}
	a := form.Content
	switch {
	case choice(params.Get("decision")) != choiceApprove:
		return s.failSignIn(w, r, a, errDenied)
	case form.expired(s.Now()):
		return s.failSignIn(w, r, a, errTooSlow)
	}
	a.ReadOnly = params.Get("read_only") == "on"
	return s.beginLogin(w, r, pendingLogin{Authorization: &a})
}

// failSignIn ends a sign-in that a person took part in.
func (s *Server) failSignIn(w http.ResponseWriter, r *http.Request, a authorization, refused *oautherr.Error) error {
	entry := audit.Entry{Event: audit.SignIn, ClientID: a.ClientID, ClientName: a.ClientName, Outcome: audit.Failed, Reason: refused.Description}
	if refused == errDenied {
		entry.Outcome = audit.Denied
	}
	s.audit.Write(r.Context(), entry)
	return s.returnToClient(w, r, a, refusalParams(refused))
}

// returnToClient sends the browser back. A redirect to an app's own scheme would leave the page before
// it on show, so a page says that this is done, and opens the app.
func (s *Server) returnToClient(w http.ResponseWriter, r *http.Request, a authorization, params url.Values) error {
	location, app := s.responseURL(a, params), describeApp(a.terms())
	if !isNavigation(r) || !strings.HasSuffix(app.Host, "://") {
		return redirect(w, r, location)
	}
	w.Header().Set("Refresh", "0; url="+location)
	// The scheme was checked when the client was registered.
	return pages.Write(w, http.StatusOK, pages.Finished{App: app, Connected: params.Has("code"), Link: template.URL(location)})
}

func refusalParams(refused *oautherr.Error) url.Values {
	return url.Values{"error": {string(refused.Code)}, "error_description": {refused.Description}}
}

// responseURL leaves the client's URI as it wrote it, with its own query.
func (s *Server) responseURL(a authorization, params url.Values) string {
	params.Set("iss", s.issuer)
	if a.State != "" {
		params.Set("state", a.State)
	}
	separator := "?"
	if strings.Contains(a.RedirectURI, "?") {
		separator = "&"
	}
	// Some apps decode their URIs without taking + for a space.
	return a.RedirectURI + separator + strings.ReplaceAll(params.Encode(), "+", "%20")
}
