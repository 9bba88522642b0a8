package config_test

import (
	"fmt"
	"os"
	"time"

	"github.com/colineapp/coline-gateway/config"
)

func ExampleConfig_Resolve() {
	written := config.Config{
		PublicURL: "https://MCP.example.com:443/",
		SiteURL:   "https://coline.example.com",
		ClientID:  "gateway", ClientSecret: "a sample secret",
		SecretKey: "Vb7x0uQm1c9ZrT3kP5sWfYh2LgN8dEaJ4oXiC6vU",
		Valkey:    "valkey://localhost:6379",
	}
	resolved, err := written.Resolve(os.ExpandEnv)
	fmt.Println(resolved.PublicURL, resolved.Upstream, time.Duration(resolved.Deadline), err)

	written.SiteURL = "https://coline.example.com/acme"
	_, err = written.Resolve(os.ExpandEnv)
	fmt.Println(err)
	// Output:
	// https://mcp.example.com https://coline.example.com 30s <nil>
	// site_url: "https://coline.example.com/acme" has more than a scheme and host; write https://coline.example.com
}

func ExampleDuration() {
	var d config.Duration
	err := d.UnmarshalText([]byte("1d12h"))
	fmt.Println(time.Duration(d), err)
	// Output: 36h0m0s <nil>
}
