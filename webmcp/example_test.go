package webmcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/webmcp"
)

// The script asks which tools to register. A visitor who is signed out gets the public ones.
func ExampleEndpoint_Routes() {
	type hours struct {
		Open string `json:"open"`
	}
	getHours := toolkit.Define(toolkit.Spec{Name: "get_hours", Description: "When support is open.", Hints: toolkit.Reads},
		func(context.Context, *toolkit.Call, struct{}) (hours, error) { return hours{"9 to 5"}, nil })
	endpoint, err := webmcp.New(webmcp.Options{
		Config: config.Config{SiteURL: "https://example.com"}, Runner: &toolkit.Runner{}, PublicTools: []*toolkit.Tool{getHours},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer endpoint.Close()
	site := http.NewServeMux()
	for path, handler := range endpoint.Routes() {
		site.Handle(path, handler)
	}

	request := httptest.NewRequest(http.MethodPost, "/_webmcp/tools", strings.NewReader("{}"))
	request.Header.Set("Origin", "https://example.com")
	reply := httptest.NewRecorder()
	site.ServeHTTP(reply, request)
	var list struct {
		Tools []struct {
			Name string `json:"name"`
		} `json:"tools"`
	}
	fmt.Println(json.Unmarshal(reply.Body.Bytes(), &list), list.Tools)
	// Output: <nil> [{get_hours}]
}
