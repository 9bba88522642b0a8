package oauth

import (
	"errors"
	"net/http"
	"slices"

	"github.com/colineapp/coline-gateway/internal/events/eventstore"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/oauth/pages"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
)

// tagLength is how much of a connection's id tells it from another of the same name.
const tagLength = 4

func (s *Server) connections(w http.ResponseWriter, r *http.Request) error {
	person, err := s.sessionOf(r)
	if err != nil {
		return err
	}
	if person.PersonID == "" {
		return s.offerSignIn(w, r, http.StatusOK, "", pages.SignIn{})
	}
	connections, listErr := s.Grants.Connections(r.Context(), person.PersonID)
	subscriptions, subscriptionsErr := s.Events.OfPerson(r.Context(), person.PersonID)
	principalIDs := make([]string, len(connections))
	for i, c := range connections {
		principalIDs[i] = c.PrincipalID
	}
	changes, changesErr := audit.Changes{Store: s.Store}.Latest(r.Context(), principalIDs)
	if err := errors.Join(listErr, subscriptionsErr, changesErr); err != nil {
		return err
	}
	// An order by last use would move the cards between one look and the next.
	slices.SortStableFunc(connections, func(a, b grant.Connection) int { return b.Connected.Compare(a.Connected) })

	visit := s.beginVisit(w, r, person, "")
	page := pages.Connections{Viewer: visit.viewer()}
	for i, app := range describeApps(connections) {
		c := connections[i]
		about := decision{Connection: c.PrincipalID, AppName: app.Title()}
		page.Apps = append(page.Apps, pages.Connection{
			App: app, Disconnect: visit.decisionForm(pathDisconnect, about), Switch: visit.decisionForm(pathAccess, about),
			Connected: c.Connected, LastUsed: c.LastUsed, ReadOnly: c.ReadOnly, Access: s.accessOf(c.Terms, person),
			Changes:       changes[c.PrincipalID],
			Subscriptions: slices.DeleteFunc(slices.Clone(subscriptions), func(sub *eventstore.Subscription) bool { return sub.PrincipalID != c.PrincipalID }),
		})
	}
	return pages.Write(w, http.StatusOK, page)
}

// describeApps tags the apps that share a name.
func describeApps(connections []grant.Connection) []pages.App {
	apps, named := make([]pages.App, len(connections)), map[string]int{}
	for i, c := range connections {
		apps[i] = describeApp(c.Terms)
		named[apps[i].Title()]++
	}
	for i, c := range connections {
		if named[apps[i].Title()] > 1 {
			apps[i].Tag = c.PrincipalID[:tagLength]
		}
	}
	return apps
}

func (s *Server) changeConnection(r *http.Request, person session, d decision) (string, error) {
	// The name is isolated, so that its direction does not become the sentence's.
	ctx, app := r.Context(), "\u2068"+d.AppName+"\u2069"
	switch d.Choice {
	case choiceDisconnect:
		return "Disconnected. " + app + " has no access any more.", s.Grants.Disconnect(ctx, person.PersonID, d.Connection)
	case choiceReadOnly:
		return app + " can now only read.", s.Grants.SetReadOnly(ctx, person.PersonID, d.Connection, true)
	case choiceAllowChanges:
		return app + " can now make changes. Restart it if it does not offer to.", s.Grants.SetReadOnly(ctx, person.PersonID, d.Connection, false)
	}
	return "", errMalformed
}
