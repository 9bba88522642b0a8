package config

// Policy holds the operator's rules for tools. They hold on every interface. A name is a built-in
// tool's, an imported operation's (api_…), an app tool's (crm.add_contact) or a whole app's (crm.*).
type Policy struct {
	// Hides every tool that changes anything.
	ReadOnly bool `json:"read_only,omitempty"`

	// Tools that are neither listed nor run.
	Hide []string `json:"hide,omitempty"`

	// Tools that run only after the person has approved the exact call.
	RequireApproval []string `json:"require_approval,omitempty"`

	// By tool, how many calls one agent may make in a minute.
	Limits map[string]int `json:"limits,omitempty"`
}

func (r *resolver) policy(c Policy) Policy {
	c.Hide = r.toolNames("policy hide", c.Hide)
	c.RequireApproval = r.toolNames("policy require_approval", c.RequireApproval)
	for name, count := range c.Limits {
		if count < 1 {
			r.refuse("policy limit "+name, "%d is not a count; give 1 or more, or hide the tool", count)
		}
	}
	return c
}

// toolNames refuses an entry that an unset variable emptied, which would silently drop a rule.
func (r *resolver) toolNames(setting string, written []string) []string {
	for _, entry := range written {
		r.required(setting, entry, "name a tool or remove it")
	}
	return r.list(written)
}
