package gateway

import (
	"maps"

	"github.com/colineapp/coline-gateway/internal/approval"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

func (g *Gateway) mountPolicy() error {
	rules, err := g.policy()
	if err != nil {
		return err
	}
	g.tools = rules.Offer(tools.All())
	maps.Copy(g.routes, g.signIn.ApprovalRoutes(g.approvals()))
	return nil
}

// policy and approvals hold no state of their own, so each feature may make its own.
func (g *Gateway) policy() (*policy.Policy, error) {
	return policy.New(g.options.Config.Policy, catalog.BuiltInNames(), g.approvals())
}

func (g *Gateway) approvals() *approval.Store {
	o := g.options
	return &approval.Store{Valkey: o.Store, Keys: g.keys, PublicURL: o.Config.PublicURL, Now: o.Now}
}
