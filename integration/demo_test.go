package integration

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// runningDemo is one of the commands under cmd/, started as the README starts it.
type runningDemo struct {
	*replica
	welcome string
	// interrupt presses Ctrl-C, and returns what was printed after the welcome.
	interrupt func() (string, error)
}

func freeAddress(t *testing.T) string { return "127.0.0.1:" + valkeytest.FreePort(t) }

func demoCommand(binary, home string, arguments ...string) *exec.Cmd {
	command := exec.Command(binary, arguments...)
	command.Env = append(command.Environ(), "HOME="+home, "XDG_CONFIG_HOME="+home)
	return command
}

func startDemo(t *testing.T, binary, home, address string, arguments ...string) *runningDemo {
	t.Helper()
	process := demoCommand(binary, home, append(arguments, "-addr", address)...)
	pipe, err := process.StdoutPipe()
	must(t, err)
	process.Stderr = process.Stdout
	must(t, process.Start())
	output := bufio.NewReader(pipe)
	demo := &runningDemo{replica: &replica{t: t, URL: "http://" + address}, interrupt: sync.OnceValues(func() (string, error) {
		_ = process.Process.Signal(syscall.SIGINT) // Wait tells if it had ended
		rest, _ := io.ReadAll(output)
		return string(rest), process.Wait()
	})}
	t.Cleanup(func() { _, _ = demo.interrupt() })
	for !strings.Contains(demo.welcome, "Ctrl-C") {
		line, err := output.ReadString('\n')
		if demo.welcome += line; err != nil {
			t.Fatalf("it ended after printing: %s", demo.welcome)
		}
	}
	return demo
}

func (d *runningDemo) stopCleanly() string {
	d.t.Helper()
	printed, err := d.interrupt()
	if err != nil {
		d.t.Fatalf("%v: %s", err, printed)
	}
	return printed
}

// The cases share one build, which costs more than all of them.
func TestTheDemo(t *testing.T) {
	t.Parallel()
	programs := t.TempDir()
	runIn(t, "..", "go", "build", "-o", programs, "./cmd/demo", "./cmd/sandbox")
	binary := filepath.Join(programs, "demo")

	t.Run("runs with only Go", func(t *testing.T) {
		site := freeAddress(t)
		demo := startDemo(t, binary, t.TempDir(), freeAddress(t), "-site-addr", site)
		demo.SiteURL = "http://" + site
		contains(t, demo.welcome, demo.URL+"/mcp", demo.SiteURL+"/acme/mail/outbox")
		runTaskLifecycle(t, demo.connect(sandbox.Ada))
		demoLinksOpenTheirItems(t, demo)
		demoAgentRepliesInTheRightPlace(t, demo)
		for want, arguments := range map[string][]string{
			"choose another port":        {"-addr", site},
			"not a loopback address":     {"-addr", "0.0.0.0:8080"},
			"use small, large or huge":   {"-size", "big"},
			"-size is for the sandbox":   {"-coline", demo.SiteURL, "-size", "large"},
			"more than a scheme":         {"-coline", demo.SiteURL + "/acme", "-addr", ":0"},
			"reading the OAuth metadata": {"-coline", "https://" + site, "-addr", ":0"},
		} {
			output, err := demoCommand(binary, t.TempDir(), arguments...).CombinedOutput()
			equal(t, "it fails", err != nil, true)
			contains(t, string(output), want)
		}
		demo.stopCleanly()
	})
	t.Run("subscribes to events in a large workspace", func(t *testing.T) {
		demo := startDemo(t, binary, t.TempDir(), freeAddress(t), "-events", "-size", "large")
		ada := demo.connect(sandbox.Ada)
		contains(t, ada.call("find_people", args{"workspace": sandbox.Acme, "query": "member500@"}), sandbox.MemberEmail(500))
		eventually(t, "Ben assigns a task", func() bool {
			return strings.Contains(ada.call("list_tasks", args{"workspace": sandbox.Acme, "board_id": sandbox.LaunchBoard}), "Try MCP Events")
		})
		contains(t, demo.stopCleanly(), "Ada subscribed to task.assigned")
	})
	t.Run("serves another Coline", func(t *testing.T) { demoServesAnotherColine(t, binary) })
	t.Run("has a sandbox that runs alone", func(t *testing.T) {
		gateway := &replica{t: t, URL: "http://" + freeAddress(t), AdminURL: "http://" + freeAddress(t), dir: t.TempDir()}
		alone := startDemo(t, filepath.Join(programs, "sandbox"), t.TempDir(), freeAddress(t), "-public-url", gateway.URL+"/")
		printed := strings.Split(alone.welcome, "\n\n")[1]
		must(t, os.WriteFile(gateway.caddyfilePath(), []byte("{\nadmin 127.0.0.1:"+portOf(gateway.AdminURL)+
			"\nauto_https off\ndefault_bind 127.0.0.1\ncoline {\n"+printed+"\nsecret_key "+secretKey+"\nvalkey "+valkeytest.URL(t)+
			"\n}\n}\n"+gateway.URL+" {\ncoline_mcp\n}\n"), 0o600))
		t.Cleanup(gateway.finish)
		gateway.start()
		contains(t, gateway.connect(sandbox.Ada).call("get_profile", nil), sandbox.Ada)
	})
}

func demoLinksOpenTheirItems(t *testing.T, demo *runningDemo) {
	ada, inAcme := demo.connect(sandbox.Ada), args{"workspace": sandbox.Acme}
	for shown, answer := range map[string]string{
		"<h1>COL-42":     ada.call("get_task", inAcme.with("board_id", sandbox.LaunchBoard, "task_id", sandbox.AnnouncementTask)),
		"<h1>Dentist":    ada.call("get_event", inAcme.with("event_id", sandbox.DentistEvent)),
		"<h1>A doc":      ada.call("create_doc", inAcme.with("title", "A doc")),
		"<h1>A note":     ada.call("create_note", inAcme.with("title", "A note", "body", "Text")),
		"on-call shift":  ada.call("read_conversation", inAcme.with("conversation_id", sandbox.AdaBenDM)),
		sandbox.Customer: ada.call("read_mail_thread", onRenewalMail),
	} {
		link := regexp.MustCompile(regexp.QuoteMeta(demo.SiteURL) + `/[^"]+`).FindString(answer)
		signedOut := newBrowser(t)
		contains(t, signedOut.press(signedOut.open(link), sandbox.Ada).expect(t, http.StatusOK).Body, shown)
	}
}

func demoServesAnotherColine(t *testing.T, binary string) {
	var coline atomic.Pointer[sandbox.Server]
	var refuseRevoking atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refuseRevoking.Load() && strings.HasSuffix(r.URL.Path, "/revoke") {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		coline.Load().ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	restartColine := func() { coline.Store(sandbox.New(sandbox.Options{URL: site.URL, PublishedOnly: true})) }
	restartColine()
	home, address := t.TempDir(), freeAddress(t)
	start := func(arguments ...string) *runningDemo {
		return startDemo(t, binary, home, address, append(arguments, "-coline", site.URL+"/")...)
	}
	works := func(demo *runningDemo, token string) {
		t.Helper()
		contains(t, demo.rpc(token, toolCall(1, "list_workspaces", args{})).expect(t, http.StatusOK).Body, sandbox.SideProject)
	}

	demo := start()
	contains(t, demo.welcome, "lasts for this run")
	works(demo, demo.signIn(sandbox.Ada))
	equal(t, "sign-ins at Coline", coline.Load().ActiveGrants(sandbox.Ada), 1)
	contains(t, demo.stopCleanly(), "Revoked at Coline: 1")
	equal(t, "sign-ins at Coline after the exit", coline.Load().ActiveGrants(sandbox.Ada), 0)
	lacks(t, demo.welcome, coline.Load().Secrets()...)

	file := regexp.MustCompile(`are in (.+\.json),`).FindStringSubmatch(demo.welcome)[1]
	contains(t, file, home)
	for path, want := range map[string]os.FileMode{file: 0o600, filepath.Dir(file): 0o700} {
		info, err := os.Stat(path)
		must(t, err)
		equal(t, "the mode of "+path, info.Mode().Perm(), want)
	}

	valkey := valkeytest.URL(t)
	demo = start("-valkey", valkey)
	token := demo.signIn(sandbox.Ada)
	demo.stopCleanly()
	coline.Load().ExpireAccessTokens()
	demo = start("-valkey", valkey)
	works(demo, token)
	demo.stopCleanly()
	equal(t, "registrations in three runs", coline.Load().Registrations(), 1)

	restartColine() // which forgets the client
	demo = start()
	works(demo, demo.signIn(sandbox.Ada))
	refuseRevoking.Store(true)
	printed, err := demo.interrupt()
	equal(t, "it fails if a token is left", err != nil, true)
	contains(t, printed, "1 of 1 were not confirmed", "in your settings")
}
