package config

// Policy has no settings yet.
type Policy struct{}

func (r *resolver) policy(c Policy) Policy {
	return c
}
