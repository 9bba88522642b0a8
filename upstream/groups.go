package upstream

import (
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

// Group returns the group of an operation, or "".
func (o Operation) Group() Group {
	switch {
	case o.Area == AreaMail:
		return GroupMail
	case o.Area == AreaCode:
		return GroupCode
	case o.Area == AreaUpstream:
		return GroupUpstream
	case o.Kind == KindAppTool:
		return GroupAppTools
	case o.Kind == KindTaskRelation:
		return GroupTaskRelations
	case o.Kind == KindSheetRow:
		return GroupSheetRows
	}
	return ""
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

// listRoute is the read that stands for the whole group.
func (g Group) listRoute() *Route {
	return map[Group]*Route{
		GroupMail: routeMailAccounts.Route, GroupCode: routeCodeSessions.Route, GroupUpstream: routeRepositories.Route,
		GroupAppTools: routeAppTools.Route, GroupTaskRelations: routeTaskRelations.Route, GroupSheetRows: routeSheetRows.Route,
	}[g]
}

// AsksFor reports whether the gateway asks Coline for the scope that an operation is assumed to need.
func (c *Client) AsksFor(o Operation) bool {
	var prefix string
	switch o.Group() {
	case GroupMail:
		prefix = "mail"
	case GroupCode, GroupUpstream, GroupAppTools:
		prefix = "tools"
	default:
		return true
	}
	if o.Action() == ActionRead {
		return slices.Contains(c.signIn.Scopes, prefix+".read")
	}
	return slices.Contains(c.signIn.Scopes, prefix+".write")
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
		if failure := c.Anonymous().send(ctx, route, target, http.Header{}, nil, func([]byte) bool { return true }); failure != nil {
			return failure
		}
		return nil
	}
	switch err := answer(g.listRoute()); {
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
		return s.call(ctx, request{route: route, ids: r.IDs[:len(route.parameters)]}, func([]byte) bool { return true })
	}
	err := answer(r.Route.Group().listRoute())
	if err == nil {
		return Present
	}
	if failure, ok := errors.AsType[*Error](err); ok && failure.Fault == NotServed && answer(routeWorkspaces.Route) == nil {
		return Absent
	}
	return Undecided
}
