package policy

import (
	"slices"

	"github.com/colineapp/coline-gateway/upstream"
)

// Explanation says what a caller may do with one tool or event, and why.
type Explanation struct {
	Name   string `json:"name"`
	Area   string `json:"area,omitzero"`
	Action string `json:"action"`
	Access string `json:"access"`
	// Rule is the one that decided. It is empty if none applies.
	Rule   string   `json:"rule,omitzero"`
	Limits []string `json:"limits,omitzero"`
	// LeavesOut holds the rules that keep some part from a tool that spans areas.
	LeavesOut []string `json:"leaves_out,omitzero"`
}

// InNamed adds the rules for a workspace by the name that they use, without asking Coline.
func (r *Rules) InNamed(workspace string) *Rules {
	return r.in(upstream.Workspace{Slug: workspace})
}

// Explain judges a tool for an operator.
func (r *Rules) Explain(s *Subject) Explanation {
	d := r.Decide(s)
	e := Explanation{Name: s.Tool.Name, Area: string(s.Tool.Area()), Action: string(s.Tool.Action()), Access: d.Access.String(), Rule: d.Reason()}
	if d.Access == Hidden {
		return e
	}
	for _, limit := range d.limits {
		e.Limits = append(e.Limits, limit.String())
	}
	for _, op := range s.Tool.Does {
		if part := r.decidePart(s, op); s.Tool.Spans && part.Access > d.Access && !slices.Contains(e.LeavesOut, part.Reason()) {
			e.LeavesOut = append(e.LeavesOut, part.Reason())
		}
	}
	return e
}

// ExplainEvent judges an event that gives what an operation reads.
func (r *Rules) ExplainEvent(name string, op upstream.Operation) Explanation {
	d := r.decidePart(unattended, op)
	if d.Access == NeedsApproval {
		d.Access = Hidden
	}
	return Explanation{Name: name, Area: string(op.Area), Action: string(op.Action()), Access: d.Access.String(), Rule: d.Reason()}
}

// Sections divides the for blocks into those that the rules include, and the rest.
func (r *Rules) Sections() (applied, others []string) {
	for _, s := range slices.Concat(r.policy.byCaller, r.policy.byWorkspace) {
		if slices.Contains(r.sections, s) {
			applied = append(applied, s.label)
		} else {
			others = append(others, s.label)
		}
	}
	return applied, others
}
