package mcpadapter

// Events is what the events methods are served by.
type Events struct{}

func (s *Server) addEventMethods() {}

type eventDescription struct{}

// describeEvents lists every event, for the server card.
func (s *Server) describeEvents() []eventDescription {
	return nil
}
