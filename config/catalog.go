package config

// Catalog has no settings yet.
type Catalog struct{}

func (r *resolver) catalog(c Catalog, _ Config) Catalog {
	return c
}
