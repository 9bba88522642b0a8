package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/secret"
)

// MetadataPath is where Coline describes its OAuth server.
const MetadataPath = "/.well-known/oauth-authorization-server"

var (
	// ErrClientRefused means that Coline does not accept the client id and secret.
	ErrClientRefused = errors.New("Coline refuses the client id or secret")
	// ErrRedirectRefused means that Coline will not send a sign-in back to the gateway.
	ErrRedirectRefused = errors.New("Coline does not know this client with this redirect URL")
)

// Metadata is what the gateway relies on in Coline's OAuth metadata. A list is nil if it is left out.
type Metadata struct {
	Issuer           string   `json:"issuer"`
	AuthorizeURL     string   `json:"authorization_endpoint"`
	TokenURL         string   `json:"token_endpoint"`
	RevokeURL        string   `json:"revocation_endpoint"`
	UserInfoURL      string   `json:"userinfo_endpoint"`
	RegisterURL      string   `json:"registration_endpoint"`
	Scopes           []string `json:"scopes_supported"`
	GrantTypes       []string `json:"grant_types_supported"`
	ChallengeMethods []string `json:"code_challenge_methods_supported"`
	AuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
}

// Metadata reads Coline's OAuth metadata from upstream.
func (c *Client) Metadata(ctx context.Context) (metadata Metadata, err error) {
	text, err := c.Document(ctx, MetadataPath)
	if err == nil && json.Unmarshal(text, &metadata, replyOptions) != nil {
		err = errors.New("the reply is not OAuth metadata")
	}
	return metadata, err
}

// SignInEndpoint is one of Coline's OAuth endpoints, as it is announced and as it is configured.
type SignInEndpoint struct {
	Route            *Route
	Announced, Using string
}

// SignInEndpoints pairs the metadata with the routes.
func (c *Client) SignInEndpoints(m Metadata) []SignInEndpoint {
	pair := func(route *Route, announced string) SignInEndpoint {
		return SignInEndpoint{route, announced, c.site.String() + c.endpoints[route].path.fill(nil)}
	}
	return []SignInEndpoint{pair(routeAuthorize.Route, m.AuthorizeURL), pair(routeToken.Route, m.TokenURL), pair(routeRevoke.Route, m.RevokeURL), pair(routeUserInfo.Route, m.UserInfoURL)}
}

// Scopes are those that the gateway asks Coline for.
func (c *Client) Scopes() []string {
	return slices.Clone(c.signIn.Scopes)
}

// CheckClient revokes a token that was never issued, which tests the client's secret and changes nothing.
func (c *Client) CheckClient(ctx context.Context) error {
	err := c.Revoke(ctx, "col_at_"+secret.New())
	if failure, ok := errors.AsType[*Error](err); ok && failure.Code == "INVALID_CLIENT" {
		return ErrClientRefused
	}
	return err
}

// CheckRedirect starts a sign-in that may show no page. Coline refuses it by redirecting if it knows
// the redirect URL, and with a page of its own if not. The redirect is not followed.
func (c *Client) CheckRedirect(ctx context.Context) error {
	address := c.SignInURL(SignInRequest{State: secret.New(), Verifier: secret.New(), IdentityOnly: true}) + "&prompt=none"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := c.PublicTransport().RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch back, _, _ := strings.Cut(response.Header.Get("Location"), "?"); {
	case back == c.signIn.RedirectURL:
		return nil
	case response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusUnauthorized:
		return ErrRedirectRefused
	}
	return fmt.Errorf("HTTP %d", response.StatusCode)
}
