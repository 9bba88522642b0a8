package mcpadapter_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter"
)

// A server is a plain handler. A client that comes without a token is told where to sign in.
func ExampleServer() {
	rules, err := policy.New(config.Policy{}, nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	server, err := mcpadapter.NewServer(mcpadapter.Options{
		Endpoint: grant.MCP,
		Policy:   rules,
		Runner:   &toolkit.Runner{},
		Challenge: func(endpoint grant.Endpoint, _ error) string {
			return `Bearer resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource` + string(endpoint) + `"`
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	reply := httptest.NewRecorder()
	server.ServeHTTP(reply, httptest.NewRequest(http.MethodPost, "/mcp", nil))
	fmt.Println(reply.Code, reply.Header().Get("WWW-Authenticate"))
	// Output: 401 Bearer resource_metadata="https://mcp.example.com/.well-known/oauth-protected-resource/mcp"
}
