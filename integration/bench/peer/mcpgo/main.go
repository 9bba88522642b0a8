// Command mcpgo is the peer built on mark3labs/mcp-go.
package main

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/colineapp/coline-gateway/integration/bench/peer"
)

func main() {
	peer.Main(newHandler)
}

// newHandler puts list_tasks behind every definition, since the others are only ever listed.
func newHandler(definitions []peer.Definition, coline *peer.Coline) (http.Handler, error) {
	listTasks := mcp.NewStructuredToolHandler(func(ctx context.Context, request mcp.CallToolRequest, in peer.Arguments) (peer.TaskList, error) {
		return coline.ListTasks(ctx, request.Header, in)
	})
	tools := server.NewMCPServer("peer", "1", server.WithToolCapabilities(false))
	for _, d := range definitions {
		tool := mcp.Tool{Name: d.Name, Title: d.Title, Description: d.Description, RawInputSchema: d.InputSchema, RawOutputSchema: d.OutputSchema}
		if err := json.Unmarshal(d.Annotations, &tool.Annotations); err != nil {
			return nil, err
		}
		tools.AddTool(tool, listTasks)
	}
	return server.NewStreamableHTTPServer(tools, server.WithStateLess(true), server.WithDisableStreaming(true)), nil
}
