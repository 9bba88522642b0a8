package caddymodule

import "github.com/colineapp/coline-gateway/config"

func agentAPISettings(*config.AgentAPI) block {
	return block{}
}
