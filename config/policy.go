package config

import "strings"

// Policy holds the operator's rules. They hold on every interface, and where several apply, the strictest
// wins. A name is a built-in tool's, an area with an action (mail.send) or a whole area (mail.*), an
// imported operation's (api_…), an app tool's (crm.add_contact) or a whole app's (crm.*).
type Policy struct {
	// Hides every tool that changes anything.
	ReadOnly bool `json:"read_only,omitempty"`

	// What is neither listed nor run.
	Hide []string `json:"hide,omitempty"`

	// If it is set, everything else is hidden.
	Allow []string `json:"allow,omitempty"`

	// What runs only after the person has approved the exact call.
	RequireApproval []string `json:"require_approval,omitempty"`

	// By name, how many calls one client may make for one person in a minute.
	Limits map[string]int `json:"limits,omitempty"`

	// More rules, for some clients, workspaces or people.
	For []PolicyFor `json:"for,omitempty"`
}

// Rules are the settings of a [Policy] that a [PolicyFor] has too.
type Rules struct {
	ReadOnly        bool           `json:"read_only,omitempty"`
	Hide            []string       `json:"hide,omitempty"`
	Allow           []string       `json:"allow,omitempty"`
	RequireApproval []string       `json:"require_approval,omitempty"`
	Limits          map[string]int `json:"limits,omitempty"`
}

// PolicyFor adds rules for the callers or workspaces that exactly one of its first three fields names.
type PolicyFor struct {
	// Clients are written as in allow_clients, by a registered client's id, or as webmcp for the browser.
	Clients []string `json:"clients,omitempty"`

	// Workspaces are slugs or ids.
	Workspaces []string `json:"workspaces,omitempty"`

	// People are email addresses or Coline user ids.
	People []string `json:"people,omitempty"`

	Rules
}

// General returns the rules that hold for everyone.
func (p Policy) General() Rules {
	return Rules{p.ReadOnly, p.Hide, p.Allow, p.RequireApproval, p.Limits}
}

// Selector returns what follows "for" in a Caddyfile.
func (f PolicyFor) Selector() (kind string, names []string) {
	switch {
	case f.Workspaces != nil:
		return "workspace", f.Workspaces
	case f.People != nil:
		return "person", f.People
	}
	return "client", f.Clients
}

func (r *resolver) policy(c Policy) Policy {
	general := r.rules("policy", c.General())
	resolved := Policy{general.ReadOnly, general.Hide, general.Allow, general.RequireApproval, general.Limits, nil}
	for _, block := range c.For {
		kind, names := block.Selector()
		if len(names) == 0 || len(names) != len(block.Clients)+len(block.Workspaces)+len(block.People) {
			r.refuse("policy for", "give exactly one of clients, workspaces and people")
		}
		setting := "policy for " + kind
		resolved.For = append(resolved.For, PolicyFor{
			Clients: r.names(setting, block.Clients), Workspaces: r.names(setting, block.Workspaces), People: r.names(setting, block.People),
			Rules: r.rules(setting+" "+strings.Join(names, " "), block.Rules),
		})
	}
	return resolved
}

func (r *resolver) rules(setting string, c Rules) Rules {
	c.Hide = r.names(setting+" hide", c.Hide)
	c.Allow = r.names(setting+" allow", c.Allow)
	c.RequireApproval = r.names(setting+" require_approval", c.RequireApproval)
	for name, count := range c.Limits {
		if count < 1 {
			r.refuse(setting+" limit "+name, "%d is not a count; give 1 or more, or hide the tool", count)
		}
	}
	return c
}

// names refuses a list that names nothing, and an entry that an unset variable emptied. Either would
// silently drop a rule.
func (r *resolver) names(setting string, written []string) []string {
	complete := true
	for _, entry := range written {
		complete = r.required(setting, entry, "give a name or remove it") != "" && complete
	}
	names := r.list(written)
	if complete && len(written) > 0 && names == nil {
		r.refuse(setting, "names nothing; give a name or remove it")
	}
	return names
}
