package integration

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	brokenDeadline = 30 * time.Second // the default

	brokenHead      = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
	brokenBodyStart = `{"data":{"tasks":[{"id":"t","title":"`
)

// onTheWire writes bytes in place of a reply, and then does something with the connection.
func onTheWire(start string, then func(*net.TCPConn)) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		connection, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		defer func() { _ = connection.Close() }()
		_, _ = io.WriteString(connection, start) // the gateway may have hung up
		then(connection.(*net.TCPConn))
	}
}

func thenReset(c *net.TCPConn) { _ = c.SetLinger(0) }
func thenHang(c *net.TCPConn)  { _, _ = io.Copy(io.Discard, c) }

// thenRepeat writes until the gateway hangs up.
func thenRepeat(text string, pause time.Duration) func(*net.TCPConn) {
	return func(c *net.TCPConn) {
		for chunk := []byte(text); ; time.Sleep(pause) {
			if _, err := c.Write(chunk); err != nil {
				return
			}
		}
	}
}

type brokenColine struct {
	name    string
	handler http.HandlerFunc
	// want is in the error of a read. That of a write says that its outcome is unknown.
	want string
}

// callThrough makes some reads at once against each fault, and then as many writes.
func callThrough(t *testing.T, s *stack, calls int, longest time.Duration, faults ...brokenColine) {
	token := s.signIn(sandbox.Ada)
	for _, fault := range faults {
		for _, c := range []struct {
			method, tool, want string
			arguments          args
		}{
			{http.MethodGet, "list_tasks", fault.want, onEngineering},
			{http.MethodPost, "create_task", "outcome is unknown", onEngineering.with("title", "Once")},
		} {
			s.tap.on(c.method, "/tasks", fault.handler)
			var mu sync.Mutex
			var slowest time.Duration
			seen := s.tap.during(func() {
				statuses := burst(calls, func(i int) reply {
					began := time.Now()
					got := s.rpc(token, toolCall(i, c.tool, c.arguments))
					mu.Lock()
					defer mu.Unlock()
					slowest = max(slowest, time.Since(began))
					if !t.Failed() {
						contains(t, fault.name+": "+got.Body, `"isError":true`, c.want)
						lacks(t, got.Body, strings.TrimPrefix(s.origin, "http://"))
					}
					return got
				})
				equal(t, fault.name, statuses, map[int]int{http.StatusOK: calls})
			})
			if writes := len(seen.withMethod(http.MethodPost)); writes > calls || slowest > longest {
				t.Errorf("%s: %d calls made %d writes, and the slowest took %s", fault.name, calls, writes, slowest)
			}
			t.Logf("%s, %s: the slowest took %s", fault.name, c.tool, slowest.Round(time.Millisecond))
		}
	}
	s.tap.off()
	contains(t, s.rpc(token, toolCall(1, "list_tasks", onEngineering)).Body, sandbox.LoginBugTask)
}

// peakMiB is what Go has taken from the system, which it never counts down.
func (r *replica) peakMiB() int {
	r.t.Helper()
	return figureAfter(r.t, "go_memstats_sys_bytes", r.metrics()) >> 20
}

func TestAHangingColineIsGivenUpAtTheDeadline(t *testing.T) {
	t.Parallel()
	// The margin is for a busy machine. None of these faults would ever end by itself.
	const deadline, margin = 2 * time.Second, 5 * time.Second
	callThrough(t, newStack(t, setup{Settings: fmt.Sprint("deadline ", deadline)}), 16, deadline+margin,
		brokenColine{"silence", onTheWire("", thenHang), "before the request's deadline"},
		brokenColine{"a dripping body", onTheWire(brokenHead+"\r\n"+brokenBodyStart, thenRepeat("a", 50*time.Millisecond)), "before the request's deadline"},
	)
}

func TestResetsAndGarbageFromColineGiveClearErrors(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 64<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it cannot fail
	callThrough(t, newStack(t, setup{}), 64, brokenDeadline,
		brokenColine{"a reset", onTheWire("", thenReset), "connection to Coline failed"},
		brokenColine{"a reset in the body", onTheWire(brokenHead+"Content-Length: 9999\r\n\r\n"+brokenBodyStart, thenReset), "cut off"},
		brokenColine{"noise for HTTP", onTheWire(string(noise), thenHang), "connection to Coline failed"},
		brokenColine{"noise for JSON", answering(http.StatusOK, "application/json", string(noise)), "not in the form"},
		brokenColine{"endless nesting", answering(http.StatusOK, "application/json", `{"data":{"novel":`+strings.Repeat("[", 1<<20)), "not in the form"},
	)
}

func TestEndlessRepliesFromColineTakeBoundedMemory(t *testing.T) {
	t.Parallel()
	// Eight replies at a time are read up to 16 MiB, into buffers that double, and the collector lets the
	// heap double too. Without that bound, these calls take several times the allowance.
	const atOnce, allowanceMiB = 64, 1536
	letters := strings.Repeat("a", 64<<10)
	s := newStack(t, setup{})
	idle := s.peakMiB()
	callThrough(t, s, atOnce, brokenDeadline,
		brokenColine{"a length of a terabyte", onTheWire(brokenHead+"Content-Length: 1099511627776\r\n\r\n", thenRepeat(letters, 0)), "larger than 16 MiB"},
		brokenColine{"an endless header", onTheWire(brokenHead+"X-Endless: ", thenRepeat(letters, 0)), "connection to Coline failed"},
		brokenColine{"an endless body", onTheWire(brokenHead+"\r\n"+brokenBodyStart, thenRepeat(letters, 0)), "larger than 16 MiB"},
	)
	peak := s.peakMiB()
	t.Logf("idle %d MiB, peak %d MiB", idle, peak)
	if peak > idle+allowanceMiB {
		t.Errorf("%d calls at once took memory from %d to %d MiB", atOnce, idle, peak)
	}
}
