package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/config"
)

// Registration is an OAuth client that Coline has made on request.
type Registration struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
}

// Register asks Coline for a new OAuth client, whose redirect URL is this client's. Coline allows an address
// 30 of them an hour.
func (c *Client) Register(ctx context.Context, metadata Metadata, name string) (made Registration, err error) {
	if metadata.RegisterURL == "" {
		return made, errors.New("Coline does not let clients register")
	}
	target, err := url.Parse(metadata.RegisterURL)
	if err != nil || config.Origin(target) != config.Origin(c.site) {
		return made, fmt.Errorf("Coline takes registrations at %.200q, which is not on its site", metadata.RegisterURL)
	}
	body, err := json.Marshal(struct {
		Name       string   `json:"client_name"`
		Redirects  []string `json:"redirect_uris"`
		AuthMethod string   `json:"token_endpoint_auth_method"`
	}{name, []string{c.signIn.RedirectURL}, "client_secret_post"})
	if err != nil {
		return made, err
	}
	route := &Route{Name: "register", Mutates: true, imported: &endpoint{method: http.MethodPost}}
	err = c.sendAnonymously(ctx, route, target, "application/json", body, func(reply []byte) bool {
		return json.Unmarshal(reply, &made, replyOptions) == nil && made.ClientID != "" && made.ClientSecret != ""
	})
	return made, err
}
