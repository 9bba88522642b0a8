package upstream

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// Group is a set of assumed routes, which a Coline is taken to serve together or not at all.
type Group string

// The groups.
const (
	GroupMail          Group = "mail"
	GroupCode          Group = "code"
	GroupUpstream      Group = "upstream"
	GroupAppTools      Group = "app_tools"
	GroupTaskRelations Group = "task_relations"
	GroupSheetRows     Group = "sheet_rows"
)

// Groups lists every group.
var Groups = []Group{GroupMail, GroupCode, GroupUpstream, GroupAppTools, GroupTaskRelations, GroupSheetRows}

var (
	groupOfArea = map[Area]Group{AreaMail: GroupMail, AreaCode: GroupCode, AreaUpstream: GroupUpstream}
	groupOfKind = map[Kind]Group{KindAppTool: GroupAppTools, KindTaskRelation: GroupTaskRelations, KindSheetRow: GroupSheetRows}
)

// Group returns the group of an operation, or "".
func (o Operation) Group() Group {
	return cmp.Or(groupOfArea[o.Area], groupOfKind[o.Kind])
}

// Group returns the group of a route in the table, or "".
func (r *Route) Group() Group {
	switch {
	case r.Evidence != Assumed:
		return ""
	case r.Kind == KindSheet: // its tables, which only the rows need
		return GroupSheetRows
	}
	return r.Operation.Group()
}

// GroupList returns the read that stands for the route's whole group, or nil if it has no group.
func (r *Route) GroupList() *Route {
	return listOfGroup[r.Group()]
}

var listOfGroup = map[Group]*Route{
	GroupMail: routeMailAccounts.Route, GroupCode: routeCodeSessions.Route, GroupUpstream: routeRepositories.Route,
	GroupAppTools: routeAppTools.Route, GroupTaskRelations: routeTaskRelations.Route, GroupSheetRows: routeSheetRows.Route,
}

var (
	toolScopes    = []string{"tools.read", "tools.write"}
	scopesOfGroup = map[Group][]string{GroupMail: {"mail.read", "mail.write"}, GroupCode: toolScopes, GroupUpstream: toolScopes, GroupAppTools: toolScopes}
)

// ExtraScopes returns the scopes to read and to write, outside the published ones, that the operation's
// group is assumed to need. Callers must not alter them.
func (o Operation) ExtraScopes() []string {
	return scopesOfGroup[o.Group()]
}

// AsksFor reports whether the gateway asks Coline for the scope that an operation is assumed to need.
func (c *Client) AsksFor(o Operation) bool {
	scopes, needed := o.ExtraScopes(), 1
	if o.Action() == ActionRead {
		needed = 0
	}
	return scopes == nil || slices.Contains(c.signIn.Scopes, scopes[needed])
}

// Presence is what a probe shows of a group.
type Presence int

// The presences.
const (
	Undecided Presence = iota
	Present
	Absent
)

// MayBeUnserved reports whether err is how some Coline would answer a route that it does not have.
func MayBeUnserved(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.Fault == NotServed || failure.Status == http.StatusNotFound && failure.Code == "NOT_FOUND")
}

// ProbeGroup reads a group's list route with no credential, so that the answer is the same for everybody.
// A served route asks for a sign-in. That says something only if a published route does so too, which
// rules out an outage, and a made-up one does not.
func (c *Client) ProbeGroup(ctx context.Context, g Group) Presence {
	answer := func(route *Route) error {
		ids := slices.Repeat([]string{madeUpID}, len(route.parameters))
		target, err := c.target(request{route: route, ids: ids})
		if err != nil {
			return err
		}
		return c.sendAnonymously(ctx, route, target, "", nil, acceptAny)
	}
	switch err := answer(listOfGroup[g]); {
	case MayBeUnserved(err) && HasStatus(answer(routeMembers.Route), http.StatusUnauthorized):
		return Absent
	case HasStatus(err, http.StatusUnauthorized) && MayBeUnserved(answer(c.madeUpRoute())):
		return Present
	}
	return Undecided
}

// madeUpRoute is beside the members' route, and no Coline has it.
func (c *Client) madeUpRoute() *Route {
	route, at := *routeMembers.Route, c.endpointOf(routeMembers.Route)
	at.path.literals = slices.Clone(at.path.literals)
	last := &at.path.literals[len(at.path.literals)-1]
	*last = strings.TrimSuffix(*last, "/") + "-" + madeUpID
	route.imported = &at
	return &route
}

// ProbeGroup reads the list route of a request's group as the person, for a Coline that asks for a sign-in
// before it looks at the path. A refusal with one of Coline's codes may be this person's alone, and
// decides nothing.
func (s *Session) ProbeGroup(ctx context.Context, r Request) Presence {
	answer := func(route *Route) error {
		return s.call(ctx, request{route: route, ids: r.IDs[:len(route.parameters)]}, acceptAny)
	}
	err := answer(r.Route.GroupList())
	if err == nil {
		return Present
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.Fault == NotServed && answer(routeWorkspaces.Route) == nil {
		return Absent
	}
	return Undecided
}
