package gateway

type agentAPIFeature struct{}

func (g *Gateway) mountAgentAPI() error {
	return nil
}
