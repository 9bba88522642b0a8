package policy

import (
	"context"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// personsChoice stands among the operator's rules for a connection that the person made read only.
var personsChoice = &rule{effect: readOnly}

// Identity is whom rules are looked up for. Sections that go by an empty field do not apply.
type Identity struct {
	ClientID, RedirectURI string
	PersonID, Email       string
	// ReadOnly is the person's own choice.
	ReadOnly bool

	// emailUnknown makes every section that names an email apply.
	emailUnknown bool
}

// Rules are those that hold for one caller. Callers with the same rules share one value.
type Rules struct {
	policy *Policy
	// everywhere hold in each workspace. It is empty if no rule does.
	everywhere sections
	// settled means that everywhere includes the rules of the one workspace that matters.
	settled bool
}

func (p *Policy) newRules(matched sections, readOnly bool) *Rules {
	all := slices.DeleteFunc(append(sections{p.general}, matched...), (*section).isEmpty)
	if readOnly {
		all = append(all, &section{readOnly: personsChoice})
	}
	return &Rules{policy: p, everywhere: all}
}

// General returns the rules that hold for every caller.
func (p *Policy) General() *Rules {
	return p.everyone
}

// For returns a caller's rules. If any go by email, it asks Coline for the person's, about once a minute.
func (p *Policy) For(ctx context.Context, caller toolkit.Caller) (*Rules, error) {
	who := Identity{ClientID: caller.ClientID, RedirectURI: caller.RedirectURI, PersonID: caller.Principal().Person, ReadOnly: caller.ReadOnly}
	if p.namesEmails {
		email, err := caller.Coline.OwnEmail(ctx)
		if err != nil {
			return nil, err
		}
		who.Email, who.emailUnknown = email, email == ""
	}
	return p.Of(who), nil
}

// Of returns the rules for an identity, without asking Coline.
func (p *Policy) Of(who Identity) *Rules {
	var matched sections
	var key []byte
	for i, s := range p.byCaller {
		if s.holdsFor(who) {
			matched, key = append(matched, s), append(key, byte(i), byte(i>>8), byte(i>>16))
		}
	}
	if who.ReadOnly {
		key = append(key, 0)
	}
	if key == nil {
		return p.everyone
	}
	rules, known := p.rules.Load(string(key))
	if !known {
		rules, _ = p.rules.LoadOrStore(string(key), p.newRules(matched, who.ReadOnly))
	}
	return rules.(*Rules)
}

func (s *section) holdsFor(who Identity) bool {
	if s.client != nil {
		return s.client(who.ClientID, who.RedirectURI)
	}
	return containsFold(s.people, who.PersonID) || containsFold(s.people, who.Email) || who.emailUnknown && slices.ContainsFunc(s.people, isEmail)
}

// In adds the rules of a workspace, if one is named.
func (r *Rules) In(ctx context.Context, coline *upstream.Session, workspace string) (*Rules, error) {
	all, err := r.in(ctx, coline, workspace)
	return &Rules{policy: r.policy, everywhere: all, settled: workspace != ""}, err
}

// in adds the sections for a workspace. Coline takes both slugs and ids, and a rule may give either, so
// the person's own list says which workspace is meant.
func (r *Rules) in(ctx context.Context, coline *upstream.Session, workspace string) (sections, error) {
	if workspace == "" || r.policy.byWorkspace == nil {
		return r.everywhere, nil
	}
	slug, err := toolkit.WorkspaceSlug(ctx, coline, workspace)
	if err != nil {
		return nil, err
	}
	found, ok, err := coline.Workspaces().Find(ctx, func(w upstream.Workspace) bool { return w.ID == slug || strings.EqualFold(w.Slug, slug) })
	if err == nil && !ok {
		err = upstream.NotAMember()
	}
	return r.inWorkspace(found), err
}

func (r *Rules) inWorkspace(w upstream.Workspace) sections {
	all := slices.Clip(r.everywhere)
	for _, s := range r.policy.byWorkspace {
		if slices.ContainsFunc(s.workspaces, func(name string) bool {
			return name == w.ID || strings.EqualFold(name, w.Slug) || w.Name != "" && suggest.SameWords(name, w.Name)
		}) {
			all = append(all, s)
		}
	}
	return all
}

// Decide judges a tool by the rules that hold in every workspace.
func (r *Rules) Decide(s *Subject) Decision {
	return r.decide(r.everywhere, s)
}

func (r *Rules) decide(all sections, s *Subject) Decision {
	d := all.decideTool(s)
	if by := r.policy.doubt(s, r.everywhere); by != nil && d.Access != Hidden {
		d.Access, d.by, d.uncertain = Hidden, by, true
	}
	if s.Risky {
		d.tighten(NeedsApproval, nil)
	}
	if s.ColineAsks && d.Access == NeedsApproval {
		d.Access = Allowed
	}
	return d
}

// MayAsk reports whether the gateway asks the person before the tool runs, in any workspace.
func (r *Rules) MayAsk(s *Subject) bool {
	return r.Decide(s).Access == NeedsApproval || !r.settled && slices.ContainsFunc(r.policy.byWorkspace, func(in *section) bool {
		return r.decide(append(slices.Clip(r.everywhere), in), s).Access == NeedsApproval
	})
}

// unattended is the subject of a read that no tool makes.
var unattended = &Subject{Tool: &toolkit.Tool{Spec: toolkit.Spec{Hints: toolkit.Reads}}}

// Permits reports whether work that nobody is there to approve, such as an event's, may do this, by the
// rules that hold in every workspace.
func (r *Rules) Permits(op upstream.Operation) bool {
	return r.everywhere.decidePart(unattended, op).Access == Allowed
}

// PermitsIn is [Rules.Permits] with the rules of one workspace too, given by its slug or id. If there are
// rules for workspaces, it asks Coline for the person's, about once a minute.
func (r *Rules) PermitsIn(ctx context.Context, coline *upstream.Session, workspace string, op upstream.Operation) (bool, error) {
	all, err := r.in(ctx, coline, workspace)
	return err == nil && all.decidePart(unattended, op).Access == Allowed, err
}
