package oauth_test

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/grant"
)

func TestFiftyCallsCauseOneRefreshThoughTheFirstHangsUp(t *testing.T) {
	d := deploy(t)
	held := d.app().signIn()
	d.coline.ExpireAccessTokens()
	refreshing, release := d.holdRefresh()

	ctx, hangUp := context.WithCancel(t.Context())
	access, _, err := d.replicas[0].Load().grants.Admit(ctx, held.Access, grant.MCP, oneRead)
	must(t, err)
	expired, err := access.Token(ctx)
	must(t, err)
	go func() {
		<-refreshing
		hangUp()
	}()
	_, err = access.Renew(ctx, expired)
	equal(t, "the first caller left", errors.Is(err, context.Canceled), true)

	// Coline answers only when all fifty have been turned away with the old token.
	var rejected atomic.Int32
	d.atColine("userinfo", func(w http.ResponseWriter, r *http.Request) {
		d.coline.ServeHTTP(w, r)
		if rejected.Add(1) == 50 {
			release()
		}
	})
	for _, answer := range concurrently(50, func() reply { return d.call("/mcp", held.Access) }) {
		answer.expect(http.StatusOK)
	}
	equal(t, "refreshes at Coline", d.coline.Refreshes(), 1)
}

func TestColinesTokenIsRenewedBeforeItExpires(t *testing.T) {
	d := deploy(t)
	held := d.app().signIn()
	d.advance(58 * time.Minute)
	d.works(held.Access)
	equal(t, "refreshes with two minutes left", d.coline.Refreshes(), 0)
	d.advance(90 * time.Second)
	for _, answer := range concurrently(50, func() reply { return d.call("/mcp", held.Access) }) {
		answer.expect(http.StatusOK)
	}
	equal(t, "refreshes with half a minute left", d.coline.Refreshes(), 1)
}

func TestAnOutageAtColineIsNotASignOut(t *testing.T) {
	d := deploy(t)
	client := d.app()
	held := client.signIn()
	for _, outage := range []http.HandlerFunc{
		answerWith(http.StatusBadGateway, "<html>"),
		answerWith(http.StatusOK, "<html>"),
		answerWith(http.StatusTooManyRequests, `{"error":"slow_down"}`),
		answerWith(http.StatusUnauthorized, `{"error":"invalid_client"}`),
		answerWith(http.StatusInternalServerError, `{"error":"invalid_grant"}`),
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		d.coline.ExpireAccessTokens()
		restore := d.atColine("token", outage)
		d.call("/mcp", held.Access).expect(http.StatusServiceUnavailable)
		d.call("/userinfo", held.Access).refused(http.StatusServiceUnavailable, "temporarily_unavailable")
		held = client.refresh(held.Refresh).tokens()
		restore()
		d.works(held.Access)
	}
	equal(t, "logged failures", d.logs.FilterMessageSnippet("Coline did not refresh").Len(), 12)
}

func TestADisconnectInsideColineEndsTheGrantAtItsNextUse(t *testing.T) {
	d := deploy(t)
	client := d.app()
	held, forUserInfo := client.signIn(), client.signIn()
	d.coline.Disconnect(sandbox.Ada)
	d.stopped(held.Access)
	d.call("/userinfo", forUserInfo.Access).refused(http.StatusUnauthorized, "invalid_token")
	client.refresh(held.Refresh).refused(http.StatusBadRequest, "invalid_grant")
	contains(t, d.browser().connections("Ada").body, "No apps are connected")
	d.works(client.signIn().Access)
}

// callDuring makes a call that needs a refresh, and runs meanwhile when Coline has spent the old pair.
func (d *deployment) callDuring(accessToken string, meanwhile func()) reply {
	d.coline.ExpireAccessTokens()
	refreshing, release := d.holdRefresh()
	answer := make(chan reply, 1)
	go func() { answer <- d.call("/mcp", accessToken) }()
	<-refreshing
	meanwhile()
	release()
	return <-answer
}

func TestAPairThatArrivesAfterADisconnectIsRevoked(t *testing.T) {
	d := deploy(t)
	client := d.app()
	held := client.signIn()
	d.callDuring(held.Access, func() { client.revoke(held.Refresh).expect(http.StatusOK) }).expect(http.StatusUnauthorized)
	equal(t, "pairs at Coline", d.coline.ActiveGrants(sandbox.Ada), 0)
	lacks(t, d.dump().text(), ":grant:")
}

func TestANewPairIsKeptUntilValkeyReturns(t *testing.T) {
	valkey := durableValkey(t)
	d := deploy(t, onValkey(valkey.URL()))
	held := d.app().signIn()
	d.callDuring(held.Access, valkey.Stop).expect(http.StatusOK)
	valkey.Restart()
	d.settle()

	d.restart() // nothing is left in memory
	d.works(held.Access)
	d.coline.ExpireAccessTokens()
	d.works(held.Access)
	equal(t, "refreshes at Coline", d.coline.Refreshes(), 2)
}

func TestTheLeaseOfADeadReplicaIsTakenOver(t *testing.T) {
	d := deploy(t)
	held := d.app().signIn()
	d.command("HSET", d.dump().only(":grant:").name, "lease", "a dead replica", "lease_until", "1")
	d.coline.ExpireAccessTokens()
	d.works(held.Access)
	lacks(t, d.dump().only(":grant:").content, "lease")
}

func TestRevocationAtColineIsRetried(t *testing.T) {
	d := deploy(t)
	client := d.app()
	held := client.signIn()
	restore := d.atColine("revoke", answerWith(http.StatusBadGateway, ""))
	client.revoke(held.Refresh).expect(http.StatusOK)
	restore()
	d.stopped(held.Access)
	d.settle()
	equal(t, "pairs at Coline", d.coline.ActiveGrants(sandbox.Ada), 0)
}
