package oauth_test

import (
	"encoding/base64"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const pastGrace = 3*time.Minute + time.Second

func concurrently(count int, request func() reply) []reply {
	replies := make([]reply, count)
	var requests sync.WaitGroup
	for i := range replies {
		requests.Go(func() { replies[i] = request() })
	}
	requests.Wait()
	return replies
}

// altered changes one character of a token, counted from its end.
func altered(token string, fromEnd int) string {
	changed := []byte(token)
	if i := len(changed) - fromEnd; changed[i] == 'A' {
		changed[i] = 'g'
	} else {
		changed[i] = 'A'
	}
	return string(changed)
}

func TestARefusedRedemptionConsumesNothing(t *testing.T) {
	d := deploy(t)
	client, other := d.app(), d.app()
	code := client.code()
	for _, c := range [][3]string{
		{"grant_type", "", "invalid_request"},
		{"grant_type", "password", "unsupported_grant_type"},
		{"code", "", "invalid_request"},
		{"code", "nonsense", "invalid_grant"},
		{"code", altered(code, 5), "invalid_grant"},
		{"code_verifier", "", "invalid_request"},
		{"code_verifier", "short", "invalid_grant"},
		{"code_verifier", verifier + "x", "invalid_grant"},
		{"client_id", other.ID, "invalid_grant"},
		{"redirect_uri", webRedirect, "invalid_grant"},
		{"resource", "https://elsewhere.example/mcp", "invalid_target"},
		{"resource", d.url + "/agent", "invalid_target"},
	} {
		client.redeem(code, c[0], c[1]).refused(http.StatusBadRequest, c[2])
	}
	d.post("/token", "grant_type=refresh_token&grant_type=authorization_code").refused(http.StatusBadRequest, "invalid_request")
	d.post("/token", strings.Repeat("x", 33<<10)).refused(http.StatusRequestEntityTooLarge, "invalid_request")
	d.stopped(code)
	d.works(client.redeem(code).tokens().Access)
}

func TestACodeExpires(t *testing.T) {
	d := deploy(t)
	client := d.app()
	code := client.code()
	d.advance(5*time.Minute + time.Second)
	client.redeem(code).refused(http.StatusBadRequest, "invalid_grant")
}

func TestReuseOfACodeEndsTheGrant(t *testing.T) {
	d := deploy(t)
	client := d.app()
	code := client.code()
	held := client.redeem(code).tokens()
	client.redeem(code, "code_verifier", verifier+"x").refused(http.StatusBadRequest, "invalid_grant")
	d.works(held.Access) // the code alone, as found in a browser's history, does nothing

	client.redeem(code).refused(http.StatusBadRequest, "invalid_grant")
	d.stopped(held.Access)
	equal(t, "pairs at Coline", d.coline.ActiveGrants(sandbox.Ada), 0)
}

func TestOnlyOneOfConcurrentRedemptionsWins(t *testing.T) {
	client := deploy(t).app()
	code, winners := client.code(), 0
	for _, answer := range concurrently(20, func() reply { return client.redeem(code) }) {
		if answer.status == http.StatusOK {
			winners++
		} else {
			answer.refused(http.StatusBadRequest, "invalid_grant")
		}
	}
	equal(t, "winners", winners, 1)
}

func TestASecretMayComeEitherWay(t *testing.T) {
	d := deploy(t)
	client := d.register(`{"token_endpoint_auth_method":"client_secret_post","redirect_uris":["` + webRedirect + `"]}`)
	held := client.signIn()
	byBasic := func(secret, extra string) reply {
		return d.post("/token", "grant_type=refresh_token&refresh_token="+held.Refresh+extra,
			"Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(client.ID+":"+secret)))
	}
	contains(t, byBasic("wrong", "").refused(http.StatusUnauthorized, "invalid_client").header.Get("WWW-Authenticate"), "Basic")
	byBasic(client.Secret, "&client_id=another").refused(http.StatusBadRequest, "invalid_request")
	client.refresh(held.Refresh, "client_secret", "").refused(http.StatusUnauthorized, "invalid_client")
	client.refresh(held.Refresh, "client_id", "").refused(http.StatusUnauthorized, "invalid_client")
	d.works(byBasic(client.Secret, "").tokens().Access)
	d.works(byBasic(strings.ReplaceAll(client.Secret, "_", "%5F"), "&client_id="+client.ID).tokens().Access)
}

func TestFiftyConcurrentRefreshesAllEndWithWorkingTokens(t *testing.T) {
	d := deploy(t)
	client := d.app()
	shared := client.signIn().Refresh
	answers := concurrently(50, func() reply { return client.refresh(shared) })
	d.advance(pastGrace)
	for _, answer := range answers {
		d.works(answer.tokens().Access)
		d.works(client.refresh(answer.tokens().Refresh).tokens().Access)
	}
}

func TestALateProcessCatchesUpDuringTheGracePeriod(t *testing.T) {
	d := deploy(t)
	client := d.app()
	first := client.signIn()
	second := client.refresh(first.Refresh).tokens()
	third := client.refresh(second.Refresh).tokens()
	d.works(third.Access)

	d.advance(2 * time.Minute)
	late := client.refresh(first.Refresh).tokens()
	equal(t, "the late caller's refresh token", late.Refresh, third.Refresh)
	equal(t, "it is told what is left of the hour", late.ExpiresIn <= 3600-120, true)
	d.works(late.Access)
	d.works(first.Access) // calls in flight survive a refresh
}

func TestALostResponseIsSurvivedDaysLater(t *testing.T) {
	d := deploy(t)
	client := d.app()
	first := client.signIn()
	client.refresh(first.Refresh).tokens()
	d.works(first.Access)

	d.advance(3 * day)
	retried := client.refresh(first.Refresh).tokens()
	equal(t, "expires_in", retried.ExpiresIn, 3600)
	d.works(retried.Access)
	equal(t, "a parallel retry's token", client.refresh(first.Refresh).tokens().Refresh, retried.Refresh)
	d.advance(time.Hour)
	d.works(client.refresh(retried.Refresh).tokens().Access)
}

func TestReuseAfterTheGracePeriodEndsTheGrant(t *testing.T) {
	for name, goOn := range map[string]func(*deployment, app, tokens) tokens{
		"once the new access token was used": func(d *deployment, _ app, held tokens) tokens {
			d.works(held.Access)
			return held
		},
		"once the new refresh token was used": func(_ *deployment, client app, held tokens) tokens {
			return client.refresh(held.Refresh).tokens()
		},
		"long after its digest was dropped": func(d *deployment, client app, held tokens) tokens {
			d.advance(30 * day)
			return client.refresh(held.Refresh).tokens()
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := deploy(t)
			client := d.app()
			first, bystander := client.signIn(), client.signIn()
			latest := goOn(d, client, client.refresh(first.Refresh).tokens())
			d.advance(pastGrace)

			client.refresh(first.Refresh).refused(http.StatusBadRequest, "invalid_grant")
			d.stopped(latest.Access)
			client.refresh(latest.Refresh).refused(http.StatusBadRequest, "invalid_grant")
			equal(t, "pairs at Coline", d.coline.ActiveGrants(sandbox.Ada), 1)
			d.works(client.refresh(bystander.Refresh).tokens().Access)
		})
	}
}

func TestARefusedRefreshConsumesNothing(t *testing.T) {
	d := deploy(t)
	client := d.app()
	held := client.signIn()
	before := d.dump().only(":grant:").content
	d.app().refresh(held.Refresh).refused(http.StatusBadRequest, "invalid_grant")
	client.refresh(held.Refresh, "resource", d.url+"/agent").refused(http.StatusBadRequest, "invalid_target")
	client.refresh(held.Refresh, "scope", "tools.write").refused(http.StatusBadRequest, "invalid_scope")
	client.refresh(held.Access).refused(http.StatusBadRequest, "invalid_grant")
	client.refresh("").refused(http.StatusBadRequest, "invalid_request")
	equal(t, "the grant is unchanged", d.dump().only(":grant:").content == before, true)
	d.works(client.refresh(held.Refresh).tokens().Access)
}

func TestIdsAloneCannotEndAGrant(t *testing.T) {
	d := deploy(t)
	client := d.app()
	held := client.signIn()
	for _, fromEnd := range []int{1, 10, 30, 43} {
		client.refresh(altered(held.Refresh, fromEnd)).refused(http.StatusBadRequest, "invalid_grant")
		client.revoke(altered(held.Refresh, fromEnd)).expect(http.StatusOK)
		client.revoke(altered(held.Access, fromEnd)).expect(http.StatusOK)
		d.stopped(altered(held.Access, fromEnd))
	}
	d.stopped(held.Refresh)
	d.works(held.Access)
}

func TestEachSidesTokenIsUselessAtTheOther(t *testing.T) {
	d := deploy(t)
	held := d.app().signIn()
	d.stopped(d.coline.IssueToken(sandbox.Ada))
	d.call(d.config.SiteURL+"/api/v1/oauth/userinfo", held.Access).expect(http.StatusUnauthorized)
	deploy(t).stopped(held.Access)
}

func TestAnIdleGrantLapses(t *testing.T) {
	d := deploy(t)
	client := d.app()
	held := client.signIn()
	for range 2 {
		d.advance(89 * day)
		held = client.refresh(held.Refresh).tokens()
	}
	d.advance(91 * day)
	client.refresh(held.Refresh).refused(http.StatusBadRequest, "invalid_grant")
}

func TestTokensAndGrantsAreBounded(t *testing.T) {
	d := deploy(t)
	client := d.app()
	oldest := client.signIn()
	for range 70 {
		oldest = client.refresh(oldest.Refresh).tokens()
	}
	equal(t, "access tokens", strings.Count(d.dump().only(":grant:").content, "token:"), 64+1) // and the mark on the newest

	busy := client.signIn()
	for range 49 {
		d.advance(time.Minute)
		d.works(busy.Access)
		client.signIn()
	}
	d.stopped(oldest.Access)
	d.works(busy.Access)
	equal(t, "pairs at Coline", d.coline.ActiveGrants(sandbox.Ada), 50)
}

func TestRevokingEitherTokenEndsTheGrant(t *testing.T) {
	d := deploy(t)
	client := d.register(`{"redirect_uris":["` + webRedirect + `"]}`)
	first, second := client.signIn(), client.signIn()
	for token, held := range map[string]tokens{first.Access: first, second.Refresh: second} {
		d.app().revoke(token).refused(http.StatusBadRequest, "invalid_grant")
		client.revoke(token, "client_secret", "wrong").refused(http.StatusUnauthorized, "invalid_client")
		d.works(held.Access)

		client.revoke(token, "token_type_hint", "nonsense").expect(http.StatusOK)
		d.stopped(held.Access)
		client.refresh(held.Refresh).refused(http.StatusBadRequest, "invalid_grant")
		client.revoke(token).expect(http.StatusOK)
	}
	equal(t, "pairs at Coline", d.coline.ActiveGrants(sandbox.Ada), 0)
	client.revoke("unknown").expect(http.StatusOK)
	client.revoke("").refused(http.StatusBadRequest, "invalid_request")
}
