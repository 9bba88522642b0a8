package caddymodule

import "github.com/colineapp/coline-gateway/config"

func eventSettings(*config.Events) block {
	return block{}
}
