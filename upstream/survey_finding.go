package upstream

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Verdict says how a route stands to what the gateway expects of it.
type Verdict string

// The verdicts.
const (
	Works        Verdict = "works"
	RouteMissing Verdict = "route_missing"
	FieldsDiffer Verdict = "fields_differ"
	NotChecked   Verdict = "not_checked"
)

// Basis is what a verdict rests on.
type Basis string

// The bases.
const (
	ByReply       Basis = "reply"
	ByDescription Basis = "description"
)

// Finding is what a survey learnt about one route. It holds nothing from a workspace.
type Finding struct {
	Verdict Verdict
	// Basis is empty for a route that was not checked.
	Basis  Basis
	Reason string
	// Differences are sentences, and Unseen are the paths of fields that showed no value.
	Differences, Unseen []string
	// Failed means that Coline gave no answer, or an error of its own.
	Failed bool
	// LacksScope means that Coline refused the token for its scopes.
	LacksScope bool
	// NewAddress is the method and path at which the description seems to have a missing route.
	NewAddress string
}

// ReasonEmpty is why a route was not checked when the workspace has nothing of its kind.
const ReasonEmpty = "nothing to try it on"

// judgeReplies compares whole replies, decoded, with a route's types. Descriptions often name only
// some of a reply's fields, so one that they leave out is not checked.
func judgeReplies(route *Route, replies []any, basis Basis) Finding {
	if route.reply == nil || route.anyReply {
		return Finding{Verdict: Works, Basis: basis}
	}
	c, root := comparison{absent: route.absent, abridged: basis == ByDescription}, "data"
	if route.bare {
		root = "reply"
		c.compare(root, route.reply, replies)
	} else if data := valuesOf(objectsAmong(replies), root); len(data) > 0 || len(objectsAmong(replies)) == 0 {
		c.compare(root, route.reply, data)
	} else {
		c.differ(root, "is missing")
	}
	payload := root + "." + jsonFields(route.reply)[0].name
	switch {
	case len(c.differences) > 0:
		return Finding{Verdict: FieldsDiffer, Basis: basis, Differences: c.differences, Unseen: c.unseen}
	case c.omitted, slices.ContainsFunc(c.unseen, func(path string) bool { return path == root || strings.TrimSuffix(path, "[]") == payload }):
		return Finding{Verdict: NotChecked, Reason: ReasonEmpty}
	}
	return Finding{Verdict: Works, Basis: basis, Unseen: c.unseen}
}

// judgeFailure reads a failed call. With a made-up id, only a missing route can be told.
func judgeFailure(err error, madeUpID bool) Finding {
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return Finding{Verdict: NotChecked, Reason: err.Error(), Failed: true}
	}
	switch status, answer := failure.Status, Summary(err); {
	case failure.Fault == NotServed || failure.Fault == WebPage:
		return Finding{Verdict: RouteMissing, Basis: ByReply, Reason: answer}
	case failure.Code == CodeScopeForbidden:
		return Finding{Verdict: NotChecked, Reason: "the token lacks its scope", LacksScope: true}
	case failure.Fault == BadID, madeUpID && (status == http.StatusNotFound || status == http.StatusBadRequest):
		return Finding{Verdict: NotChecked, Reason: ReasonEmpty}
	case status == http.StatusNotFound && failure.Code == "NOT_FOUND": // of something that Coline has just listed
		return Finding{Verdict: RouteMissing, Basis: ByReply, Reason: answer}
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return Finding{Verdict: FieldsDiffer, Basis: ByReply, Differences: []string{"Coline refuses the gateway's request: " + answer}}
	case failure.Fault == Unreadable:
		return Finding{Verdict: FieldsDiffer, Basis: ByReply, Differences: []string{answer}}
	default:
		return Finding{Verdict: NotChecked, Reason: answer, Failed: failure.Fault != Refused || status >= http.StatusInternalServerError}
	}
}

// Summary says in a few words why a call failed, without Coline's message, which may quote content.
func Summary(err error) string {
	failure, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return err.Error()
	case failure.cause != nil:
		return fmt.Sprintf("%s: %s", failure.Fault, failure.cause)
	case failure.Fault == Refused || failure.Fault == NotServed:
		return strings.TrimSpace(fmt.Sprintf("HTTP %d %.64s", failure.Status, failure.Code))
	}
	return fmt.Sprintf("%s (HTTP %d)", failure.Fault, failure.Status)
}

// Prerequisites returns the reads without which a route is of no use: those that list the ids in its
// path, and for a write the read at the same path.
func (r *Route) Prerequisites() (routes []*Route) {
	for _, other := range routeTable {
		lists := slices.Contains(parameterNames(r.Path), other.gives)
		if lists || r.Mutates && !other.Mutates && other.Path == r.Path {
			routes = append(routes, other)
		}
	}
	return routes
}
