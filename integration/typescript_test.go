package integration

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

// typeScriptClient is the official TypeScript client in a process of its own, signed in as Ada by OAuth.
type typeScriptClient struct {
	tools  []string
	input  io.Writer
	output *bufio.Reader
}

func (s *stack) connectTypeScript(t *testing.T, endpoint string) *typeScriptClient {
	t.Helper()
	program := node(t, "session.js", s.URL+endpoint, redirectURI)
	input, err := program.StdinPipe()
	must(t, err)
	output, err := program.StdoutPipe()
	must(t, err)
	program.Stderr = t.Output()
	must(t, program.Start())
	t.Cleanup(func() { _ = program.Wait() }) // the test's context has ended it

	c := &typeScriptClient{input: input, output: bufio.NewReader(output)}
	_, err = fmt.Fprintln(input, newBrowser(t).approve(c.readLine(t), sandbox.Ada).Encode())
	must(t, err)
	c.tools = decode[[]string](t, c.readLine(t))
	return c
}

func (c *typeScriptClient) readLine(t *testing.T) string {
	t.Helper()
	line, err := c.output.ReadString('\n')
	must(t, err)
	return strings.TrimSpace(line)
}

// call runs a tool that should succeed, and returns its text, which must fit a client.
func (c *typeScriptClient) call(t *testing.T, name string, arguments args) string {
	t.Helper()
	line, err := json.Marshal(args{"name": name, "arguments": arguments})
	must(t, err)
	_, err = fmt.Fprintf(c.input, "%s\n", line)
	must(t, err)
	result := decode[struct {
		IsError bool   `json:"isError"`
		Text    string `json:"text"`
	}](t, c.readLine(t))
	if result.IsError {
		t.Fatalf("%s failed: %s", name, result.Text)
	}
	expectToFit(t, result.Text)
	return result.Text
}
