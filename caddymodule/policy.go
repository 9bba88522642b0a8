package caddymodule

import "github.com/colineapp/coline-gateway/config"

func policySettings(*config.Policy) block {
	return block{}
}
