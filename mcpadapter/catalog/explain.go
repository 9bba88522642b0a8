package catalog

import "github.com/colineapp/coline-gateway/internal/policy"

// Explain judges every built-in and imported tool for an operator. A tool that some endpoint lists is judged
// as it is called there, and any other as it is run through the catalog.
func (c *Catalog) Explain(rules *policy.Rules) (explained []policy.Explanation) {
	for _, tool := range c.ownTools() {
		explained = append(explained, rules.Explain(policy.Subject{Tool: tool}.Prepare()))
	}
	for _, e := range c.index.Load().all {
		subject := e.subject
		if e.tool.Listed != 0 {
			subject = policy.Subject{Tool: subject.Tool}.Prepare()
		}
		one := rules.Explain(subject)
		if e.needsAllowWrites && one.Access != policy.Hidden.String() {
			one.Access, one.Rule = policy.Hidden.String(), notInAllowWrites
		}
		explained = append(explained, one)
	}
	return explained
}
