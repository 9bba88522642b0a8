package oauth_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/internal/grant"
)

func TestAppSchemesRegisterWhateverTheApplicationType(t *testing.T) {
	d := deploy(t)
	const cursor = "cursor://anysphere.cursor-mcp/oauth/callback"
	client := d.register(`{"application_type":"web","token_endpoint_auth_method":"none",
		"redirect_uris":["` + cursor + `","https://www.cursor.com/callback","com.example.app:/done"]}`)
	b := d.browser()
	back := b.follow(b.throughColine(b.open(client.authorizeURL()), "Ada"))
	equal(t, "sent to the app", strings.HasPrefix(back.header.Get("Location"), cursor+"?code="), true)
	d.works(client.redeem(back.location().Query().Get("code")).tokens().Access)
	b.open(client.authorizeURL("redirect_uri", cursor+"/more")).page(http.StatusBadRequest)
}

func TestRegistrationKeepsOnlySupportedGrantTypes(t *testing.T) {
	registered := deploy(t).tryRegister(`{"redirect_uris":["` + loopbackRedirect + `"],"scope":"whatever","jwks":null,"logo_uri":null,
		"grant_types":["urn:ietf:params:oauth:grant-type:device_code","refresh_token","authorization_code"]}`)
	contains(t, registered.expect(http.StatusCreated).body, `"grant_types":["authorization_code","refresh_token"]`,
		`"token_endpoint_auth_method":"client_secret_basic"`, `"client_secret":"`, `"client_secret_expires_at":0`)
}

func TestRegistrationRefusesDangerousRedirects(t *testing.T) {
	d := deploy(t)
	for _, uri := range []string{
		"javascript:alert(1)", "JavaScript://a/%0aalert(1)", " javascript://a", `java\tscript://a`, "data:text/html,x", "file:///tmp/x",
		"vbscript://a", "blob:https://a.example/x", "http://a.example/cb", "http://localhost.a.example/cb", "http://localhost@a.example/",
		"https://a.example/cb#x", "https://a.example/cb#", `https://a.example\\.b.example/`, "https://аpple.example/", "https://%D0%B0.example/",
		"https://ass%C4%B0stant.example/", "https:///cb", "https:a.example", "/cb", "//a.example", "", "https://a.example/" + strings.Repeat("x", 1024),
	} {
		d.tryRegister(publicClient("App", uri)).refused(http.StatusBadRequest, "invalid_redirect_uri")
	}
	d.tryRegister(`{}`).refused(http.StatusBadRequest, "invalid_redirect_uri")
}

func TestRegistrationRefusesBadMetadata(t *testing.T) {
	d := deploy(t)
	const redirect = `"redirect_uris":["` + webRedirect + `"]`
	long := `"https://a.example/` + strings.Repeat("x", 1000) + `"`
	for _, body := range []string{
		``, `[]`, `{`, `{"redirect_uris":"one"}`, `{` + redirect + `,` + redirect + `}`,
		`{` + redirect + `,"token_endpoint_auth_method":"tls_client_auth"}`,
		`{` + redirect + `,"grant_types":["client_credentials"]}`,
		`{` + redirect + `,"token_endpoint_auth_method":"private_key_jwt"}`,
		`{` + redirect + `,"token_endpoint_auth_method":"private_key_jwt","jwks_uri":"http://a.example/keys"}`,
		`{` + redirect + `,"token_endpoint_auth_method":"private_key_jwt","jwks":{"keys":[{"kty":"oct","k":"c2VjcmV0"}]}}`,
		`{"redirect_uris":[` + strings.Repeat(long+",", 9) + long + `]}`,
	} {
		d.tryRegister(body).refused(http.StatusBadRequest, "invalid_client_metadata")
	}
	d.tryRegister(publicClient(strings.Repeat("x", 33<<10), webRedirect)).refused(http.StatusRequestEntityTooLarge, "invalid_request")
	// A name that differs only by case is another name.
	d.tryRegister(`{"Redirect_URIs":["`+webRedirect+`"]}`).refused(http.StatusBadRequest, "invalid_redirect_uri")
}

func TestOnlyUnusedRegistrationsExpire(t *testing.T) {
	d := deploy(t)
	unused, used := d.app(), d.app()
	held := used.signIn()
	d.advance(7*day + time.Second)

	unused.refresh("anything").refused(http.StatusUnauthorized, "invalid_client")
	contains(t, d.browser().open(unused.authorizeURL()).page(http.StatusBadRequest), "add it again")
	d.works(used.refresh(held.Refresh).tokens().Access)

	d.app() // clears what has expired
	stored := d.dump()
	lacks(t, stored.text(), unused.ID)
	equal(t, "the registration outlives its grants", stored.only(used.ID).lifetime > 2*grant.IdleLifetime, true)
}
