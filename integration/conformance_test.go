package integration

import (
	"bufio"
	"io"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

const conformanceSuite = "node_modules/.bin/conformance"

// node prepares a run of a script in the node folder.
func node(t *testing.T, arguments ...string) *exec.Cmd {
	t.Helper()
	program := needProgram(t, "node")
	if exec.CommandContext(t.Context(), program, "-e", "process.exit(parseInt(process.versions.node) < 22 ? 1 : 0)").Run() != nil {
		t.Skip("needs Node 22 or later on PATH")
	}
	if _, err := os.Stat("node/" + conformanceSuite); err != nil {
		t.Skip("needs `npm ci` in integration/node")
	}
	command := exec.CommandContext(t.Context(), program, arguments...)
	command.Dir = "node"
	command.Env = append(os.Environ(), "NO_COLOR=1")
	return command
}

// runSigningIn runs a program that prints an authorization URL, and returns all that it printed.
func runSigningIn(t *testing.T, s *stack, program *exec.Cmd, signIn func(authorizeURL string)) string {
	t.Helper()
	output, err := program.StdoutPipe()
	must(t, err)
	program.Stderr = program.Stdout
	must(t, program.Start())
	authorizeURL := regexp.MustCompile(regexp.QuoteMeta(s.URL) + `/authorize\?[[:graph:]]+`)
	var printed strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(output, &printed)); lines.Scan(); {
		if address := authorizeURL.FindString(lines.Text()); address != "" && signIn != nil {
			signIn(address)
			signIn = nil
		}
	}
	if err := program.Wait(); err != nil {
		t.Fatalf("%v:\n%s", err, printed.String())
	}
	return printed.String()
}

func TestOfficialTypeScriptClientWorksOnTasks(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	printed := runAnsweringOnInput(t, s, node(t, "client.js", s.URL+"/mcp", redirectURI))
	contains(t, printed, "worked on 2025-11-25", "worked on 2026-07-28")
}

// runConformance runs scenarios, by protocol version, through a proxy that adds the token.
func runConformance(t *testing.T, s *stack, endpoint, token string, scenarios map[string][]string) {
	t.Helper()
	gateway, err := url.Parse(s.URL)
	must(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(gateway)
		r.Out.Host = r.In.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	defer proxy.Close()
	// A scenario that does not apply exits with 0 too, having checked nothing.
	checkedSomething := regexp.MustCompile(`Passed: [1-9]`)
	for version, names := range scenarios {
		for _, name := range names {
			output, err := node(t, conformanceSuite, "server", "--url", proxy.URL+endpoint, "--spec-version", version,
				"--scenario", name, "--expected-failures", "conformance-baseline.yml").CombinedOutput()
			if err != nil || !checkedSomething.Match(output) {
				t.Errorf("%s on %s: %v\n%s", name, version, err, output)
			}
			t.Log(version, name, regexp.MustCompile(`Passed: .*`).FindString(string(output)))
		}
	}
}

func TestConformanceOfMCP(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	runConformance(t, s, "/mcp", s.signIn(sandbox.Ada), map[string][]string{
		"2026-07-28": {"server-stateless", "http-header-validation", "tools-list", "dns-rebinding-protection", "server-sse-multiple-streams"},
		"2025-11-25": {"server-initialize", "ping", "tools-list", "dns-rebinding-protection"},
		"2025-06-18": {"server-initialize", "ping", "tools-list"},
	})
}

func TestConformanceOfAuthorization(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	port := valkeytest.FreePort(t)
	suite := node(t, conformanceSuite, "authorization", "--url", s.URL, "--resource", s.URL+"/mcp", "-p", port,
		"--client-id", s.register("http://127.0.0.1:"+port+"/callback"))
	printed := runSigningIn(t, s, suite, func(authorizeURL string) { approveForListener(t, authorizeURL) })
	for _, scenario := range []string{"authorization-server-metadata-endpoint", "authorization-code-grant"} {
		if !regexp.MustCompile(scenario + `: [1-9]\d* passed, 0 failed`).MatchString(printed) {
			t.Errorf("%s did not pass:\n%s", scenario, printed)
		}
	}
}
