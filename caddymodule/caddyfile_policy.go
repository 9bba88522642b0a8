package caddymodule

import (
	"strings"

	"github.com/caddyserver/caddy/v2/caddyconfig/caddyfile"

	"github.com/colineapp/coline-gateway/config"
)

// policySettings reads:
//
//	policy {
//		read_only
//		hide             <name...>
//		allow            <name...>
//		require_approval <name...>
//		limit            <name> <count>
//		for client|workspace|person <who...> {
//			<any of the above>
//		}
//	}
func policySettings(p *config.Policy) block {
	settings := ruleSettings(&p.ReadOnly, &p.Hide, &p.Allow, &p.RequireApproval, &p.Limits)
	settings["for"] = func(d *caddyfile.Dispenser) error {
		var section config.PolicyFor
		words := d.RemainingArgs()
		if len(words) < 2 {
			return d.Err("write for client, for workspace or for person, then one or more names, then rules in braces")
		}
		switch strings.ToLower(words[0]) {
		case "client":
			section.Clients = words[1:]
		case "workspace":
			section.Workspaces = words[1:]
		case "person":
			section.People = words[1:]
		default:
			return d.Errf("for takes client, workspace or person, not %q", words[0])
		}
		r := &section.Rules
		if err := ruleSettings(&r.ReadOnly, &r.Hide, &r.Allow, &r.RequireApproval, &r.Limits).parse(d); err != nil {
			return err
		}
		if !r.ReadOnly && len(r.Hide)+len(r.Allow)+len(r.RequireApproval)+len(r.Limits) == 0 {
			return d.Errf("for %s has no rules; put them in braces, each on its own line", strings.Join(words, " "))
		}
		p.For = append(p.For, section)
		return nil
	}
	return settings
}

func ruleSettings(readOnly *bool, hide, allow, requireApproval *[]string, limits *map[string]int) block {
	return block{
		"read_only": func(d *caddyfile.Dispenser) error {
			if *readOnly = true; d.NextArg() {
				return d.Err("read_only takes no value; remove the line to allow writes")
			}
			return nil
		},
		"hide":             list(hide),
		"allow":            list(allow),
		"require_approval": list(requireApproval),
		"limit":            toolLimit(limits),
	}
}
