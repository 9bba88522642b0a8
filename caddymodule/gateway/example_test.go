package gateway_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/caddymodule/gateway"
	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/store"
)

// A gateway needs no network until it is started, or a request has a token.
func ExampleGateway_ServeMCP() {
	cfg, err := config.Config{
		PublicURL: "https://mcp.example.com", SiteURL: "https://coline.example.com", ClientID: "gateway", ClientSecret: "a sample secret",
		SecretKey: "Vb7x0uQm1c9ZrT3kP5sWfYh2LgN8dEaJ4oXiC6vU", Valkey: "valkey://127.0.0.1:9",
	}.Resolve(os.ExpandEnv)
	if err != nil {
		log.Fatal(err)
	}
	valkey, err := store.New(store.Settings{URL: cfg.Valkey, KeyPrefix: cfg.KeyPrefix})
	if err != nil {
		log.Fatal(err)
	}
	g, err := gateway.New(gateway.Options{
		Config: cfg, Store: valkey, Log: zap.NewNop(), Now: time.Now,
		ClientAddress: func(*http.Request) netip.Addr { return netip.IPv6Loopback() },
	})
	if err != nil {
		log.Fatal(err)
	}
	defer valkey.Close()
	defer g.Close()

	for _, path := range []string{"/healthz", "/elsewhere"} {
		fmt.Println(path, g.ServeMCP(httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, cfg.PublicURL+path, nil)))
	}
	// Output:
	// /healthz true
	// /elsewhere false
}
