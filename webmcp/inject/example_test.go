package inject_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"

	"github.com/colineapp/coline-gateway/webmcp/inject"
)

// The tag follows the charset, and takes the nonce of the page's policy.
func ExampleInjector_Serve() {
	injector := inject.Injector{Script: &url.URL{Scheme: "https", Host: "example.com", Path: "/tools.js"}}
	reply := httptest.NewRecorder()
	err := injector.Serve(reply, httptest.NewRequest(http.MethodGet, "/", nil), func(w http.ResponseWriter, _ *http.Request) error {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Content-Security-Policy", "script-src 'nonce-abc'")
		_, err := io.WriteString(w, "<head><meta charset=utf-8></head>")
		return err
	})
	fmt.Println(reply.Body, err)
	// Output: <head><meta charset=utf-8><script async src="/tools.js" nonce="abc"></script></head> <nil>
}
