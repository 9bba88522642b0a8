package gateway

import "github.com/colineapp/coline-gateway/mcpadapter/tools"

func (g *Gateway) mountPolicy() error {
	g.tools = tools.All()
	return nil
}
