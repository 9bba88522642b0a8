package gateway

import (
	"maps"

	"github.com/colineapp/coline-gateway/internal/approval"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

func (g *Gateway) mountPolicy() (err error) {
	o := g.options
	approvals := &approval.Store{Valkey: o.Store, Keys: g.keys, PublicURL: o.Config.PublicURL, Now: o.Now}
	if g.policy, err = policy.New(o.Config.Policy, catalog.BuiltInNames(), approvals); err != nil {
		return err
	}
	g.tools = g.policy.Offer(tools.All())
	maps.Copy(g.routes, g.signIn.ApprovalRoutes(approvals))
	return nil
}
