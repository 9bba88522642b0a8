package oauth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/approval"
	"github.com/colineapp/coline-gateway/internal/pages"
	"github.com/colineapp/coline-gateway/internal/refusal"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	pathApprovalSignIn = approval.PagePath + "/sign-in"
	pathDecide         = approval.PagePath + "/decide"

	// browserClientID is the client of a call from WebMCP, which has no grant.
	browserClientID = "webmcp"
)

var outcomes = map[approval.State]pages.Problem{
	approval.Approved: {Title: "Approved", Advice: "Go back to the app and tell it to go on. It can run this action once."},
	approval.Denied:   {Title: "Denied", Advice: "This action will not run. You can close this page."},
	approval.Used:     {Title: "Already used", Advice: "You approved this action, and the app has used the approval. It cannot be used again."},
	approval.Expired:  {Title: "This request has expired", Advice: "Nothing ran. A request lasts five minutes; have the app ask again."},
}

// approvalPages are where a person approves or denies a call, signed in as for the connections page.
type approvalPages struct {
	*Server
	approvals *approval.Store
}

// decision is what the approval page's form is bound to.
type decision struct {
	PersonID string `json:"person_id"`
	ID       string `json:"id"`
}

// ApprovalRoutes returns the handlers of the approval page, as [Server.Routes] does.
func (s *Server) ApprovalRoutes(approvals *approval.Store) map[string]http.Handler {
	p := approvalPages{s, approvals}
	return map[string]http.Handler{
		approval.PagePath:  s.page(s.limited(p.show), http.MethodGet),
		pathApprovalSignIn: s.page(s.limitedToShare("sign_ins", p.signInToDecide), http.MethodPost),
		pathDecide:         s.page(s.limited(p.decide), http.MethodPost),
	}
}

func (p approvalPages) show(w http.ResponseWriter, r *http.Request) error {
	id := r.URL.Query().Get("id")
	if !approval.IsID(id) {
		return pages.Write(w, http.StatusNotFound, pages.Problem{Title: "This link is incomplete", Advice: "Copy the whole link from the app and open it again."})
	}
	person, signedIn := p.sessionOf(r)
	if !signedIn {
		return p.offerSignIn(w, r, http.StatusOK, id, pages.ApprovalSignIn{})
	}
	switch found, err := p.approvals.Find(r.Context(), person.PersonID, id); {
	case err != nil:
		return err
	case found.State == approval.Unknown:
		return p.offerSignIn(w, r, http.StatusNotFound, id, pages.ApprovalSignIn{Email: person.Email})
	case found.State == approval.Pending:
		return p.ask(w, r, person, found)
	default:
		return pages.Write(w, http.StatusOK, outcomes[found.State])
	}
}

func (p approvalPages) ask(w http.ResponseWriter, r *http.Request, person session, found approval.Approval) error {
	action, err := p.approvals.Action(r.Context(), found)
	if errors.Is(err, store.ErrNotFound) {
		return errExpired
	}
	if err != nil {
		return err
	}
	app, appErr := p.connectedApp(r.Context(), action)
	arguments, argumentsErr := shownArguments(action)
	form, formErr := newForm(p.Server, pathDecide, p.cookies.markBrowser(w, r), decision{person.PersonID, found.ID})
	if err := errors.Join(appErr, argumentsErr, formErr); err != nil {
		return err
	}
	return pages.Write(w, http.StatusOK, pages.Approval{
		App: app, Form: form, Email: person.Email, InBrowser: action.ClientID == browserClientID,
		Tool: action.Tool, ToolTitle: action.Title, Description: action.Description, Arguments: arguments, Expires: found.Expires,
	})
}

func (p approvalPages) connectedApp(ctx context.Context, action approval.Action) (pages.App, error) {
	connections, err := p.grants.Connections(ctx, action.PersonID)
	for _, connection := range connections {
		if connection.ClientID == action.ClientID {
			return describeApp(connection.Terms), nil
		}
	}
	return pages.App{Name: "A disconnected app"}, err
}

func shownArguments(action approval.Action) ([]pages.Argument, error) {
	var shown []pages.Argument
	if action.Workspace != "" {
		shown = append(shown, pages.Argument{Name: "in the workspace", Value: action.Workspace})
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(action.Input))
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() == '"' {
		name, _ := decoder.ReadToken() // its kind has been read
		argument := pages.Argument{Name: name.String()}
		var value jsontext.Value
		if value, err = decoder.ReadValue(); err != nil {
			break
		}
		var text []byte
		if argument.IsJSON = value.Kind() != '"'; argument.IsJSON {
			text, err = jsontext.AppendFormat(nil, value, jsontext.WithIndent("  "))
		} else {
			text, err = jsontext.AppendUnquote(nil, value)
		}
		argument.Value = string(text)
		shown = append(shown, argument)
	}
	return shown, err
}

func (p approvalPages) decide(w http.ResponseWriter, r *http.Request) error {
	form, params, err := readForm[decision](p.Server, w, r, pathDecide)
	if err != nil {
		return err
	}
	person, signedIn := p.sessionOf(r)
	if !signedIn || person.PersonID != form.Content.PersonID {
		return redirect(w, r, p.approvals.URL(form.Content.ID))
	}
	decided := approval.Denied
	if params.Get("decision") == "approve" {
		decided = approval.Approved
	}
	found, err := p.approvals.Find(r.Context(), person.PersonID, form.Content.ID)
	if err == nil && found.State == approval.Pending {
		_, err = p.approvals.Move(r.Context(), found, approval.Pending, decided) // the page says how it stands
	}
	if err != nil {
		return err
	}
	return redirect(w, r, p.approvals.URL(form.Content.ID))
}

func (s *Server) offerSignIn(w http.ResponseWriter, r *http.Request, status int, id string, page pages.ApprovalSignIn) (err error) {
	if page.Form, err = newForm(s, pathApprovalSignIn, s.cookies.markBrowser(w, r), id); err != nil {
		return err
	}
	return pages.Write(w, status, page)
}

func (s *Server) signInToDecide(w http.ResponseWriter, r *http.Request) error {
	form, _, err := readForm[string](s, w, r, pathApprovalSignIn)
	if err != nil {
		return err
	}
	return s.beginTrip(w, r, form.Browser, trip{Approval: form.Content})
}

// returnToApproval ends a trip that began at an approval's page.
func (s *Server) returnToApproval(w http.ResponseWriter, r *http.Request, id string, profile upstream.Profile, failure error) error {
	if failure != nil {
		refused, status := s.signInRefusal(r, failure), http.StatusBadGateway
		if refused.Code == refusal.AccessDenied {
			status = http.StatusForbidden
		}
		return s.offerSignIn(w, r, status, id, pages.ApprovalSignIn{Problem: refused.Description})
	}
	if err := s.rememberPerson(w, r, profile); err != nil {
		return err
	}
	return redirect(w, r, s.issuer+approval.PagePath+"?id="+id)
}

func (s *Server) rememberPerson(w http.ResponseWriter, r *http.Request, profile upstream.Profile) error {
	wrapped, err := wrap(s, sessionCookie, s.cookies.markBrowser(w, r), sessionLifetime, session{profile.ID, cmp.Or(profile.Email, profile.Name)})
	if err == nil {
		s.cookies.set(w, s.cookies.name(sessionCookie), wrapped, sessionLifetime)
	}
	return err
}
