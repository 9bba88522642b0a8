package admin

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy"
)

// Permissions is what the rules let one caller do.
type Permissions struct {
	// Applied are the for blocks that hold for the caller, and NotApplied the others.
	Applied    []string             `json:"applied"`
	NotApplied []string             `json:"not_applied"`
	Tools      []policy.Explanation `json:"tools"`
	Events     []policy.Explanation `json:"events"`
	// Warnings are about rules that match nothing.
	Warnings []string `json:"warnings,omitzero"`
}

// identityOf takes a client and a person as a for block names them. Either may be empty.
func identityOf(client, person string) policy.Identity {
	who := policy.Identity{ClientID: client, RedirectURI: client, PersonID: person, Email: person}
	switch {
	case strings.HasSuffix(client, "://"):
		who.RedirectURI += "callback"
	case client != "" && !strings.Contains(client, "://"):
		who.RedirectURI = "https://" + strings.Replace(client, "*", "any", 1)
	}
	return who
}

// ExplainRules answers a query of [PolicyPath] from Policy and Catalog alone, so it needs no running gateway.
func (a API) ExplainRules(rawQuery string) (Answer, error) {
	q, err := parseQuery(rawQuery, Parameters(http.MethodGet, PolicyPath))
	return a.explain(identityOf(q.ClientID, cmp.Or(q.PersonID, q.email)), q.workspace), err
}

// explain says what a caller may do in a workspace, or by the rules that hold in all if none is named.
func (a API) explain(who policy.Identity, workspace string) Permissions {
	rules := a.Policy.Of(who)
	if workspace != "" {
		rules = rules.InNamed(workspace)
	}
	answer := Permissions{Tools: a.Catalog.Explain(rules), Warnings: a.Policy.Warnings()}
	answer.Applied, answer.NotApplied = rules.Sections()
	for _, event := range watch.Definitions {
		answer.Events = append(answer.Events, rules.ExplainEvent(event.Name, event.Operation()))
	}
	return answer
}

// policy completes the caller from their connection, since rules may know them by another name than the
// operator gave: a client by its redirect address, and a person by id or by email.
func (a API) policy(ctx context.Context, q query) (Answer, error) {
	who := identityOf(q.ClientID, q.PersonID)
	if who.Email = q.email; q.email == "" && q.PersonID != "" {
		var err error
		if who.Email, err = a.Grants.EmailOf(ctx, q.PersonID); err != nil {
			return nil, err
		}
	}
	if q.ClientID != "" {
		connections, err := a.Grants.Select(ctx, grant.Filter{ClientID: q.ClientID})
		if err != nil {
			return nil, err
		}
		if own := slices.IndexFunc(connections, func(c grant.Connection) bool { return c.PersonID == q.PersonID }); own >= 0 {
			who.RedirectURI, who.ReadOnly = connections[own].RedirectURI, connections[own].ReadOnly
		} else if len(connections) > 0 {
			who.RedirectURI = connections[0].RedirectURI
		}
	}
	return a.explain(who, q.workspace), nil
}

// Text implements [Answer].
func (p Permissions) Text() string {
	row := func(e policy.Explanation) []any {
		rules := slices.DeleteFunc(append([]string{e.Rule}, e.Limits...), func(rule string) bool { return rule == "" })
		if e.LeavesOut != nil {
			rules = append(rules, "in part, by "+strings.Join(e.LeavesOut, ", "))
		}
		return []any{e.Name, strings.TrimPrefix(e.Area+"."+e.Action, "."), e.Access, strings.Join(rules, "; ")}
	}
	parts := []string{table("tools", p.Tools, Extent{}, "TOOL\tDOES\tACCESS\tRULE", row), table("events", p.Events, Extent{}, "EVENT\tDOES\tACCESS\tRULE", row)}
	for _, list := range []struct {
		heading string
		lines   []string
	}{{"Applied", p.Applied}, {"Not applied", p.NotApplied}, {"Warnings", p.Warnings}} {
		if len(list.lines) > 0 {
			parts = append(parts, list.heading+":\n  "+strings.Join(list.lines, "\n  ")+"\n")
		}
	}
	return strings.Join(parts, "\n")
}
