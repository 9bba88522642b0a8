package oauth

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/oauth/pages"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/store"
)

var outcomes = map[approval.State]pages.Problem{
	approval.Approved: {Title: "Approved", Advice: "Go back to the app and tell it to go on. It can run this action once."},
	approval.Denied:   {Title: "Denied", Advice: "This action will not run. You can close this page."},
	approval.Used:     {Title: "Already used", Advice: "You approved this action, and the app has used the approval. It cannot be used again."},
	approval.Expired:  {Title: "This request has expired", Advice: "Nothing ran. A request lasts five minutes; have the app ask again."},
}

// decision is what the approval page's form is bound to.
type decision struct {
	PersonID string `json:"person_id"`
	ID       string `json:"id"`
}

// showApproval is where a person approves or denies a call.
func (s *Server) showApproval(w http.ResponseWriter, r *http.Request) error {
	id := r.URL.Query().Get("id")
	if !approval.IsID(id) {
		return pages.Write(w, http.StatusNotFound, pages.Problem{Title: "This link is incomplete", Advice: "Copy the whole link from the app and open it again."})
	}
	person, signedIn := s.sessionOf(r)
	if !signedIn {
		return s.offerSignIn(w, r, http.StatusOK, id, pages.ApprovalSignIn{})
	}
	switch found, err := s.approvals.Find(r.Context(), person.PersonID, id); {
	case err != nil:
		return err
	case found.State == approval.Unknown:
		return s.offerSignIn(w, r, http.StatusNotFound, id, pages.ApprovalSignIn{Email: person.Email})
	case found.State == approval.Pending:
		return s.askToDecide(w, r, person, found)
	default:
		return pages.Write(w, http.StatusOK, outcomes[found.State])
	}
}

func (s *Server) askToDecide(w http.ResponseWriter, r *http.Request, person session, found approval.Approval) error {
	action, err := s.approvals.Action(r.Context(), found)
	if errors.Is(err, store.ErrNotFound) {
		return errExpired
	}
	if err != nil {
		return err
	}
	app, appErr := s.connectedApp(r.Context(), action)
	arguments, argumentsErr := shownArguments(action)
	form, formErr := newForm(s, pathDecide, s.cookies.markBrowser(w, r), decision{person.PersonID, found.ID})
	if err := errors.Join(appErr, argumentsErr, formErr); err != nil {
		return err
	}
	return pages.Write(w, http.StatusOK, pages.Approval{
		App: app, Form: form, Email: person.Email, InBrowser: action.ClientID == approval.BrowserClientID,
		Tool: action.Tool, ToolTitle: action.Title, Description: action.Description, Arguments: arguments, Expires: found.Expires,
	})
}

func (s *Server) connectedApp(ctx context.Context, action approval.Action) (pages.App, error) {
	connections, err := s.grants.Connections(ctx, action.PersonID)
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

func (s *Server) decide(w http.ResponseWriter, r *http.Request) error {
	form, params, err := readForm[decision](s, w, r, pathDecide)
	if err != nil {
		return err
	}
	person, signedIn := s.sessionOf(r)
	if !signedIn || person.PersonID != form.Content.PersonID {
		return redirect(w, r, s.approvals.URL(form.Content.ID))
	}
	decided := approval.Denied
	if params.Get("decision") == "approve" {
		decided = approval.Approved
	}
	found, err := s.approvals.Find(r.Context(), person.PersonID, form.Content.ID)
	if err == nil && found.State == approval.Pending {
		_, err = s.approvals.Move(r.Context(), found, approval.Pending, decided) // the page says how it stands
	}
	if err != nil {
		return err
	}
	return redirect(w, r, s.approvals.URL(form.Content.ID))
}

func (s *Server) offerSignIn(w http.ResponseWriter, r *http.Request, status int, id string, page pages.ApprovalSignIn) (err error) {
	if page.Form, err = newForm(s, pathApprovalSignIn, s.cookies.markBrowser(w, r), id); err != nil {
		return err
	}
	return pages.Write(w, status, page)
}
