package survey

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/upstream"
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
	Verdict Verdict `json:"status"`
	// Basis is empty for a route that was not checked.
	Basis  Basis  `json:"basis,omitzero"`
	Reason string `json:"detail,omitzero"`
	// Differences are sentences, and Unseen are the paths of fields that showed no value.
	Differences []string `json:"differences,omitempty"`
	Unseen      []string `json:"unseen,omitempty"`
	// Failed means that Coline gave no answer, or an error of its own.
	Failed bool `json:"-"`
	// LacksScope means that Coline refused the token for its scopes.
	LacksScope bool `json:"-"`
	// NewAddress is the method and path at which the description seems to have a missing route.
	NewAddress string `json:"-"`
}

// ReasonEmpty is why a route was not checked when the workspace has nothing of its kind.
const ReasonEmpty = "nothing to try it on"

// judgeReplies compares whole replies, decoded, with a route's types. Descriptions often name only
// some of a reply's fields, so one that they leave out is not checked.
func judgeReplies(route *upstream.Route, replies []any, basis Basis) Finding {
	shape := route.Shape()
	if shape.Reply == nil || shape.AnyReply {
		return Finding{Verdict: Works, Basis: basis}
	}
	c, root := comparison{absent: shape.Absent, abridged: basis == ByDescription}, cmp.Or(shape.Wrapper, "reply")
	if shape.Wrapper == "" {
		c.compare(root, shape.Reply, replies)
	} else if data := valuesOf(objectsAmong(replies), root); len(data) > 0 || len(objectsAmong(replies)) == 0 {
		c.compare(root, shape.Reply, data)
	} else {
		c.differ(root, "is missing")
	}
	payload := root + "." + upstream.Fields(shape.Reply)[0].Name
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
	failure, ok := errors.AsType[*upstream.Error](err)
	if !ok {
		return Finding{Verdict: NotChecked, Reason: err.Error(), Failed: true}
	}
	switch status, answer := failure.Status, upstream.Summary(err); {
	case failure.Fault == upstream.NotServed || failure.Fault == upstream.WebPage:
		return Finding{Verdict: RouteMissing, Basis: ByReply, Reason: answer}
	case failure.Code == upstream.CodeScopeForbidden:
		return Finding{Verdict: NotChecked, Reason: "the token lacks its scope", LacksScope: true}
	case failure.Fault == upstream.BadID, madeUpID && (status == http.StatusNotFound || status == http.StatusBadRequest):
		return Finding{Verdict: NotChecked, Reason: ReasonEmpty}
	case upstream.MayBeUnserved(err): // a catch-all, since Coline has just listed what was asked for
		return Finding{Verdict: RouteMissing, Basis: ByReply, Reason: answer}
	case status == http.StatusBadRequest || status == http.StatusUnprocessableEntity:
		return Finding{Verdict: FieldsDiffer, Basis: ByReply, Differences: []string{"Coline refuses the gateway's request: " + answer}}
	case failure.Fault == upstream.Unreadable:
		return Finding{Verdict: FieldsDiffer, Basis: ByReply, Differences: []string{answer}}
	default:
		return Finding{Verdict: NotChecked, Reason: answer, Failed: failure.Fault != upstream.Refused || status >= http.StatusInternalServerError}
	}
}
