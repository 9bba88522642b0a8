package integration

import (
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	caddycmd "github.com/caddyserver/caddy/v2/cmd"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/colineapp/coline-gateway/caddymodule"
)

const runAsCaddy = "COLINE_TEST_RUN_AS_CADDY"

// TestMain lets the test binary be the Caddy binary too, which saves linking a second one.
func TestMain(m *testing.M) {
	if os.Getenv(runAsCaddy) != "" {
		caddycmd.Main()
		return
	}
	os.Exit(m.Run())
}

// caddyCommand prepares a run of Caddy that keeps its files in dir. An empty binary means this one.
func caddyCommand(binary, dir string, args ...string) *exec.Cmd {
	if binary == "" {
		binary = os.Args[0]
	}
	command := exec.CommandContext(context.Background(), binary, args...)
	command.Env = append(os.Environ(), runAsCaddy+"=1", "XDG_DATA_HOME="+dir, "XDG_CONFIG_HOME="+dir, "GORACE=atexit_sleep_ms=0")
	return command
}

// replica is one Caddy process.
type replica struct {
	t testing.TB
	// URL, SiteURL and AdminURL are this process's own addresses.
	URL, SiteURL, AdminURL string

	binary, dir string
	process     *exec.Cmd
	exited      chan struct{}
}

func (r *replica) caddyfilePath() string { return filepath.Join(r.dir, "Caddyfile") }
func (r *replica) logPath() string       { return filepath.Join(r.dir, "log") }

func (r *replica) start() {
	r.t.Helper()
	log, err := os.OpenFile(r.logPath(), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	must(r.t, err)
	defer func() { must(r.t, log.Close()) }()
	process := caddyCommand(r.binary, r.dir, "run", "--config", r.caddyfilePath())
	process.Stdout, process.Stderr = log, log
	starts := strings.Count(r.log(), "serving initial configuration")
	must(r.t, process.Start())
	exited := make(chan struct{})
	r.process, r.exited = process, exited
	go func() {
		_ = process.Wait() // the log tells why
		close(exited)
	}()
	eventually(r.t, "Caddy starts", func() bool {
		select {
		case <-exited:
			r.t.Fatalf("Caddy exited:\n%s", r.log())
		default:
		}
		return strings.Count(r.log(), "serving initial configuration") > starts
	})
}

func (r *replica) stop(signal syscall.Signal) {
	if r.process != nil {
		_ = r.process.Process.Signal(signal) // it may have ended already
		<-r.exited
		r.process = nil
	}
}

// finish kills the process, and fails the test for faults that only its log shows.
func (r *replica) finish() {
	r.stop(syscall.SIGKILL)
	log := r.log()
	if strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
		r.t.Error("Caddy met a data race or a panic")
	}
	if r.t.Failed() {
		r.t.Logf("log of %s:\n%s", r.URL, log[max(0, len(log)-6000):])
	}
}

func (r *replica) reload() {
	r.t.Helper()
	output, err := caddyCommand(r.binary, r.dir, "reload", "--force", "--config", r.caddyfilePath()).CombinedOutput()
	if err != nil {
		r.t.Fatalf("caddy reload: %v\n%s", err, output)
	}
	// On a busy machine, a client may not yet have seen the old server close an idle connection.
	plainClient.CloseIdleConnections()
	http.DefaultClient.CloseIdleConnections()
}

func (r *replica) log() string {
	log, _ := os.ReadFile(r.logPath()) // there is none before the first start
	return string(log)
}

func portOf(url string) string {
	_, port, _ := net.SplitHostPort(strings.TrimPrefix(url, "http://"))
	return port
}
