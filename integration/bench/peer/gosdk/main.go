// Command gosdk is the peer built on the official Go SDK.
package main

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/colineapp/coline-gateway/integration/bench/peer"
)

func main() {
	peer.Main(newHandler)
}

// newHandler puts list_tasks behind every definition, since the others are only ever listed.
func newHandler(definitions []peer.Definition, coline *peer.Coline) (http.Handler, error) {
	listTasks := func(ctx context.Context, request *mcp.CallToolRequest, in peer.Arguments) (*mcp.CallToolResult, peer.TaskList, error) {
		list, err := coline.ListTasks(ctx, request.Extra.Header, in)
		return nil, list, err
	}
	tools := mcp.NewServer(&mcp.Implementation{Name: "peer", Version: "1"}, nil)
	for _, d := range definitions {
		tool := &mcp.Tool{Name: d.Name, Title: d.Title, Description: d.Description, InputSchema: d.InputSchema, OutputSchema: d.OutputSchema}
		if err := json.Unmarshal(d.Annotations, &tool.Annotations); err != nil {
			return nil, err
		}
		mcp.AddTool(tools, tool, listTasks)
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}), nil
}
