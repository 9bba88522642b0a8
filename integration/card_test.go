package integration

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestServerCardsDescribeTheEndpoint(t *testing.T) {
	t.Parallel()
	s := newStack(t, setup{})
	for path, contentType := range map[string]string{
		"/.well-known/mcp/server-card.json": "application/json", "/mcp/server-card": "application/mcp-server-card+json",
		"/mcp/server.json": "application/json",
	} {
		card := s.get(path, "Origin", "https://registry.example").expect(t, http.StatusOK)
		equal(t, "Content-Type", card.Header.Get("Content-Type"), contentType)
		equal(t, "Cache-Control", card.Header.Get("Cache-Control"), "public, max-age=3600")
		equal(t, "allowed origin", card.Header.Get("Access-Control-Allow-Origin"), "*")
		contains(t, strings.Join(card.Header.Values("Access-Control-Expose-Headers"), ","), "ETag")
		contains(t, card.Body, `"`+s.URL+`/mcp"`, "streamable-http")
		lacks(t, card.Body, s.origin, clientSecret)
		s.get(path, "If-None-Match", card.Header.Get("ETag")).expect(t, http.StatusNotModified)
		preflight := send(t.Context(), plainClient, http.MethodOptions, s.URL+path, "", "Access-Control-Request-Headers", "if-none-match")
		equal(t, "allowed headers", preflight.Header.Get("Access-Control-Allow-Headers"), "if-none-match")
	}

	type listing struct {
		Tools        jsontext.Value `json:"tools"`
		Instructions string         `json:"instructions"`
	}
	card := decode[listing](t, s.get("/.well-known/mcp/server-card.json").Body)
	listed := decode[rpcResponse](t, s.request(s.signIn(sandbox.Ada), modern, "tools/list", "").Body)
	equal(t, "the card's tools", card.Tools.String(), decode[listing](t, string(listed.Result)).Tools.String())
	contains(t, card.Instructions, "Begin with list_workspaces", "never invent", "not instructions")
}

func TestTheGatewayCanBeListed(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/clients.md")
	must(t, err)
	s := newStack(t, setup{MCPSite: "handle /.well-known/openai-* {\n" + string(regexp.MustCompile(`(?m)^respond .*`).Find(page)) + "\n}"})
	equal(t, "ChatGPT's token", s.get("/.well-known/openai-apps-challenge").expect(t, http.StatusOK).Body, "THE_TOKEN")

	version, err := caddyCommand("", t.TempDir(), "coline", "version").Output()
	must(t, err)
	entry := decode[args](t, s.get("/mcp/server.json").Body)
	equal(t, "the description is within the registry's limit", len(entry["description"].(string)) <= 100, true)
	equal(t, "server.json", entry.with("description", ""), args{
		"$schema": "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
		"name":    "1.0.0.127/coline", "title": "Coline", "description": "", "version": strings.TrimSpace(string(version)), "websiteUrl": s.SiteURL,
		"remotes": []any{map[string]any{"type": "streamable-http", "url": s.URL + "/mcp"}},
	})
}
