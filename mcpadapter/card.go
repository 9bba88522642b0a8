package mcpadapter

import (
	"bytes"
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/secret"
)

// CardPath is where registries look for the card that lists tools.
const CardPath = "/.well-known/mcp/server-card.json"

const (
	cardDescription = "Work in Coline as the signed-in person: mail, tasks, calendar, docs and chat."
	transportType   = "streamable-http"
)

// toolCard follows SEP-1649. No draft has events; they are listed as events/list gives them.
type toolCard struct {
	Schema          string             `json:"$schema"`
	Version         string             `json:"version"`
	ProtocolVersion string             `json:"protocolVersion"`
	ServerInfo      implementation     `json:"serverInfo"`
	Description     string             `json:"description"`
	Instructions    string             `json:"instructions"`
	Transport       cardTransport      `json:"transport"`
	Capabilities    capabilities       `json:"capabilities"`
	Authentication  cardAuthentication `json:"authentication"`
	Tools           jsontext.Value     `json:"tools"`
	Events          []eventDescription `json:"events,omitzero"`
}

type cardTransport struct {
	Type     string `json:"type"`
	Endpoint string `json:"endpoint"`
}

type cardAuthentication struct {
	Required         bool     `json:"required"`
	Schemes          []string `json:"schemes"`
	ResourceMetadata string   `json:"resourceMetadata"`
	Scopes           []string `json:"scopes"`
}

// registryCard follows SEP-2127, which leaves out tools and OAuth on purpose.
type registryCard struct {
	Schema      string       `json:"$schema"`
	Name        string       `json:"name"`
	Version     string       `json:"version"`
	Title       string       `json:"title"`
	Description string       `json:"description"`
	WebsiteURL  string       `json:"websiteUrl"`
	Remotes     []cardRemote `json:"remotes"`
}

type cardRemote struct {
	Type     string   `json:"type"`
	URL      string   `json:"url"`
	Versions []string `json:"supportedProtocolVersions"`
}

// Cards returns the handlers of the endpoint's two server cards, by path. The drafts that define
// them conflict, so one document cannot serve both.
func (s *Server) Cards() (map[string]http.Handler, error) {
	cfg, path := &s.options.Config, string(s.options.Endpoint)
	public, err := url.Parse(cfg.PublicURL)
	if err != nil {
		return nil, err
	}
	withTools, toolsErr := serveCard("application/json", toolCard{
		Schema: "https://static.modelcontextprotocol.io/schemas/mcp-server-card/v1.json", Version: "1.0",
		ProtocolVersion: modernVersion, ServerInfo: serverInfo, Description: cardDescription, Instructions: s.options.Instructions,
		Transport: cardTransport{Type: transportType, Endpoint: cfg.PublicURL + path}, Capabilities: s.capabilities,
		Authentication: cardAuthentication{
			Required: true, Schemes: []string{"oauth2"}, Scopes: scope.Workspace.Names(),
			ResourceMetadata: cfg.PublicURL + "/.well-known/oauth-protected-resource" + path,
		},
		Tools: s.general.List, Events: s.describeEvents(),
	})
	forRegistries, registryErr := serveCard("application/mcp-server-card+json", registryCard{
		Schema: "https://static.modelcontextprotocol.io/schemas/v1/server-card.schema.json",
		Name:   reverseDNS(public.Hostname()) + "/" + serverInfo.Name, Version: serverInfo.Version,
		Title: serverInfo.Title, Description: cardDescription, WebsiteURL: cfg.SiteURL,
		Remotes: []cardRemote{{Type: transportType, URL: cfg.PublicURL + path, Versions: allVersions}},
	})
	return map[string]http.Handler{CardPath: withTools, path + "/server-card": forRegistries}, cmp.Or(toolsErr, registryErr)
}

func reverseDNS(hostname string) string {
	labels := strings.Split(strings.ReplaceAll(hostname, ":", "-"), ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}

func serveCard(contentType string, card any) (http.Handler, error) {
	body, err := json.Marshal(card)
	etag := `"` + secret.Digest(string(body)) + `"`
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Add("Access-Control-Expose-Headers", "ETag")
		header.Set("Content-Type", contentType)
		header.Set("Cache-Control", "public, max-age=3600")
		header.Set("ETag", etag)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}), err
}
