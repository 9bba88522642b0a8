package oauth_test

import (
	"net/http"
	"testing"

	"github.com/colineapp/coline-gateway/config"
)

func TestEveryEndpointIsLimitedByAddress(t *testing.T) {
	d := deploy(t, func(c *config.Config) { c.Limits.Address = 20 })
	const metadata = "/.well-known/oauth-authorization-server"
	for range 20 {
		d.get(metadata).expect(http.StatusOK)
	}
	for _, answer := range []reply{
		d.get(metadata), d.get("/.well-known/oauth-protected-resource"), d.get("/.well-known/jwks.json"), d.get("/userinfo"),
		d.get("/authorize"), d.get("/oauth/callback"), d.get("/connections"),
		d.post("/register", ""), d.post("/token", ""), d.post("/revoke", ""), d.post("/oauth/consent", ""),
		d.post("/connections/sign-in", ""), d.post("/connections/sign-out", ""), d.post("/connections/disconnect", ""),
		d.post("/connections/access", ""), d.get("/approvals"), d.post("/approvals/decide", ""),
	} {
		equal(t, "Retry-After is sent", answer.expect(http.StatusTooManyRequests).header.Get("Retry-After") != "", true)
	}
	d.get(metadata, "X-Test-Address", "192.0.2.1").expect(http.StatusOK)
}

func TestRegistrationHasATighterShare(t *testing.T) {
	d := deploy(t, func(c *config.Config) { c.Limits.Address = 20 })
	d.app()
	client := d.app()
	d.tryRegister(publicClient("App", webRedirect)).refused(http.StatusTooManyRequests, "temporarily_unavailable")
	d.works(client.signIn().Access)
}

func TestUserInfoCannotUseUpAPersonsBudgetAtColine(t *testing.T) {
	d := deploy(t, func(c *config.Config) { c.Limits.Reads = 1 })
	held := d.app().signIn()
	d.call("/userinfo", held.Access).expect(http.StatusOK)
	d.call("/userinfo", held.Access).expect(http.StatusTooManyRequests)
}
