package config

// Events has no settings yet.
type Events struct{}

func (r *resolver) events(c Events) Events {
	return c
}
