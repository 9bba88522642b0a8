package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAFailedToolFailsTheTour(t *testing.T) {
	gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"result":{"isError":true,"content":[{"type":"text","text":"No such board."}]}}`)
	}))
	defer gateway.Close()
	if err := callGateway(gateway.Client(), gateway.URL, "tools/call", "{}"); err == nil || !strings.Contains(err.Error(), "No such board.") {
		t.Errorf("got %v", err)
	}
}
