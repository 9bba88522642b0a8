package mcpclient

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

const (
	maxDocumentBytes = 16 << 10
	maxKeySetBytes   = 64 << 10
)

func isDocumentURL(id string) bool {
	u, ok := parseURI(id)
	if !ok || !strings.HasPrefix(id, "https://") || hostname(u) == "" || strings.Trim(u.Path, "/") == "" {
		return false
	}
	return !slices.ContainsFunc(strings.Split(u.Path, "/"), func(segment string) bool { return segment == "." || segment == ".." })
}

// Publisher returns the host that serves a client's metadata document, or "" for a client that
// registered itself.
func Publisher(clientID string) string {
	if u, ok := parseURI(clientID); ok {
		return hostname(u)
	}
	return ""
}

// parseDocument reads the client ID metadata document that was served at url.
func parseDocument(url string, body []byte) (Client, error) {
	var document struct {
		Metadata
		ID          string   `json:"client_id"`
		Secret      string   `json:"client_secret"`
		AuthMethods []string `json:"token_endpoint_auth_methods_supported"`
	}
	if json.Unmarshal(body, &document) != nil {
		return Client{}, errors.New("it is not a JSON object of client metadata")
	}
	if document.ID != url {
		return Client{}, errors.New("its client_id is not its own URL")
	}
	if document.Secret != "" || strings.HasPrefix(document.AuthMethod, "client_secret") {
		return Client{}, errors.New("a public document cannot use a client secret")
	}

	client := Client{Metadata: document.Metadata, ID: url, alsoPublic: slices.Contains(document.AuthMethods, MethodNone)}
	if client.AuthMethod == "" && slices.Contains(document.AuthMethods, MethodPrivateKeyJWT) {
		client.AuthMethod = MethodPrivateKeyJWT
	}
	client.AuthMethod = cmp.Or(client.AuthMethod, MethodNone)
	// One document serves every server that the client meets, so it may list URIs that others accept.
	client.RedirectURIs = slices.DeleteFunc(client.RedirectURIs, func(uri string) bool { return redirectFault(uri) != "" })
	if refused := client.normalize(); refused != nil {
		return Client{}, errors.New(strings.TrimSuffix(refused.Description, "."))
	}
	return client, nil
}
