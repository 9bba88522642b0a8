// Package policy puts the operator's rules into the tools themselves, so that they hold whichever way
// a call comes in.
package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// ImportedPrefix begins the name of every imported operation. An app's tools have a dot in theirs.
const ImportedPrefix = "api_"

// Policy is the operator's rules.
type Policy struct {
	readOnly bool
	// These are by folded name.
	hidden, gated map[string]bool
	limits        map[string]limit

	imported  []string
	approvals *approval.Store
}

type limit struct {
	tool      string
	perMinute int
}

// New refuses rules that name a tool which is neither built in nor named like an imported or app one.
func New(rules config.Policy, builtIn []string, approvals *approval.Store) (*Policy, error) {
	p := &Policy{readOnly: rules.ReadOnly, hidden: map[string]bool{}, gated: map[string]bool{}, limits: map[string]limit{}, approvals: approvals}
	var faults []error
	key := func(setting, name string) string {
		app, tool, isApp := strings.Cut(name, ".")
		switch {
		case isApp && (app == "" || tool == "" || strings.Contains(app+strings.TrimPrefix(tool, "*"), "*") || len(tool) > 1 && tool[0] == '*'):
			faults = append(faults, fmt.Errorf("policy %s: %s will not do; write an app's tool like crm.add_contact, or all of them like crm.*", setting, suggest.Quote(name)))
		case isApp:
		case strings.HasPrefix(strings.ToLower(name), ImportedPrefix):
			p.imported = append(p.imported, name)
		case !slices.ContainsFunc(builtIn, func(known string) bool { return words.Fold(known) == words.Fold(name) }):
			faults = append(faults, fmt.Errorf("policy %s: there is no tool %s.%s An imported operation's name begins with %s, and an app's tool is written app.tool",
				setting, suggest.Quote(name), suggest.DidYouMean(name, builtIn), ImportedPrefix))
		}
		return words.Fold(name)
	}
	for _, name := range rules.Hide {
		p.hidden[key("hide", name)] = true
	}
	for _, name := range rules.RequireApproval {
		p.gated[key("require_approval", name)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(rules.Limits)) {
		folded := key("limit", name)
		if _, twice := p.limits[folded]; twice {
			faults = append(faults, fmt.Errorf("policy limit: %s is set twice; keep one", name))
		}
		p.limits[folded] = limit{tool: name, perMinute: rules.Limits[name]}
	}
	return p, errors.Join(faults...)
}

// ImportedNames lists the imported operations that the rules name, which cannot be checked at start-up.
func (p *Policy) ImportedNames() []string {
	return p.imported
}

// Subject is a tool, with what else decides the rules for it.
type Subject struct {
	Tool *toolkit.Tool
	// Also names other tools whose rules hold for this one.
	Also []string
	// Workspace is set for a tool that belongs to one, and so takes no such argument.
	Workspace string
	// Risky tools need approval though no rule names them.
	Risky bool
	// ColineAsks is set when Coline gets the person's approval itself, so the gateway does not.
	ColineAsks bool
	// Batch tools count against a limit once for each item of their longest list.
	Batch bool
}

func (s Subject) names() []string {
	names := []string{words.Fold(s.Tool.Name)}
	if app, _, ok := strings.Cut(names[0], "."); ok {
		names = append(names, app+".*")
	}
	for _, name := range slices.Concat(s.Also, s.Tool.Overlaps) {
		names = append(names, words.Fold(name))
	}
	return names
}

func (s Subject) namedIn(rule map[string]bool) bool {
	return len(rule) > 0 && slices.ContainsFunc(s.names(), func(name string) bool { return rule[name] })
}

// Hides reports whether the tool may neither be listed nor run.
func (p *Policy) Hides(s Subject) bool {
	return p.readOnly && !s.Tool.Hints.ReadOnly || s.namedIn(p.hidden)
}

// Gates reports whether the gateway asks the person before the tool runs.
func (p *Policy) Gates(s Subject) bool {
	return !s.ColineAsks && (s.Risky || s.namedIn(p.gated))
}

// Guard returns the tool under its limits and its need of approval. It finds an approval's id in
// [toolkit.Call].
func (p *Policy) Guard(s Subject) *toolkit.Tool {
	if s.Tool.StandsIn {
		s.Tool = s.Tool.Wrap(standIn{p, p.Gates(s)}.wrap)
	}
	g := guard{Subject: s, limits: p.limitsOf(s.names()...)}
	switch {
	case p.Gates(s):
		g.approvals = p.approvals
		return s.Tool.Wrap(g.gated)
	case g.limits != nil:
		return s.Tool.Wrap(g.limited)
	}
	return s.Tool
}

func (p *Policy) limitsOf(folded ...string) (limits []limit) {
	for _, name := range folded {
		if found, ok := p.limits[name]; ok {
			limits = append(limits, found)
		}
	}
	return limits
}

// Offer returns built-in tools as an interface lists them: without the hidden ones, guarded, and with
// approval in their schemas where they need it.
func (p *Policy) Offer(tools []*toolkit.Tool) []*toolkit.Tool {
	var offered []*toolkit.Tool
	for _, tool := range tools {
		switch s := (Subject{Tool: tool}); {
		case p.Hides(s):
		case p.Gates(s):
			offered = append(offered, takingApprovalID(p.Guard(s)))
		default:
			offered = append(offered, p.Guard(s))
		}
	}
	return offered
}

// guard holds one tool to its rules.
type guard struct {
	Subject
	limits    []limit
	approvals *approval.Store
}
