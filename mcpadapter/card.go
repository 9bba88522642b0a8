package mcpadapter

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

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

// registryCard follows SEP-2127, which leaves out tools and OAuth on purpose. Without its protocol
// versions it is a server.json.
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
	Versions []string `json:"supportedProtocolVersions,omitzero"`
}

// Cards returns the handlers of the documents that describe the endpoint, by path: two server cards, whose
// drafts conflict, and the MCP registry's server.json.
func (s *Server) Cards() (map[string]http.Handler, error) {
	cfg, path := &s.options.Config, string(s.options.Endpoint)
	public, err := url.Parse(cfg.PublicURL)
	if err != nil {
		return nil, err
	}
	forRegistries := func(schema string, versions []string) func() (any, error) {
		return func() (any, error) {
			return registryCard{
				Schema: "https://static.modelcontextprotocol.io/schemas/" + schema,
				Name:   reverseDNS(public.Hostname()) + "/" + serverInfo.Name, Version: serverInfo.Version,
				Title: serverInfo.Title, Description: cardDescription, WebsiteURL: cfg.SiteURL,
				Remotes: []cardRemote{{Type: transportType, URL: cfg.PublicURL + path, Versions: versions}},
			}, nil
		}
	}
	return map[string]http.Handler{
		CardPath:              s.serveCard("application/json", s.toolCard),
		path + "/server-card": s.serveCard("application/mcp-server-card+json", forRegistries("v1/server-card.schema.json", allVersions)),
		path + "/server.json": s.serveCard("application/json", forRegistries("2025-12-11/server.schema.json", nil)),
	}, nil
}

// toolCard is made anew for each request, since it follows what Coline serves.
func (s *Server) toolCard() (any, error) {
	offer, err := s.menu.Under(s.options.Policy.General())
	if err != nil {
		return nil, err
	}
	origin, path := s.options.Config.PublicURL, string(s.options.Endpoint)
	return toolCard{
		Schema: "https://static.modelcontextprotocol.io/schemas/mcp-server-card/v1.json", Version: "1.0",
		ProtocolVersion: modernVersion, ServerInfo: serverInfo, Description: cardDescription, Instructions: s.options.Instructions,
		Transport: cardTransport{Type: transportType, Endpoint: origin + path}, Capabilities: s.capabilities,
		Authentication: cardAuthentication{
			Required: true, Schemes: []string{"oauth2"}, Scopes: scope.Workspace.Names(),
			ResourceMetadata: origin + "/.well-known/oauth-protected-resource" + path,
		},
		Tools: offer.List, Events: s.describeEvents(s.options.Policy.General()),
	}, nil
}

func reverseDNS(hostname string) string {
	labels := strings.Split(strings.ReplaceAll(hostname, ":", "-"), ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}

func (s *Server) serveCard(contentType string, describe func() (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		card, err := describe()
		var body []byte
		if err == nil {
			body, err = json.Marshal(card)
		}
		if err != nil {
			s.options.Log.Error("a server card could not be made", zap.Error(err))
			http.Error(w, "The card could not be made.", http.StatusInternalServerError)
			return
		}
		header := w.Header()
		header.Add("Access-Control-Expose-Headers", "ETag")
		header.Set("Content-Type", contentType)
		header.Set("Cache-Control", "public, max-age=3600")
		header.Set("ETag", `"`+secret.Digest(string(body))+`"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(body))
	}
}
