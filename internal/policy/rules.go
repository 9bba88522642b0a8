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

	// These make every section apply that names an email, or an id.
	emailUnknown, idUnknown bool
}

// Rules are those that hold for one caller. Callers with the same rules share one value.
type Rules struct {
	policy *Policy
	// sections are empty if no rule holds.
	sections []*section
	// inWorkspace means that they include the rules of one workspace. Otherwise they hold in all.
	inWorkspace bool
}

func (p *Policy) newRules(matched []*section, readOnly bool) *Rules {
	all := slices.DeleteFunc(append([]*section{p.general}, matched...), (*section).isEmpty)
	if readOnly {
		all = append(all, &section{readOnly: personsChoice})
	}
	return &Rules{policy: p, sections: all}
}

// General returns the rules that hold for every caller.
func (p *Policy) General() *Rules {
	return p.everyone
}

// For returns a caller's rules. If any go by email, it asks Coline for the person's, about once a minute.
func (p *Policy) For(ctx context.Context, caller toolkit.Caller) (*Rules, error) {
	who := Identity{ClientID: caller.ClientID, RedirectURI: caller.RedirectURI, PersonID: caller.Principal().Person, ReadOnly: caller.ReadOnly, idUnknown: caller.Unidentified}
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
	var matched []*section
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
	return slices.ContainsFunc(s.people, func(person string) bool {
		return strings.EqualFold(person, who.PersonID) || strings.EqualFold(person, who.Email) ||
			isEmail(person) && who.emailUnknown || !isEmail(person) && who.idUnknown
	})
}

// In adds the rules of a workspace, if one is named. Coline takes both slugs and ids, and a rule may give
// either, so the person's own list says which workspace is meant.
func (r *Rules) In(ctx context.Context, coline *upstream.Session, workspace string) (*Rules, error) {
	if workspace == "" || r.policy.byWorkspace == nil {
		return r, nil
	}
	slug, err := toolkit.WorkspaceSlug(ctx, coline, workspace)
	if err != nil {
		return nil, err
	}
	found, ok, err := coline.Workspaces().Find(ctx, func(w upstream.Workspace) bool { return w.ID == slug || strings.EqualFold(w.Slug, slug) })
	if err == nil && !ok {
		err = upstream.NotAMember()
	}
	return r.in(found), err
}

func (r *Rules) in(w upstream.Workspace) *Rules {
	var matched []*section
	for _, s := range r.policy.byWorkspace {
		if slices.ContainsFunc(s.workspaces, func(name string) bool {
			return name == w.ID || strings.EqualFold(name, w.Slug) || w.Name != "" && suggest.SameWords(name, w.Name)
		}) {
			matched = append(matched, s)
		}
	}
	return r.with(matched...)
}

func (r *Rules) with(ofWorkspace ...*section) *Rules {
	return &Rules{policy: r.policy, sections: slices.Concat(r.sections, ofWorkspace), inWorkspace: true}
}

// Decide judges a tool.
func (r *Rules) Decide(s *Subject) Decision {
	d := r.decideTool(s)
	if by := r.ruleInDoubt(s); by != nil && d.Access != Hidden {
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
	return r.Decide(s).Access == NeedsApproval || !r.inWorkspace && slices.ContainsFunc(r.policy.byWorkspace, func(in *section) bool {
		return r.with(in).Decide(s).Access == NeedsApproval
	})
}

// unattended is the subject of a read that no tool makes.
var unattended = &Subject{Tool: &toolkit.Tool{Spec: toolkit.Spec{Hints: toolkit.Reads}}}

// Permits reports whether work that nobody is there to approve, such as an event's, may do this.
func (r *Rules) Permits(op upstream.Operation) bool {
	return r.decidePart(unattended, op).Access == Allowed
}

// PermitsIn is [Rules.Permits] with the rules of one workspace too, given by its slug or id. If there are
// rules for workspaces, it asks Coline for the person's, about once a minute.
func (r *Rules) PermitsIn(ctx context.Context, coline *upstream.Session, workspace string, op upstream.Operation) (bool, error) {
	here, err := r.In(ctx, coline, workspace)
	return err == nil && here.Permits(op), err
}
