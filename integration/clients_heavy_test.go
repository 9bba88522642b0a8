//go:build heavyclients

package integration

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// commandLine is one of the programs that clients/test.sh installs, with a home of its own.
type commandLine struct {
	t           *testing.T
	path, home  string
	environment []string
}

func newCommandLine(t *testing.T, name string, environment ...string) commandLine {
	t.Helper()
	path, err := filepath.Abs("clients/node_modules/.bin/" + name)
	must(t, err)
	home := t.TempDir()
	return commandLine{t, path, home, append(append(sealedEnvironment(t), "HOME="+home), environment...)}
}

func (c commandLine) command(arguments ...string) *exec.Cmd {
	command := exec.CommandContext(c.t.Context(), c.path, arguments...)
	command.Env, command.Dir = c.environment, c.home
	return command
}

func (c commandLine) run(arguments ...string) string {
	c.t.Helper()
	output, err := c.command(arguments...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("%v: %v\n%s", arguments, err, output)
	}
	return string(output)
}

func (c commandLine) signIn(s *stack, arguments ...string) string {
	c.t.Helper()
	command := c.command(arguments...)
	_, err := command.StdinPipe() // some give up when their input ends
	must(c.t, err)
	return runSigningIn(c.t, s, command, func(address string) { approveForListener(c.t, address) })
}

func (c commandLine) save(path, content string) {
	c.t.Helper()
	path = filepath.Join(c.home, path)
	must(c.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(c.t, os.WriteFile(path, []byte(content), 0o600))
}

func TestHeavyClientInspector(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{Limits: oneWriteAMinute})
	inspector := newCommandLine(t, "mcp-inspector", "MCP_AUTO_OPEN_ENABLED=true", "MCP_INSPECTOR_SECRET_STORE=file",
		"MCP_OAUTH_CALLBACK_URL=http://127.0.0.1:"+valkeytest.FreePort(t)+"/oauth/callback")
	method := func(words string) []string {
		return append([]string{"--cli", s.URL + "/mcp", "--transport", "http", "--method"}, strings.Fields(words)...)
	}
	contains(t, inspector.signIn(s, method("tools/list --strict")...), `"list_my_tasks"`)
	write := method("tools/call --tool-name create_note --tool-arg workspace=acme title=Written")
	contains(t, inspector.run(write...), "Written")
	refusal, _ := inspector.command(write...).CombinedOutput() // a tool's error is its exit status too
	contains(t, string(refusal), `"isError": true`, "Wait ")
	contains(t, inspector.run(method("tools/call --tool-name get_profile")...), sandbox.Ada)
}

func TestHeavyClientClaudeCode(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	claude, port := newCommandLine(t, "claude"), valkeytest.FreePort(t)
	// With a client id of ours, it does not name the one on its maker's host.
	claude.run("mcp", "add", "--transport", "http", "--client-id", s.register("http://localhost:"+port+"/callback"), "--callback-port", port, "coline", s.URL+"/mcp")
	onTerminal := claude
	onTerminal.path = needProgram(t, "python3")
	onTerminal.signIn(s, "-c", "import pty, sys; exit(pty.spawn(sys.argv[1:]) != 0)", claude.path, "mcp", "login", "coline")
	contains(t, claude.run("mcp", "list"), "Connected")
}

func TestHeavyClientCodex(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	codex := newCommandLine(t, "codex")
	// "codex mcp add" would begin a sign-in with the client id on its maker's host.
	codex.save(".codex/config.toml", `check_for_update_on_startup = false
mcp_oauth_credentials_store = "file"
analytics.enabled = false
mcp_servers.coline.url = "`+s.URL+`/mcp"`)
	contains(t, codex.signIn(s, "mcp", "login", "coline", "--oauth-client-registration", "dcr"), "Successfully logged in")
	contains(t, codex.run("mcp", "list"), "OAuth")
}

func TestHeavyClientGemini(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	gemini := newCommandLine(t, "gemini")
	gemini.save(".gemini/settings.json", `{"privacy": {"usageStatisticsEnabled": false}, "telemetry": {"enabled": false},
		"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}, "security": {"folderTrust": {"enabled": false}}}`)
	gemini.run("mcp", "add", "--scope", "user", "--transport", "http", "coline", s.URL+"/mcp", "--header", "Authorization: Bearer "+s.signIn(sandbox.Ada))
	contains(t, gemini.run("mcp", "list"), "- Connected")
}
