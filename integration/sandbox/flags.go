package sandbox

import "flag"

// AddFlags lets a command line set the options that people choose.
func (o *Options) AddFlags(flags *flag.FlagSet) {
	flags.Var(&o.Size, "size", "`size` of the sample workspace: small, large or huge")
	flags.Uint64Var(&o.Seed, "seed", 0, "`number` from which a large or huge workspace is generated")
	flags.BoolVar(&o.PublishedOnly, "published-only", false, "serve only the routes that Coline has published")
	flags.BoolVar(&o.Unkind, "unkind", false, "take the hardest reading of what Coline has not documented")
}
