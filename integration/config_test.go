package integration

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// The example Caddyfile is only ever validated: to run it would ask for certificates.
var exampleEnvironment = []string{
	"COLINE_CLIENT_ID=id", "COLINE_CLIENT_SECRET=secret", "COLINE_GATEWAY_KEY=" + secretKey + "\n", "VALKEY_URL=valkey://127.0.0.1:9",
}

func caddyOn(t *testing.T, subcommand, name, content string, environment ...string) (output string, ok bool) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	command := caddyCommand("", dir, subcommand, "--config", filepath.Join(dir, name))
	command.Env = append(append(command.Env, exampleEnvironment...), environment...)
	if subcommand == "adapt" {
		printed, err := command.Output()
		return string(printed), err == nil
	}
	printed, err := command.CombinedOutput()
	return string(printed), err == nil
}

func exampleCaddyfile(t *testing.T) string {
	t.Helper()
	example, err := os.ReadFile("../Caddyfile")
	must(t, err)
	return string(example)
}

func TestTheExampleValidatesAsCaddyfileAndAsJSON(t *testing.T) {
	t.Parallel()
	example := exampleCaddyfile(t)
	adapted, _ := caddyOn(t, "adapt", "Caddyfile", example)
	contains(t, adapted, `"secret_key":"{env.COLINE_GATEWAY_KEY}"`, `"handler":"coline_mcp"`)
	for name, content := range map[string]string{
		"Caddyfile": example, "caddy.json": adapted, "Caddyfile.windows": "\ufeff" + strings.ReplaceAll(example, "\n", "\r\n"),
	} {
		output, ok := caddyOn(t, "validate", name, content)
		equal(t, name+" is valid: "+output, ok, true)
		equal(t, name+" needs caddy fmt", name == "Caddyfile" && strings.Contains(output, "not formatted"), false)
	}
}

func TestAWrongSettingStopsStartUpWithItsNameAndRemedy(t *testing.T) {
	t.Parallel()
	example := exampleCaddyfile(t)
	replaced := func(old, replacement string) string { return strings.Replace(example, old, replacement, 1) }
	with := func(line string) string { return replaced("coline {\n", "coline {\n"+line+"\n") }
	for _, c := range []struct {
		caddyfile, variable string
		want                []string
	}{
		{example, "COLINE_GATEWAY_KEY=", []string{"secret_key: {env.COLINE_GATEWAY_KEY} is empty", "coline keygen"}},
		{example, "COLINE_GATEWAY_KEY=hunter2", []string{"secret_key: has 7 characters", "coline keygen"}},
		{example, "VALKEY_URL=http://u:hunter2@host", []string{"valkey: not a Valkey URL", "valkey://localhost:6379"}},
		{"{\ncoline\n}", "", []string{"public_url: missing", "site_url: missing", "client_id: missing", "client_secret: missing", "secret_key: missing", "valkey: missing"}},
		{"http://127.0.0.1:9 {\ncoline_mcp\n}", "", []string{"coline app is not configured", "global options"}},
		{replaced("public_url https://mcp.coline.app", "public_url https://mcp.coline.app/mcp"), "", []string{"public_url", "write https://mcp.coline.app"}},
		{replaced("public_url https://", "public_url http://"), "", []string{"public_url", "use https"}},
		{replaced("site_url https://", "site_url "), "", []string{"site_url", "not an http or https URL"}},
		{replaced("\tcoline_mcp", "\tcoline_mcp {\nreads 5\n}"), "", []string{"coline_mcp takes no settings"}},
		{with("public-url x"), "", []string{"no setting", "Did you mean", "public_url", "Caddyfile:3"}},
		{with("client_id other"), "", []string{"client_id is set twice"}},
		{with("deadline 30"), "", []string{"deadline", "like 30s"}},
		{with("limits 120 30"), "", []string{"limits takes a block"}},
		{with("limits {\nreads 0\n}"), "", []string{"reads", "1 or more"}},
		{with("extra_scopes apps.read"), "", []string{"extra_scopes", "remove it"}},
		{with("allow_clients {env.UNSET}"), "", []string{"allow_clients", "is empty"}},
		{with("route get_tsk GET /x"), "", []string{"route get_tsk", "get_task"}},
		{with("route get_task GET /x/{taskId}"), "", []string{"route get_task", "lacks {workspaceSlug}"}},
		{with("route delete_task GET /{workspaceSlug}/{taskboardId}/{taskId}"), "", []string{"route delete_task", "method must be"}},
		{with("link task /{workspace}/{id}"), "", []string{"link task", "task_id"}},
	} {
		output, ok := caddyOn(t, "validate", "Caddyfile", c.caddyfile, cmp.Or(c.variable, "UNUSED="))
		equal(t, "valid despite "+c.want[0], ok, false)
		contains(t, output, c.want...)
		lacks(t, output, "hunter2", secretKey)
	}
}

func TestTheDeadlineIs30SecondsByDefault(t *testing.T) {
	t.Parallel()
	resolved, err := config.Config{
		PublicURL: "http://127.0.0.1:9", SiteURL: "http://127.0.0.1:9", ClientID: clientID, ClientSecret: clientSecret, SecretKey: secretKey, Valkey: "valkey://127.0.0.1:9",
	}.Resolve(func(written string) string { return written })
	must(t, err)
	equal(t, "the deadline", time.Duration(resolved.Deadline), 30*time.Second)
}

func TestAJSONConfigurationServesAToolCall(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	caddyfile, err := os.ReadFile(s.caddyfilePath())
	must(t, err)
	adapted, _ := caddyOn(t, "adapt", "Caddyfile", string(caddyfile))
	moved := strings.ReplaceAll(adapted, `"secret_key":`, `"key_prefix":"json","secret_key":`)
	old := s.signIn(sandbox.Ada)
	send(t.Context(), plainClient, http.MethodPost, s.AdminURL+"/load", moved, "Content-Type", "application/json").expect(t, http.StatusOK)
	plainClient.CloseIdleConnections()
	s.rpc(old, ping).expect(t, http.StatusUnauthorized) // so the new configuration is in force
	contains(t, s.connect(sandbox.Ada).call("get_profile", nil), sandbox.Ada)
}
