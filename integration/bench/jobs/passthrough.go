package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/colineapp/coline-gateway/upstream"
)

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// restRequest is the arguments of every tool of the baseline. Path fills the route's parameters in order.
type restRequest struct {
	Path  []string          `json:"path"`
	Query map[string]string `json:"query"`
	Body  json.RawMessage   `json:"body"`
}

// newPassThrough is the baseline: a tool for each REST route, which gives Coline's JSON as it comes. It passes
// the caller's token on, and has no sign-in, limits or validation to pay for.
func newPassThrough(colineURL string) http.Handler {
	tools := server.NewMCPServer("pass-through", "1", server.WithToolCapabilities(false))
	for _, route := range upstream.Routes() {
		tool := mcp.NewTool(route.Name, mcp.WithDescription(route.Method+" "+route.Path),
			mcp.WithArray("path", mcp.WithStringItems()), mcp.WithObject("query"), mcp.WithObject("body"))
		tools.AddTool(tool, mcp.NewTypedToolHandler(func(ctx context.Context, call mcp.CallToolRequest, in restRequest) (*mcp.CallToolResult, error) {
			request, err := http.NewRequestWithContext(ctx, route.Method, colineURL+"/api/v1"+in.target(route.Path), bytes.NewReader(in.Body))
			if err != nil {
				return nil, err
			}
			request.Header = http.Header{"Authorization": call.Header["Authorization"], "Content-Type": {"application/json"}}
			reply, err := send(request)
			if err != nil {
				return mcp.NewToolResultErrorFromErr("Coline refused", err), nil
			}
			return mcp.NewToolResultText(string(reply)), nil
		}))
	}
	return server.NewStreamableHTTPServer(tools, server.WithStateLess(true), server.WithDisableStreaming(true))
}

func (in restRequest) target(path string) string {
	for _, id := range in.Path {
		path = strings.Replace(path, pathParameter.FindString(path), url.PathEscape(id), 1)
	}
	query := url.Values{}
	for name, value := range in.Query {
		query.Set(name, value)
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
