package config

// AgentAPI holds the limits on outside agents, as counts in a one-minute window.
type AgentAPI struct {
	// GET and HEAD requests, per agent. Default: 240.
	Reads int `json:"reads,omitempty"`

	// Requests with any other method, per agent. Default: 60.
	Posts int `json:"posts,omitempty"`

	// Requests without a token that Coline has accepted before, per address. Default: 120.
	UnknownTokens int `json:"unknown_tokens,omitempty"`
}

func (r *resolver) agentAPI(c AgentAPI) AgentAPI {
	return AgentAPI{
		Reads:         r.limit("agent_api reads", c.Reads, 240),
		Posts:         r.limit("agent_api posts", c.Posts, 60),
		UnknownTokens: r.limit("agent_api unknown_tokens", c.UnknownTokens, 120),
	}
}
