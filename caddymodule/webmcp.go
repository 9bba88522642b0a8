package caddymodule

import "github.com/colineapp/coline-gateway/config"

func webMCPSettings(*config.WebMCP) block {
	return block{}
}
