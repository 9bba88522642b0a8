// Package valkeytest starts Valkey servers on loopback for tests.
package valkeytest

import (
	"context"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/integration/localvalkey"
	"github.com/colineapp/coline-gateway/internal/store"
)

const program = "valkey-server"

// URL starts a [Node] for the length of the test, or a [Cluster] if COLINE_TEST_CLUSTER is set.
func URL(t testing.TB) string {
	t.Helper()
	if os.Getenv("COLINE_TEST_CLUSTER") != "" {
		return Cluster(t)
	}
	return Node(t)
}

// Node starts the valkey-server on PATH, or else an in-process substitute, and returns its URL.
func Node(t testing.TB) string {
	t.Helper()
	if _, err := exec.LookPath(program); err == nil {
		return Start(t).URL()
	}
	ctx, stop := context.WithCancel(context.Background())
	t.Cleanup(stop)
	url, err := localvalkey.Start(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return url
}

// Open returns a store on the server at url, with the default key prefix.
func Open(t testing.TB, url string) *store.Store {
	t.Helper()
	opened, err := store.New(store.Settings{URL: url, KeyPrefix: "coline"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	return opened
}

// Server is a real valkey-server process.
type Server struct {
	t       testing.TB
	port    string
	dir     string
	args    []string
	process *exec.Cmd
}

// Start runs valkey-server with further arguments, or skips the test where it is not installed.
func Start(t testing.TB, args ...string) *Server {
	t.Helper()
	return start(t, append([]string{"--save", ""}, args...))
}

func start(t testing.TB, args []string) *Server {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skip("needs valkey-server on PATH")
	}
	port, dir := FreePort(t), t.TempDir()
	server := &Server{t: t, port: port, dir: dir, args: append(args, "--bind", "127.0.0.1", "--port", port, "--dir", dir)}
	t.Cleanup(server.Stop)
	server.Restart()
	return server
}

// URL is the server's address, as the valkey setting takes it.
func (s *Server) URL() string {
	return "valkey://127.0.0.1:" + s.port
}

// Stop kills the process.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Process.Kill() // it may have ended by itself
		_ = s.process.Wait()         // reports the kill
		s.process = nil
	}
}

// Signal sends the process a signal: SIGSTOP makes it hang, and SIGCONT ends that.
func (s *Server) Signal(signal os.Signal) {
	s.t.Helper()
	if err := s.process.Process.Signal(signal); err != nil {
		s.t.Fatal(err)
	}
}

// Restart runs a stopped server again, on the same port and directory.
func (s *Server) Restart() {
	s.t.Helper()
	process := exec.CommandContext(context.Background(), program, s.args...)
	if err := process.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.process = process
	s.await("PONG", "PING")
}

// Command runs one command on this very node and returns its reply as text.
func (s *Server) Command(words ...string) (string, error) {
	client, err := valkey.NewClient(valkey.ClientOption{
		InitAddress: []string{"127.0.0.1:" + s.port}, ForceSingleClient: true, DisableCache: true,
	})
	if err != nil {
		return "", err
	}
	defer client.Close()
	return client.Do(context.Background(), client.B().Arbitrary(words...).Build()).ToString()
}

// Must is [Server.Command] for a command that has to succeed.
func (s *Server) Must(words ...string) string {
	s.t.Helper()
	reply, err := s.Command(words...)
	if err != nil {
		s.t.Fatalf("%v: %v", words, err)
	}
	return reply
}

// FailSaving makes the server refuse writes with MISCONF, as it does when its disk is full.
func (s *Server) FailSaving() {
	s.t.Helper()
	if err := os.Mkdir(filepath.Join(s.dir, "dump.rdb"), 0o700); err != nil {
		s.t.Fatal(err)
	}
	s.Must("CONFIG", "SET", "save", "3600 1")
	s.Must("BGSAVE")
	s.await("rdb_last_bgsave_status:err", "INFO", "persistence")
}

// await repeats a command until its reply holds want.
func (s *Server) await(want string, words ...string) {
	s.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		reply, err := s.Command(words...)
		if strings.Contains(reply, want) {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("%v never answered %q: last reply %q, error %v", words, want, reply, err)
		}
	}
}

// FreePort reserves a loopback port for a server that the test will start. It lies below the range
// that the system hands to outgoing connections, and holding its UDP twin keeps other tests, in any
// process, from choosing it too.
func FreePort(t testing.TB) string {
	t.Helper()
	const first, count, attempts = 11_000, 21_000, 100
	for range attempts {
		port := strconv.Itoa(first + rand.IntN(count))
		claim, err := net.ListenPacket("udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
	t.Fatal("found no free port")
	return ""
}
