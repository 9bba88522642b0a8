package oauth_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func (d *deployment) shownTime() string {
	return d.now().UTC().Format("2 Jan 2006, 15:04 UTC")
}

func TestConnectionsListsAPersonsOwnApps(t *testing.T) {
	d := deploy(t)
	assistant := d.register(publicClient("<b>Assistant</b>", webRedirect))
	connected, held := d.shownTime(), assistant.signIn()
	d.advance(10 * time.Minute)
	assistant.signIn("scope", "mail.read tools.read")
	d.advance(10 * time.Minute)
	d.works(held.Access)
	d.register(publicClient("Unfinished", webRedirect)).code()
	bens := d.register(publicClient("Bens", webRedirect))
	bens.person = "Ben"
	bens.signIn()

	lacks(t, d.browser().open("/connections").page(http.StatusOK), "Assistant")
	page := d.browser().connections("Ada").page(http.StatusOK)
	contains(t, page, sandbox.Ada, "&lt;b&gt;Assistant", "Unverified", "assistant.example", "Mail", "All tools",
		"Connected</dt><dd>"+connected+" (20 minutes ago)", `Last used</dt><dd><time title="`+d.shownTime()+`">just now`)
	lacks(t, page, "<b>", "Bens", "Unfinished")
	equal(t, "entries", strings.Count(page, "<article>"), 1)
	equal(t, "pairs at Coline, where looking leaves none", d.coline.ActiveGrants(sandbox.Ada), 3)
}

func TestDisconnectStopsEveryGrantOfOneApp(t *testing.T) {
	d := deploy(t)
	client, b := d.app(), d.browser()
	first, second, code := client.signIn(), client.signIn(), client.code()
	kept := d.register(publicClient("Kept", webRedirect)).signIn()

	answer := b.press(b.connections("Ada"), "Disconnect Notebook")
	d.stopped(first.Access)
	d.stopped(second.Access)
	client.redeem(code).refused(http.StatusBadRequest, "invalid_grant")
	d.works(kept.Access)
	equal(t, "pairs at Coline", d.coline.ActiveGrants(sandbox.Ada), 1)

	page := b.follow(answer).page(http.StatusOK)
	contains(t, page, "Disconnected. \u2068Notebook\u2069 has no access", "Kept")
	lacks(t, page, "Disconnect Notebook")
	lacks(t, b.open("/connections").body, "Disconnected.")
}

func TestOnlyThePersonCanDisconnect(t *testing.T) {
	d := deploy(t)
	client, ada, ben := d.app(), d.browser(), d.browser()
	held := client.signIn()
	client.person = "Ben"
	client.signIn()
	adasPage := ada.connections("Ada")

	action, _ := adasPage.form("Disconnect")
	ben.press(ben.connections("Ben"), "Disconnect").expect(http.StatusSeeOther)
	ben.press(adasPage, "Disconnect").page(http.StatusForbidden)
	ada.press(adasPage, "Disconnect", "Sec-Fetch-Site", "same-site").page(http.StatusForbidden)
	d.send(ada.jar, http.MethodPost, action, "decision=disconnect").page(http.StatusBadRequest)

	contains(t, ada.follow(ada.press(adasPage, "Sign out")).body, "Sign in with Coline")
	equal(t, "where a decision leads once signed out", ada.press(adasPage, "Disconnect").location().Path, "/api/v1/oauth/authorize")
	d.works(held.Access)
}

func TestThePagesOwnSignInIsNarrowAndShort(t *testing.T) {
	d := deploy(t)
	b := d.browser()
	equal(t, "the scope", b.press(b.open("/connections"), "Sign in").location().Query().Get("scope"), "openid profile email")
	contains(t, b.follow(b.throughColine(b.open("/connections"), "Deny")).page(http.StatusForbidden), "not signed in")
	b.connections("Ada")
	d.advance(11 * time.Minute)
	contains(t, b.open("/connections").body, "Sign in with Coline")
}
