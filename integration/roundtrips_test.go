package integration

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// commandCounter counts the commands in what a client sends to Valkey, but for its keep-alive pings
// and the set-up of connections.
type commandCounter struct {
	atomic.Int64
}

func (c *commandCounter) relay(t *testing.T, valkeyURL string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", strings.TrimPrefix(valkeyURL, "valkey://"))
			if err != nil {
				return
			}
			go func() { _, _ = io.Copy(client, server); _ = client.Close() }()
			go func() { c.count(bufio.NewReader(client), server); _ = server.Close() }()
		}
	}()
	return "valkey://" + listener.Addr().String()
}

func (c *commandCounter) count(from *bufio.Reader, to io.Writer) {
	for {
		var words int
		if _, err := fmt.Fscanf(from, "*%d\n", &words); err != nil {
			return
		}
		command := fmt.Appendf(nil, "*%d\r\n", words)
		for i := range words {
			var size int
			_, _ = fmt.Fscanf(from, "$%d\n", &size) // a fault ends the next command
			word := make([]byte, size+2)
			_, _ = io.ReadFull(from, word)
			command = fmt.Appendf(command, "$%d\r\n%s", size, word)
			if i == 0 && !slices.Contains([]string{"PING", "HELLO", "CLIENT", "SUBSCRIBE"}, string(word[:size])) {
				c.Add(1)
			}
		}
		_, _ = to.Write(command)
	}
}

func TestAWarmCallMakesOneValkeyRoundTrip(t *testing.T) {
	t.Parallel()
	var commands commandCounter
	s := newStack(t, setup{Valkey: commands.relay(t, valkeytest.Node(t))})
	token := s.signIn(sandbox.Ada)
	call := func() {
		contains(t, s.rpc(token, toolCall(1, "list_tasks", onEngineering)).expect(t, http.StatusOK).Body, sandbox.LoginBugTask)
	}
	call()

	// Background work uses Valkey too, so the count is that of the quietest call.
	least := int64(1000)
	for range 20 {
		before := commands.Load()
		call()
		least = min(least, commands.Load()-before)
	}
	equal(t, "commands", least, 1)
}
