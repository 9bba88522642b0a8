package config_test

import (
	"encoding/json"
	"testing"

	"github.com/caddyserver/caddy/v2"

	"github.com/colineapp/coline-gateway/config"
)

func TestDurationsAreReadAsCaddyReadsThem(t *testing.T) {
	for _, written := range []string{
		`"30s"`, `"1d"`, `"1.5d"`, `".5d"`, `"1d12h30m"`, `"2h1d"`, `"-1d"`, `"250ms"`, `"1µs"`, `"0"`, `0`, `30000000000`,
		`""`, `"30"`, `"d"`, `"1 day"`, `"999999d"`, `1.5`, `true`,
	} {
		var ours config.Duration
		var caddys caddy.Duration
		ourErr, caddysErr := json.Unmarshal([]byte(written), &ours), json.Unmarshal([]byte(written), &caddys)
		if int64(ours) != int64(caddys) || (ourErr == nil) != (caddysErr == nil) {
			t.Errorf("%s: got %d, %v; Caddy gets %d, %v", written, ours, ourErr, caddys, caddysErr)
		}
	}
	var meantAsSeconds config.Duration
	if json.Unmarshal([]byte("30"), &meantAsSeconds) == nil {
		t.Error("30 was taken as nanoseconds")
	}
}
