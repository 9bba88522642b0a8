// Package policy holds every call to the operator's rules. A rule comes down to operations, which routes
// declare. A tool is judged by its operations before it runs, and then again at each request that it
// makes, so the rules hold whichever way a call comes in.
package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/oauth/mcpclient"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// The names that rules treat specially.
const (
	// ImportedPrefix begins the name of every imported operation. An app's tools have a dot in theirs.
	ImportedPrefix = "api_"
	// A rule on ExecuteRead or ExecuteWrite holds for every tool that is run through it.
	ExecuteRead  = "execute_read_tool"
	ExecuteWrite = "execute_write_tool"
)

// Policy is the operator's rules. It is safe for concurrent use.
type Policy struct {
	builtIn   []*toolkit.Tool
	approvals *approval.Store

	general *section
	// byCaller are the sections for clients and people, and byWorkspace the rest.
	byCaller, byWorkspace []*section
	namesEmails           bool
	// rules holds the [Rules] of each set of sections that has met a caller.
	rules    sync.Map
	everyone *Rules

	// named holds, by folded name, the rules that name an imported operation.
	named    map[string][]*rule
	warnings []string
}

// section is the general rules, or one for block.
type section struct {
	// label is as in "for client cursor://". The general section has none.
	label string
	// Only one of these three is set.
	client             func(clientID, redirectURI string) bool
	people, workspaces []string

	// readOnly is the rule that says so, or nil.
	readOnly *rule
	// restrictions hide, require approval or limit.
	restrictions, allowed []*rule
}

func (s *section) isEmpty() bool {
	return s.readOnly == nil && s.restrictions == nil && s.allowed == nil
}

// New refuses rules that cannot be read, or that name a tool which is neither built in nor named like an
// imported or app one.
func New(settings config.Policy, builtIn []*toolkit.Tool, approvals *approval.Store) (*Policy, error) {
	p := &Policy{builtIn: builtIn, approvals: approvals, general: &section{}, named: map[string][]*rule{}}
	limits := map[string]bool{}
	faults := []error{p.fill(p.general, settings.General(), limits)}
	for _, block := range settings.For {
		kind, values := block.Selector()
		s := &section{label: "for " + kind + " " + strings.Join(values, " ")}
		var err error
		switch {
		case block.Workspaces != nil:
			s.workspaces, p.byWorkspace = values, append(p.byWorkspace, s)
		case block.People != nil:
			s.people, p.byCaller = values, append(p.byCaller, s)
			p.namesEmails = p.namesEmails || slices.ContainsFunc(values, isEmail)
		default:
			s.client, err = clientMatcher(values)
			p.byCaller = append(p.byCaller, s)
		}
		faults = append(faults, err, p.fill(s, block.Rules, limits))
	}
	p.everyone = p.newRules(nil, false)
	return p, errors.Join(faults...)
}

// fill reads a section's rules. limits holds those that any section has set so far.
func (p *Policy) fill(s *section, written config.Rules, limits map[string]bool) error {
	var faults []error
	add := func(to *[]*rule, effect effect, name string) *rule {
		r, err := p.parseRule(s, effect, name)
		*to, faults = append(*to, r), append(faults, err)
		return r
	}
	if written.ReadOnly {
		s.readOnly = &rule{effect: readOnly, section: s}
	}
	for _, name := range written.Hide {
		add(&s.restrictions, hide, name)
	}
	for _, name := range written.RequireApproval {
		add(&s.restrictions, requireApproval, name)
	}
	for _, name := range slices.Sorted(maps.Keys(written.Limits)) {
		r := add(&s.restrictions, limit, name)
		if r.perMinute = written.Limits[name]; limits[s.label+"\n"+r.name] {
			faults = append(faults, fmt.Errorf("policy limit: %s is set twice; keep one", name))
		}
		limits[s.label+"\n"+r.name] = true
	}
	for _, name := range written.Allow {
		add(&s.allowed, allow, name)
	}
	return errors.Join(faults...)
}

// clientMatcher takes the names of allow_clients, a client's id, and the browser's.
func clientMatcher(names []string) (func(clientID, redirectURI string) bool, error) {
	others, err := mcpclient.ParseRules("policy for client", slices.DeleteFunc(slices.Clone(names), isClientID))
	return func(clientID, redirectURI string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, clientID) }) || others.Match(clientID, redirectURI)
	}, err
}

func isClientID(name string) bool {
	return strings.EqualFold(name, approval.BrowserClientID) || strings.HasPrefix(name, mcpclient.IDPrefix)
}

func isEmail(person string) bool {
	return strings.Contains(person, "@")
}

// Warnings describes the rules that match nothing that the gateway knows of.
func (p *Policy) Warnings() []string {
	return p.warnings
}

// ImportedNames lists the imported operations that the rules name, which cannot be checked at start-up.
func (p *Policy) ImportedNames() (names []string) {
	for _, rules := range p.named {
		names = append(names, rules[0].written)
	}
	slices.Sort(names)
	return names
}

func (p *Policy) toolNamed(name string) *toolkit.Tool {
	if i := slices.IndexFunc(p.builtIn, func(t *toolkit.Tool) bool { return words.Fold(t.Name) == words.Fold(name) }); i >= 0 {
		return p.builtIn[i]
	}
	return nil
}
