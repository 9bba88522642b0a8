package caddymodule

import "github.com/colineapp/coline-gateway/config"

func catalogSettings(*config.Catalog) block {
	return block{}
}
