package config

// AgentAPI has no settings yet.
type AgentAPI struct{}

func (r *resolver) agentAPI(c AgentAPI) AgentAPI {
	return c
}
