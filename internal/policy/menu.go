package policy

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// Menu is an interface's built-in tools, as each caller is offered them. List is the interface's encoded
// form of an offer, which is made once for all callers who are offered the same.
type Menu[List any] struct {
	// Omit, if it is set, takes tools out of the lists while it returns true. They can still be called.
	Omit func(*toolkit.Tool) bool

	policy   *Policy
	subjects []*Subject
	encode   func(listed []*toolkit.Tool) (List, error)
	// byRules holds a string with one listing for each subject, and byListings an *Offer for each such string.
	byRules, byListings sync.Map
}

// Offer is what one caller gets.
type Offer[List any] struct {
	List List
	// Names are those of the listed tools.
	Names []string
	// tools holds those that can be called, under policy. One that is not listed answers with the reason.
	tools map[string]*toolkit.Tool
}

// listing is how one tool is offered.
type listing = byte

const (
	listed listing = iota
	listedWithApproval
	listedWithApprovalInPlaces
	unlisted
	absent
)

// NewMenu takes the tools in the order that they are listed.
func NewMenu[List any](p *Policy, tools []*toolkit.Tool, encode func(listed []*toolkit.Tool) (List, error)) *Menu[List] {
	m := &Menu[List]{policy: p, encode: encode}
	for _, tool := range tools {
		m.subjects = append(m.subjects, Subject{Tool: tool}.Prepare())
	}
	return m
}

// For returns a caller's offer.
func (m *Menu[List]) For(ctx context.Context, caller toolkit.Caller) (*Offer[List], error) {
	rules, err := m.policy.For(ctx, caller)
	if err != nil {
		return nil, err
	}
	return m.Under(rules)
}

// Under returns the offer that some rules leave.
func (m *Menu[List]) Under(rules *Rules) (*Offer[List], error) {
	listings := []listing(m.listingsFor(rules).(string))
	for i, s := range m.subjects {
		if m.Omit != nil && listings[i] < unlisted && m.Omit(s.Tool) {
			listings[i] = unlisted
		}
	}
	return m.offerOf(string(listings))
}

// ToCall returns a tool under the caller's rules. If they hide it, it gives nil and records the refusal.
func (m *Menu[List]) ToCall(ctx context.Context, runner *toolkit.Runner, caller toolkit.Caller, tool *toolkit.Tool, arguments jsontext.Value) (*toolkit.Tool, error) {
	rules, err := m.policy.For(ctx, caller)
	if err != nil {
		return nil, err
	}
	offer, err := m.offerOf(m.listingsFor(rules)) // a call has no need to ask what the lists omit
	if err != nil {
		return nil, err
	}
	guarded := offer.tools[tool.Name]
	if guarded == nil {
		runner.RecordRefusal(ctx, caller, tool, arguments, audit.Hidden, rules.Decide(Subject{Tool: tool}.Prepare()).Reason())
	}
	return guarded, nil
}

func (m *Menu[List]) listingsFor(rules *Rules) any {
	listings, known := m.byRules.Load(rules)
	if !known {
		listings, _ = m.byRules.LoadOrStore(rules, m.listingsUnder(rules))
	}
	return listings
}

func (m *Menu[List]) offerOf(listings any) (*Offer[List], error) {
	offer, known := m.byListings.Load(listings)
	if !known {
		made, err := m.newOffer(listings.(string))
		if err != nil {
			return nil, err
		}
		offer, _ = m.byListings.LoadOrStore(listings, made)
	}
	return offer.(*Offer[List]), nil
}

func (m *Menu[List]) listingsUnder(rules *Rules) string {
	listings := make([]listing, len(m.subjects))
	for i, s := range m.subjects {
		switch d := rules.Decide(s); {
		case d.by == personsChoice:
			listings[i] = unlisted
		case d.Access == Hidden:
			listings[i] = absent
		case runsOthers(s.Tool):
		case d.Access == NeedsApproval:
			listings[i] = listedWithApproval
		case rules.MayAsk(s):
			listings[i] = listedWithApprovalInPlaces
		}
	}
	return string(listings)
}

// runsOthers marks the tools whose rules are applied to the tool inside, so that a call never asks twice.
func runsOthers(tool *toolkit.Tool) bool {
	return tool.Name == ExecuteRead || tool.Name == ExecuteWrite
}

func (m *Menu[List]) newOffer(listings string) (*Offer[List], error) {
	offer := &Offer[List]{tools: map[string]*toolkit.Tool{}}
	var shown []*toolkit.Tool
	for i, s := range m.subjects {
		tool := s.Tool
		if !runsOthers(tool) {
			tool = m.policy.Guard(s)
		}
		switch listings[i] {
		case absent:
			continue
		case listedWithApproval:
			tool = takingApprovalID(tool, " Needs the person's approval: the first call runs nothing and answers requires_approval.")
		case listedWithApprovalInPlaces:
			tool = takingApprovalID(tool, " In some workspaces it needs the person's approval, and first answers requires_approval.")
		}
		if offer.tools[tool.Name] = tool; listings[i] != unlisted {
			shown, offer.Names = append(shown, tool), append(offer.Names, tool.Name)
		}
	}
	var err error
	offer.List, err = m.encode(shown)
	return offer, err
}
