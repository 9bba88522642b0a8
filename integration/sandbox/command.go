package sandbox

import (
	"cmp"
	"flag"
	"fmt"
	"net"
	"strings"

	"github.com/colineapp/coline-gateway/config"
)

// AddFlags lets a command line set the options that people choose.
func (o *Options) AddFlags(flags *flag.FlagSet) {
	flags.Var(&o.Size, "size", "`size` of the sample workspace: small, large or huge")
	flags.Uint64Var(&o.Seed, "seed", 0, "`number` from which a large or huge workspace is generated")
	flags.BoolVar(&o.PublishedOnly, "published-only", false, "serve only the routes that Coline has published")
	flags.BoolVar(&o.Unkind, "unkind", false, "take the hardest reading of what Coline has not documented")
}

// ListenOnLoopback refuses any other address, because anyone who reaches the sandbox can sign in.
// A host that is left out means 127.0.0.1.
func ListenOnLoopback(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(strings.ToLower(strings.TrimSpace(address)))
	if host = cmp.Or(host, "127.0.0.1"); err != nil || !config.IsLoopback(host) {
		return nil, fmt.Errorf("%q is not a loopback address like 127.0.0.1:8080; this is for your machine alone", address)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port", err)
	}
	return listener, nil
}
