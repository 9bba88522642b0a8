package integration

import (
	"cmp"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

const (
	clientID     = "gateway"
	clientSecret = "a client secret/with+odd=characters"
	secretKey    = "Vb7x0uQm1c9ZrT3kP5sWfYh2LgN8dEaJ4oXiC6vU"

	unlimited = 100_000_000
)

var allUnkind = flag.Bool("unkind", false, "give every test the unkind sandbox")

// setup says how a stack differs from the usual one.
type setup struct {
	// Sandbox gets its addresses and client filled in, and no rate limits unless they are set.
	Sandbox sandbox.Options
	// Limits is the inside of the limits block. By default no limit is in reach.
	Limits string
	// Settings and Global are further lines of the coline block and of the global options.
	Settings, Global string
	// Site is the site host's directives, in which ORIGIN stands for the sandbox's address.
	Site string
	// MCPSite is further directives of the MCP host.
	MCPSite string
	// NoExtraScopes leaves out the scopes of the assumed routes.
	NoExtraScopes bool
	// Valkey is a URL. By default the stack starts its own.
	Valkey   string
	Replicas int
	// Binary is a Caddy to run in place of the test binary.
	Binary string
}

// stack is a whole deployment on loopback.
type stack struct {
	t testing.TB
	// replica is the first one, whose addresses are the public ones.
	*replica
	replicas []*replica

	setup  setup
	coline *sandbox.Server
	tap    *tap
	// origin is the sandbox's own address, behind the gateway.
	origin string
}

func newStack(t testing.TB, options setup) *stack {
	t.Helper()
	if options.Valkey == "" {
		options.Valkey = valkeytest.URL(t)
	}
	s := &stack{t: t, setup: options}
	for range max(1, options.Replicas) {
		address := func() string { return "http://127.0.0.1:" + valkeytest.FreePort(t) }
		s.replicas = append(s.replicas, &replica{
			t: t, URL: address(), SiteURL: address(), AdminURL: address(), binary: options.Binary, dir: t.TempDir(),
		})
	}
	s.replica = s.replicas[0]

	box := options.Sandbox
	box.Unkind = box.Unkind || *allUnkind
	box.URL, box.ClientID, box.ClientSecret = s.SiteURL, clientID, clientSecret
	box.RedirectURIs = []string{s.URL + "/oauth/callback"}
	box.ReadLimit, box.WriteLimit = cmp.Or(box.ReadLimit, unlimited), cmp.Or(box.WriteLimit, unlimited)
	s.coline = sandbox.New(box)
	s.tap = &tap{next: s.coline}
	origin := httptest.NewServer(s.tap)
	t.Cleanup(origin.Close)
	s.origin = origin.URL

	s.writeCaddyfiles()
	for _, r := range s.replicas {
		t.Cleanup(r.finish)
		r.start()
	}
	return s
}

// writeCaddyfiles saves s.setup, for the next start or reload.
func (s *stack) writeCaddyfiles() {
	s.t.Helper()
	limits := cmp.Or(s.setup.Limits, fmt.Sprintf("reads %d\nwrites %[1]d\nmessages %[1]d\naddress %[1]d", unlimited))
	scopes := "extra_scopes mail.read mail.write tools.read tools.write"
	if s.setup.NoExtraScopes {
		scopes = ""
	}
	site := strings.ReplaceAll(cmp.Or(s.setup.Site, "reverse_proxy ORIGIN"), "ORIGIN", s.origin)
	for _, r := range s.replicas {
		must(s.t, os.WriteFile(r.caddyfilePath(), fmt.Appendf(nil, `{
	admin 127.0.0.1:%s
	auto_https off
	default_bind 127.0.0.1
	%s
	coline {
		public_url %s
		site_url %s
		upstream %s
		client_id %s
		client_secret %q
		secret_key %s
		valkey %s
		%s
		limits {
			%s
		}
		%s
	}
}
http://:%s {
	coline_mcp
	%s
	handle {
		respond "not the gateway" 418
	}
}
http://:%s {
	%s
}
`, portOf(r.AdminURL), s.setup.Global, s.URL, s.SiteURL, s.origin, clientID, clientSecret, secretKey, s.setup.Valkey,
			scopes, limits, s.setup.Settings, portOf(r.URL), s.setup.MCPSite, portOf(r.SiteURL), site), 0o600))
	}
}

// inBothModes runs a test against the whole sandbox, and against the hardest Coline that its
// documentation allows: published routes alone, and the unkind reading of the rest.
func inBothModes(t *testing.T, test func(t *testing.T, s *stack)) {
	t.Helper()
	withEach(t, test, map[string]setup{
		"all routes":     {},
		"published only": {Sandbox: sandbox.Options{PublishedOnly: true, Unkind: true}},
	})
}

// bothWays runs a test on a setup as it is, and again with [sandbox.Options.Unkind].
func bothWays(t *testing.T, kind setup, test func(t *testing.T, s *stack)) {
	t.Helper()
	unkind := kind
	unkind.Sandbox.Unkind = true
	withEach(t, test, map[string]setup{"kind": kind, "unkind": unkind})
}

func withEach(t *testing.T, test func(t *testing.T, s *stack), setups map[string]setup) {
	t.Helper()
	for name, options := range setups {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newStack(t, options))
		})
	}
}
