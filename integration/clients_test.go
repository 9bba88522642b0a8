package integration

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

const (
	oneWriteAMinute = "writes 1"
	// clientSteps are a name, a tool and its arguments each.
	clientSteps = `[["call", "get_profile", {}],
		["write", "create_note", {"workspace": "acme", "title": "Within the limit"}],
		["limit", "create_note", {"workspace": "acme", "title": "Past it"}],
		["after", "list_workspaces", {}]]`
)

// expectSteps checks what a client printed for clientSteps.
func expectSteps(t *testing.T, printed string) {
	t.Helper()
	for step, want := range map[string]string{
		"tools": "list_my_tasks", "call": sandbox.Ada, "write": "Within the limit", "limit": `Wait \d+ seconds`, "after": "acme",
	} {
		if !regexp.MustCompile("(?m)^" + step + ": .*" + want).MatchString(printed) {
			t.Errorf("the step %q does not show %q:\n%s", step, want, printed)
		}
	}
}

// sealedEnvironment gives someone else's program an empty home, no credentials, no browser, telemetry or
// update checks, and a proxy that lets nothing leave the machine.
func sealedEnvironment(t *testing.T) []string {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Logf("the client was kept from %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	return []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "STEPS=" + clientSteps, "NO_COLOR=1", "BROWSER=true",
		"HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1,localhost", "NODE_USE_ENV_PROXY=1",
		"DO_NOT_TRACK=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"NO_UPDATE_NOTIFIER=1", "FASTMCP_CHECK_FOR_UPDATES=off", "PYTHONUNBUFFERED=1",
	}
}

// approveForListener signs Ada in for a client that serves its own callback.
func approveForListener(t *testing.T, authorizeURL string) {
	t.Helper()
	address, err := url.Parse(authorizeURL)
	must(t, err)
	callback, err := url.Parse(address.Query().Get("redirect_uri"))
	must(t, err)
	eventually(t, "the client listens for the callback", func() bool {
		connection, err := net.Dial("tcp", callback.Host)
		return err == nil && connection.Close() == nil
	})
	person := newBrowser(t)
	person.press(person.press(person.open(authorizeURL), ""), sandbox.Ada).expect(t, http.StatusOK)
}

// runAnsweringOnInput runs a client that takes the callback's query on its standard input.
func runAnsweringOnInput(t *testing.T, s *stack, client *exec.Cmd) string {
	t.Helper()
	input, err := client.StdinPipe()
	must(t, err)
	return runSigningIn(t, s, client, func(authorizeURL string) {
		_, err := fmt.Fprintln(input, newBrowser(t).approve(authorizeURL, sandbox.Ada).Encode())
		must(t, err)
	})
}

func python(t *testing.T, arguments ...string) *exec.Cmd {
	t.Helper()
	program := needProgram(t, "python3")
	const check = "import importlib.util as u; exit(not (u.find_spec('mcp') and u.find_spec('fastmcp')))"
	if exec.CommandContext(t.Context(), program, "-c", check).Run() != nil {
		t.Skip("needs a python3 on PATH with mcp and fastmcp")
	}
	return exec.CommandContext(t.Context(), program, arguments...)
}

func TestOtherPeoplesClientsMeetALimitAndCarryOn(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Limits: oneWriteAMinute})
	for _, client := range []struct {
		name, script string
		listens      bool
	}{
		{"mcp-remote", "frameworks.js", true}, {"openai", "frameworks.js", false},
		{"langchain", "frameworks.js", false}, {"vercel", "frameworks.js", false},
		{"sdk", "python/clients.py", false}, {"fastmcp", "python/clients.py", true},
	} {
		t.Run(client.name, func(t *testing.T) {
			prepare, callback := node, redirectURI
			if strings.HasSuffix(client.script, ".py") {
				prepare = python
			}
			if client.listens {
				callback = valkeytest.FreePort(t)
			}
			program := prepare(t, client.script, client.name, s.URL+"/mcp", callback)
			program.Env = sealedEnvironment(t)
			var printed string
			if client.listens {
				printed = runSigningIn(t, s, program, func(address string) { approveForListener(t, address) })
			} else {
				printed = runAnsweringOnInput(t, s, program)
			}
			expectSteps(t, printed)
			if client.name == "openai" {
				contains(t, printed, "not strict: []")
			}
		})
	}
}

func TestOpenAIsAgentsTakeTheCatalogInStrictForm(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	program := node(t, "frameworks.js", "openai", s.URL+"/agent", redirectURI)
	program.Env = append(sealedEnvironment(t), `STEPS=[["call", "execute_read_tool", {"name": "find_people", "input": "{\"workspace\":\"acme\"}"}]]`)
	contains(t, runAnsweringOnInput(t, s, program), "not strict: []", sandbox.Ben)
}
