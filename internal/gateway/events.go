package gateway

func (g *Gateway) mountEvents() error {
	return nil
}
