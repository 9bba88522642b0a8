package gateway

func (g *Gateway) mountCatalog() error {
	return nil
}
