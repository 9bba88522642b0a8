//go:build ignore

// This is Caddy with the gateway, as xcaddy would write it. It is built in the gateway's own module,
// so that no peer can change the version of a library in it.
package main

import (
	_ "time/tzdata"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/colineapp/coline-gateway/caddymodule"
)

func main() {
	caddycmd.Main()
}
