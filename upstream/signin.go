package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/config"
)

// CallbackPath follows public_url in the redirect URL that is registered at Coline.
const CallbackPath = "/oauth/callback"

// TokenPattern is a regular expression for Coline's tokens and keys.
const TokenPattern = `col_(?:at|rt|ws|agent)_\w{8,}`

const documentedTokenLife = time.Hour

var (
	identityScopes = []string{"openid", "profile", "email"}
	// publishedScopes are those that Coline's published routes use.
	publishedScopes = []string{
		"workspace.read", "taskboards.read", "taskboards.write", "calendar.read", "calendar.write",
		"files.read", "files.write", "messages.write",
	}
)

// Tokens is a person's token pair at Coline. The refresh token works once.
type Tokens struct {
	Access, Refresh string
	Expiry          time.Time
	// ID is the ID token, if Coline gave one.
	ID string
}

// SignInRequest is one visit to Coline's sign-in page.
type SignInRequest struct {
	State, Verifier, LoginHint string
	// IdentityOnly asks for no more than who the person is.
	IdentityOnly bool
	// MaxAge asks that the person signed in no more seconds ago than this; 0 asks them to sign in anew.
	MaxAge *int64
}

func signInConfig(cfg config.Config, endpoints map[*Route]endpoint) oauth2.Config {
	scopes := slices.Concat(identityScopes, publishedScopes, cfg.ExtraScopes)
	slices.Sort(scopes)
	return oauth2.Config{
		ClientID:     cfg.ClientID,
		ClientSecret: cfg.ClientSecret,
		RedirectURL:  cfg.PublicURL + CallbackPath,
		Scopes:       slices.Compact(scopes),
		Endpoint:     oauth2.Endpoint{AuthURL: cfg.SiteURL + endpoints[routeAuthorize.Route].path.fill(nil)},
	}
}

// SignInURL is where to send the person's browser.
func (c *Client) SignInURL(r SignInRequest) string {
	signIn := c.signIn
	if r.IdentityOnly {
		signIn.Scopes = identityScopes
	}
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(r.Verifier)}
	if r.LoginHint != "" {
		options = append(options, oauth2.SetAuthURLParam("login_hint", r.LoginHint))
	}
	if r.MaxAge != nil {
		options = append(options, oauth2.SetAuthURLParam("max_age", strconv.FormatInt(*r.MaxAge, 10)))
		if *r.MaxAge == 0 {
			options = append(options, oauth2.SetAuthURLParam("prompt", "login"))
		}
	}
	return signIn.AuthCodeURL(r.State, options...)
}

// Exchange redeems the code that Coline's sign-in gave.
func (c *Client) Exchange(ctx context.Context, code, verifier string) (Tokens, error) {
	return c.requestTokens(ctx, url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier},
		"redirect_uri": {c.signIn.RedirectURL},
	})
}

// Refresh spends a refresh token. Only Coline's invalid_grant gives [ErrSignedOut].
func (c *Client) Refresh(ctx context.Context, refreshToken string) (Tokens, error) {
	tokens, err := c.requestTokens(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}})
	if failure, ok := errors.AsType[*Error](err); ok && failure.Code == "INVALID_GRANT" && failure.Status < http.StatusInternalServerError {
		return Tokens{}, fmt.Errorf("%w: %w", ErrSignedOut, err)
	}
	if err != nil {
		return Tokens{}, err
	}
	tokens.Refresh = cmp.Or(tokens.Refresh, refreshToken)
	return tokens, nil
}

// Revoke ends the pair that a token belongs to.
func (c *Client) Revoke(ctx context.Context, token string) error {
	return c.postForm(ctx, routeRevoke.Route, url.Values{"token": {token}}, acceptAny)
}

type tokenReply struct {
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token"`
	IDToken      string `json:"id_token"`
	ExpiresIn    int    `json:"expires_in"`
}

// requestTokens does not use x/oauth2's exchange, which cannot read Coline's REST-shaped errors and
// quotes reply bodies in its own.
func (c *Client) requestTokens(ctx context.Context, form url.Values) (Tokens, error) {
	var reply tokenReply
	if err := c.postForm(ctx, routeToken.Route, form, decodeInto(&reply, &reply)); err != nil {
		return Tokens{}, err
	}
	life := cmp.Or(time.Duration(reply.ExpiresIn)*time.Second, documentedTokenLife)
	return Tokens{Access: reply.AccessToken, Refresh: reply.RefreshToken, Expiry: time.Now().Add(life), ID: reply.IDToken}, nil
}

// postForm puts the client's secret in the form: servers disagree on whether HTTP Basic escapes it.
func (c *Client) postForm(ctx context.Context, route *Route, form url.Values, understand func([]byte) bool) error {
	target, err := c.target(request{route: route})
	if err != nil {
		return err
	}
	form.Set("client_id", c.signIn.ClientID)
	form.Set("client_secret", c.signIn.ClientSecret)
	return c.sendAnonymously(ctx, route, target, "application/x-www-form-urlencoded", []byte(form.Encode()), understand)
}
