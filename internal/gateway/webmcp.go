package gateway

type webMCPFeature struct{}

func (g *Gateway) mountWebMCP() error {
	return nil
}
