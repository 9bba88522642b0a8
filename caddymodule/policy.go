package caddymodule

import (
	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/colineapp/coline-gateway/config"
)

// policySettings reads:
//
//	policy {
//		read_only
//		hide             <tool...>
//		require_approval <tool...>
//		limit            <tool> <count>
//	}
func policySettings(p *config.Policy) block {
	return block{
		"read_only": func(d *caddyfile.Dispenser) error {
			if p.ReadOnly = true; d.NextArg() {
				return d.Err("read_only takes no value; remove the line to allow writes")
			}
			return nil
		},
		"hide":             list(&p.Hide),
		"require_approval": list(&p.RequireApproval),
		"limit":            toolLimit(&p.Limits),
	}
}

func toolLimit(limits *map[string]int) setting {
	return func(d *caddyfile.Dispenser) error {
		if d.CountRemainingArgs() != 2 {
			return d.Err("write limit <tool> <calls a minute>")
		}
		d.NextArg()
		tool := d.Val()
		if _, given := (*limits)[tool]; given {
			return d.Errf("limit %s is set twice; keep one", tool)
		}
		if *limits == nil {
			*limits = map[string]int{}
		}
		var perMinute int
		err := count(&perMinute)(d)
		(*limits)[tool] = perMinute
		return err
	}
}
