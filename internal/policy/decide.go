package policy

import (
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// Subject is a tool, with what else decides the rules for it.
type Subject struct {
	Tool *toolkit.Tool
	// Via names the tool that runs this one.
	Via string
	// Workspace is set for a tool that belongs to one, and so takes no such argument.
	Workspace string
	// Risky tools need approval though no rule names them.
	Risky bool
	// ColineAsks is set when Coline gets the person's approval itself, so the gateway does not.
	ColineAsks bool
	// CannotAsk is set where a call cannot carry an approval, as in the read of a resource.
	CannotAsk bool
	// Batch tools count against a limit once for each item of their longest list.
	Batch bool
	// UncertainArea marks an imported operation that could do anything. Named is set if the operator names
	// it outside the policy.
	UncertainArea, Named bool

	// These are folded.
	name, via, app string
}

// Prepare returns the subject in the form that is judged.
func (s Subject) Prepare() *Subject {
	s.name, s.via = words.Fold(s.Tool.Name), words.Fold(s.Via)
	if app, _, dotted := strings.Cut(s.name, "."); dotted {
		s.app = app
	}
	return &s
}

// findsTools reports whether the subject is one of the catalog's own, which reach nothing by themselves.
func (s *Subject) findsTools() bool {
	return s.Tool.Does == nil && s.app == "" && !strings.HasPrefix(s.Tool.Name, ImportedPrefix)
}

// Access is what a caller may do with something, from the most to the least.
type Access uint8

// The levels of access.
const (
	Allowed Access = iota
	NeedsApproval
	Hidden
)

func (a Access) String() string {
	return [...]string{"allowed", "needs approval", "hidden"}[a]
}

// Decision is the strictest that the rules say of something.
type Decision struct {
	Access Access

	// by is the rule that set Access. It is nil if none did.
	by *rule
	// uncertain means that by may or may not be about the subject.
	uncertain bool
	limits    []*rule
}

// Reason names the rule that decided, for an operator.
func (d Decision) Reason() string {
	switch {
	case d.by == nil:
		return ""
	case d.by == personsChoice:
		return "the person's choice of read only"
	case d.uncertain:
		return "its area is not certain, and there is the rule " + d.by.String()
	case d.by.effect == allow && d.Access == Hidden:
		return d.by.section.within("allow") + " does not name it"
	}
	return d.by.String()
}

func (d *Decision) tighten(to Access, by *rule) {
	if to > d.Access {
		d.Access, d.by = to, by
	}
}

func (d *Decision) apply(r *rule) {
	switch r.effect {
	case hide:
		d.tighten(Hidden, r)
	case requireApproval:
		d.tighten(NeedsApproval, r)
	default:
		d.limits = append(d.limits, r)
	}
}

// spanning is the operation by which area rules see a tool that spans areas.
var spanning = []upstream.Operation{upstream.List.On(upstream.KindSearchHit)}

// decideTool judges a tool as a whole. One that spans areas is of use while any of its parts is.
func (r *Rules) decideTool(s *Subject) Decision {
	if !s.Tool.Spans {
		return r.decide(s, s.Tool.Does)
	}
	for _, part := range s.Tool.Does {
		if r.decidePart(s, part).Access != Hidden {
			return r.restrict(s, spanning)
		}
	}
	return r.decidePart(s, s.Tool.Does[0])
}

// decidePart judges one thing that a tool does. To allow a tool that spans areas is not to allow them all.
func (r *Rules) decidePart(s *Subject, op upstream.Operation) Decision {
	return r.decide(&Subject{Tool: s.Tool, via: s.via}, []upstream.Operation{op})
}

func (r *Rules) decide(s *Subject, ops []upstream.Operation) Decision {
	d := r.restrict(s, ops)
	for _, section := range r.sections {
		if section.allowed == nil || ops == nil && s.findsTools() {
			continue
		}
		if by := section.allows(s, ops); by == nil {
			d.tighten(Hidden, section.allowed[0])
		} else if d.Access == Allowed {
			d.by = by
		}
	}
	return d
}

func (r *Rules) restrict(s *Subject, ops []upstream.Operation) (d Decision) {
	for _, section := range r.sections {
		if section.readOnly != nil && (!s.Tool.Hints.ReadOnly || slices.ContainsFunc(ops, changes)) {
			d.tighten(Hidden, section.readOnly)
		}
		for _, restriction := range section.restrictions {
			if restriction.names(s) || slices.ContainsFunc(ops, restriction.mayCover) {
				d.apply(restriction)
			}
		}
	}
	return d
}

func changes(op upstream.Operation) bool {
	return op.Action() != upstream.ActionRead
}

// allows returns a rule by which the subject is allowed, or nil. Each of its operations must be.
func (s *section) allows(subject *Subject, ops []upstream.Operation) (by *rule) {
	for _, r := range s.allowed {
		if r.names(subject) {
			return r
		}
	}
	for _, op := range ops {
		i := slices.IndexFunc(s.allowed, func(r *rule) bool { return r.covers(op) })
		if i < 0 {
			return nil
		}
		by = s.allowed[i]
	}
	return by
}

// ruleInDoubt returns a rule that an imported operation of uncertain area could be a way round, or nil. Naming
// the operation settles the doubt about areas. Only allow also settles the doubt about rules on tools.
func (r *Rules) ruleInDoubt(s *Subject) *rule {
	naming := r.policy.named[s.name]
	if !s.UncertainArea || slices.ContainsFunc(naming, func(r *rule) bool { return r.effect == allow }) {
		return nil
	}
	named := s.Named || naming != nil
	for _, section := range slices.Concat(r.sections, r.policy.byWorkspace) {
		for _, restriction := range section.restrictions {
			if restriction.coversAny(s.Tool.Hints.ReadOnly) && (!named || restriction.area == "") {
				return restriction
			}
		}
		// Its path need not show which workspace it reaches.
		switch {
		case named || section.workspaces == nil:
		case section.allowed != nil:
			return section.allowed[0]
		case section.readOnly != nil && !s.Tool.Hints.ReadOnly:
			return section.readOnly
		}
	}
	return nil
}
