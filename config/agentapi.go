package config

import "cmp"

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
	if min(c.Reads, c.Posts, c.UnknownTokens) < 0 {
		r.refuse("agent_api", "reads, posts and unknown_tokens cannot be negative; give counts per minute")
	}
	return AgentAPI{Reads: cmp.Or(c.Reads, 240), Posts: cmp.Or(c.Posts, 60), UnknownTokens: cmp.Or(c.UnknownTokens, 120)}
}
