package oauth

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/colineapp/coline-gateway/internal/oauth/pages"
)

// A cookie carries the notice, since anyone could put one in a link.
const disconnectedCookie = "coline_disconnected"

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

func (s *Server) subscriptionsByAgent(ctx context.Context, personID string) (map[string][]pages.Subscription, error) {
	subs, err := s.events.OfPerson(ctx, personID)
	byAgent := map[string][]pages.Subscription{}
	for _, sub := range subs {
		byAgent[sub.AgentID] = append(byAgent[sub.AgentID], pages.Subscription{
			Event: sub.Event, Workspace: sub.WorkspaceSlug, Filter: sub.Filter, Host: sub.Host, Expires: sub.Expires,
			LastDelivery: sub.LastDelivery, Lag: sub.Lag, LastError: sub.LastError, FailingSince: sub.FailingSince,
			Degraded: sub.Degraded, Dropped: sub.Dropped,
		})
	}
	return byAgent, err
}
