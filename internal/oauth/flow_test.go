package oauth_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/integration/valkeytest"
)

// wholeFlow runs every script that sign-in has, and returns each secret that the client saw.
func wholeFlow(t *testing.T, d *deployment, whileConnected func(secrets []string)) []string {
	client := d.register(`{"client_name":"Notebook","redirect_uris":["` + loopbackRedirect + `"]}`)
	b := d.browser()
	answer := b.approve(b.open(client.authorizeURL("scope", "openid email")), "Ada")
	equal(t, "iss", answer.Get("iss"), d.url)
	equal(t, "state", answer.Get("state"), "the state")
	secrets := []string{client.Secret, verifier, answer.Get("code")}
	whileConnected(secrets)

	redeemed := client.redeem(answer.Get("code"))
	first := redeemed.tokens()
	equal(t, "Cache-Control", redeemed.header.Get("Cache-Control"), "no-store")
	equal(t, "token_type", first.Type, "Bearer")
	equal(t, "expires_in", first.ExpiresIn, 3600)
	d.works(first.Access)

	d.advance(time.Hour)
	d.stopped(first.Access)
	second := client.refresh(first.Refresh).tokens()
	equal(t, "the refresh token was rotated", second.Refresh != first.Refresh, true)
	d.works(second.Access)
	equal(t, "refreshes at Coline", d.coline.Refreshes(), 1)
	secrets = append(secrets, first.Access, first.Refresh, first.ID, second.Access, second.Refresh)
	whileConnected(secrets)

	b.press(b.connections("Ada"), "Disconnect").expect(http.StatusSeeOther)
	d.stopped(second.Access)
	client.refresh(second.Refresh).refused(http.StatusBadRequest, "invalid_grant")
	equal(t, "pairs at Coline", d.coline.ActiveGrants(sandbox.Ada), 0)
	return secrets
}

func TestTwoReplicasServeOneSignInInTurn(t *testing.T) {
	wholeFlow(t, deploy(t), func([]string) {})
}

func TestSignInOnValkeyCluster(t *testing.T) {
	wholeFlow(t, deploy(t, onValkey(valkeytest.Cluster(t))), func([]string) {})
}
