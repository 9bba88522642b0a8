package oauth

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/oauth/pages"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
)

var incompleteLink = pages.Problem{
	Title: "This link is incomplete", Advice: "Copy the whole link from the app and open it again.",
	Link: pathConnections, LinkText: "See your connected apps",
}

// showApproval is where a person approves or denies a call, and sees what came of that.
func (s *Server) showApproval(w http.ResponseWriter, r *http.Request) error {
	id := r.URL.Query().Get("id")
	if !approval.IsID(id) {
		return pages.Write(w, http.StatusNotFound, incompleteLink)
	}
	person, err := s.sessionOf(r)
	if err != nil {
		return err
	}
	if person.PersonID == "" {
		return s.offerSignIn(w, r, http.StatusOK, id, pages.SignIn{})
	}
	found, app, err := s.findApproval(r.Context(), person.PersonID, id)
	if err != nil {
		return err
	}
	if found.State == approval.Unknown {
		return s.offerSignIn(w, r, http.StatusNotFound, id, pages.SignIn{Email: person.Email})
	}
	visit := s.beginVisit(w, r, person, id)
	page := pages.Approval{
		Viewer: visit.viewer(), App: app, Form: visit.decisionForm(pathDecide, decision{}), Summary: approval.Summary{Headline: found.Headline},
		InBrowser: found.ClientID == approval.BrowserClientID, State: found.State, Tool: found.Tool, Expires: found.Expires,
	}
	if found.State == approval.Pending {
		if err := s.describeAction(r.Context(), found, &page); err != nil {
			return err
		}
	}
	return pages.Write(w, http.StatusOK, page)
}

// describeAction says what a pending approval is for, and keeps the headline for the pages that follow.
func (s *Server) describeAction(ctx context.Context, found approval.Approval, page *pages.Approval) error {
	action, err := s.Approvals.Action(ctx, found)
	if errors.Is(err, store.ErrNotFound) {
		return errExpired
	}
	if err != nil {
		return err
	}
	if page.Arguments, err = action.Arguments(); err != nil {
		return err
	}
	if page.Summary, err = s.summarize(ctx, action); err != nil {
		return err
	}
	return s.Approvals.SetHeadline(ctx, found, page.Headline)
}

// summarize reads as the person, with the grant of the app that asked.
func (s *Server) summarize(ctx context.Context, action approval.Action) (approval.Summary, error) {
	if action.Summary != nil {
		return *action.Summary, nil
	}
	access, err := s.Grants.AccessOf(ctx, action.PersonID, action.ClientID)
	if errors.Is(err, store.ErrNotFound) {
		return approval.Summarize(action)
	}
	if err != nil {
		return approval.Summary{}, err
	}
	return s.Approvals.Summarize(ctx, s.Coline.As(action.PersonID, access), action)
}

// findApproval also names the app that asked. It cancels an approval that the end of its connection
// missed: the grant lapsed, or a call in flight asked just afterwards.
func (s *Server) findApproval(ctx context.Context, personID, id string) (approval.Approval, pages.App, error) {
	found, findErr := s.Approvals.Find(ctx, personID, id)
	connections, listErr := s.Grants.Connections(ctx, personID)
	if err := errors.Join(findErr, listErr); err != nil {
		return found, pages.App{}, err
	}
	if i := indexOfAsker(connections, found); i >= 0 {
		return found, describeApps(connections)[i], nil
	}
	if found.ClientID == approval.BrowserClientID {
		return found, pages.App{}, nil
	}
	found, err := s.cancelIfDisconnected(ctx, found, connections)
	return found, pages.App{Name: "A disconnected app"}, err
}

// indexOfAsker finds the connection that an approval came from. One that was made since is another.
func indexOfAsker(connections []grant.Connection, a approval.Approval) int {
	return slices.IndexFunc(connections, func(c grant.Connection) bool { return c.ClientID == a.ClientID && !c.Connected.After(a.Asked()) })
}

func (s *Server) cancelIfDisconnected(ctx context.Context, a approval.Approval, connections []grant.Connection) (approval.Approval, error) {
	if !a.State.IsOpen() || a.ClientID == approval.BrowserClientID || indexOfAsker(connections, a) >= 0 {
		return a, nil
	}
	closed, err := s.Approvals.Close(ctx, a, approval.Cancelled)
	if closed {
		a.State = approval.Cancelled
		s.auditApproval(ctx, a, "", audit.Refused, "its app was disconnected")
	}
	return a, err
}

// cancelApprovals cancels what a person's disconnected apps had asked for.
func (s *Server) cancelApprovals(ctx context.Context, personID string) error {
	open, err := s.Approvals.Open(ctx, personID)
	if err != nil || len(open) == 0 {
		return err
	}
	connections, err := s.Grants.Connections(ctx, personID)
	for i := 0; err == nil && i < len(open); i++ {
		_, err = s.cancelIfDisconnected(ctx, open[i], connections)
	}
	return err
}

// decideApproval leaves alone an approval that is past deciding; its page says how it stands.
func (s *Server) decideApproval(r *http.Request, person session, d decision) error {
	ctx := context.WithoutCancel(r.Context()) // or a decision could stand without its audit line
	found, app, err := s.findApproval(ctx, person.PersonID, d.Approval)
	if err != nil || !found.State.IsOpen() {
		return err
	}
	var decided bool
	outcome := audit.Denied
	if d.Choice == choiceApprove {
		outcome = audit.Approved
		decided, err = s.Approvals.Move(ctx, found, approval.Pending, approval.Approved)
	} else {
		decided, err = s.Approvals.Close(ctx, found, approval.Denied)
	}
	if decided {
		s.auditApproval(ctx, found, app.Name, outcome, "")
	}
	return err
}

func (s *Server) auditApproval(ctx context.Context, a approval.Approval, clientName string, outcome audit.Outcome, reason string) {
	s.audit.Write(ctx, audit.Entry{
		Event: audit.Approval, Person: a.PersonID, ClientID: a.ClientID, ClientName: clientName, Tool: a.Tool, Outcome: outcome, Reason: reason,
		Workspace: a.Target.Workspace, Area: a.Target.Area, Action: a.Target.Action, Items: a.Target.Items,
	})
}
