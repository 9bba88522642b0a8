package oauth_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/policy/approval"
)

// ask opens an approval as a call of the app would, and returns its page's address.
func (a app) ask(input string) string {
	approvals := a.d.replicas[0].Load().approvals
	asked, err := approvals.Ask(a.d.t.Context(), approval.Action{
		PersonID: sandbox.AdaID, ClientID: a.ID, Tool: "crm.delete_contact", Title: "Delete contact", Workspace: "acme", Input: []byte(input),
	})
	must(a.d.t, err)
	return approvals.URL(asked.ID)
}

func (d *deployment) approval(address string) approval.Approval {
	_, id, _ := strings.Cut(address, "=")
	found, err := d.replicas[0].Load().approvals.Find(d.t.Context(), sandbox.AdaID, id)
	must(d.t, err)
	return found
}

// signedIn opens a page, signs in, and returns the page that follows.
func (b browser) signedIn(address, person string) reply {
	b.d.t.Helper()
	return b.follow(b.follow(b.throughColine(b.open(address), person)))
}

// confirm presses a button that leads through Coline, where a person goes on.
func (b browser) confirm(page reply, label, person string) reply {
	b.d.t.Helper()
	return b.follow(b.follow(b.press(b.follow(b.press(page, label)), person)))
}

func TestTheSessionEndsWhenColineNamesSomeoneElse(t *testing.T) {
	d := deploy(t)
	client, b := d.app(), d.browser()
	contains(t, b.connections("Ada").body, sandbox.Ada, "Not you?")
	b.approve(b.open(client.authorizeURL()), "Ada")
	contains(t, b.open("/connections").body, sandbox.Ada)
	b.approve(b.open(client.authorizeURL()), "Ben")
	lacks(t, b.open("/connections").page(http.StatusOK), sandbox.Ada)
}

func TestSomeoneWhoSignedInToColineSinceCannotDecide(t *testing.T) {
	d := deploy(t)
	client := d.app()
	held, asked := client.signIn(), client.ask(`{}`)
	for address, label := range map[string]string{"/connections": "Disconnect", asked: "Approve"} {
		b := d.browser()
		b.connections("Ada")
		page := b.confirm(b.open(address), label, "Ben")
		contains(t, page.body, sandbox.Ben)
		lacks(t, page.body+b.open("/connections").body, sandbox.Ada, "Notebook")

		b = d.browser()
		leftOpen := b.signedIn(address, "Ada")
		d.advance(121 * time.Second)
		contains(t, b.confirm(leftOpen, label, "Ben").body, sandbox.Ben)
	}
	d.works(held.Access)
	equal(t, "the approval", d.approval(asked).State, approval.Pending)
}

func TestSignOutEndsACopiedCookie(t *testing.T) {
	d := deploy(t)
	b, copied := d.browser(), d.browser()
	page := b.connections("Ada")
	copied.jar.SetCookies(page.url, b.jar.Cookies(page.url))
	contains(t, copied.open("/connections").body, sandbox.Ada)
	b.press(page, "Sign out")
	lacks(t, copied.open("/connections").page(http.StatusOK), sandbox.Ada)
}

func TestAnOldPageSignsInAndCarriesOn(t *testing.T) {
	d := deploy(t)
	b, held := d.browser(), d.app().signIn()
	page := b.connections("Ada")
	d.advance(45 * time.Minute)
	contains(t, b.confirm(page, "Disconnect", "Ada").body, "Disconnected.", "Notebook")
	d.stopped(held.Access)
}

func TestAppsOfOneNameCanBeToldApart(t *testing.T) {
	d := deploy(t)
	first, b := d.app().signIn(), d.browser()
	d.advance(time.Minute)
	second := d.app().signIn()
	page := b.connections("Ada")
	titles := regexp.MustCompile(`<h2><bdi>(Notebook #\w+)<`).FindAllStringSubmatch(page.body, -1)
	equal(t, "two titles that differ", len(titles) == 2 && titles[0][1] != titles[1][1], true)
	for range 2 { // a double click
		contains(t, b.follow(b.press(page, "Disconnect "+titles[1][1])).body, titles[1][1]+"\u2069 has no access")
	}
	d.stopped(first.Access)
	d.works(second.Access)
}

func TestEndingAConnectionCancelsItsApprovals(t *testing.T) {
	d := deploy(t)
	client, other, b := d.app(), d.register(publicClient("Other", webRedirect)), d.browser()
	other.signIn()
	kept := other.ask(`{}`)
	for name, end := range map[string]func(tokens){
		"the person": func(tokens) { b := d.browser(); b.press(b.connections("Ada"), "Disconnect Notebook") },
		"the client": func(held tokens) { client.revoke(held.Refresh) },
		"an operator": func(tokens) {
			_, err := d.replicas[0].Load().grants.EndSelected(t.Context(), grant.Filter{ClientID: client.ID})
			must(t, err)
		},
	} {
		held, approvals := client.signIn(), d.replicas[0].Load().approvals
		pending, approved, givenBack := client.ask(`{"n":1}`), client.ask(`{"n":2}`), client.ask(`{"n":3}`)
		states := []approval.State{approval.Pending, approval.Approved, approval.Used, approval.Approved}
		for address, moves := range map[string]int{approved: 1, givenBack: 3} {
			for i := range moves {
				_, err := approvals.Move(t.Context(), d.approval(address), states[i], states[i+1])
				must(t, err)
			}
		}
		b = d.browser()
		page := b.signedIn(pending, "Ada")
		end(held)
		again := client.signIn()
		contains(t, b.follow(b.press(page, "Approve")).body, "<h1>Cancelled", "Delete contact")
		for _, address := range []string{pending, approved, givenBack} {
			equal(t, "an approval after an end by "+name, d.approval(address).State, approval.Cancelled)
		}
		client.revoke(again.Refresh)
	}
	equal(t, "another app's approval", d.approval(kept).State, approval.Pending)

	late := client.ask(`{"n":4}`) // by a call that was in flight
	d.advance(time.Second)
	client.signIn()
	contains(t, b.open(late).body, "<h1>Cancelled")
}

func TestDenyWithdrawsAnApprovalUntilItIsUsed(t *testing.T) {
	d := deploy(t)
	client := d.app()
	client.signIn()
	approve := func(address string) (browser, reply) {
		b := d.browser()
		page := b.signedIn(address, "Ada")
		contains(t, page.body, "in 4 minutes", "Not you?")
		return b, b.follow(b.press(page, "Approve"))
	}
	asked := client.ask(`{}`)
	d.advance(time.Second)
	b, page := approve(asked)
	contains(t, page.body, "<h1>Approved", "Delete contact", "Notebook")
	contains(t, b.follow(b.press(page, "Deny")).body, "<h1>Denied", "Delete contact")

	used := client.ask(`{}`)
	d.advance(time.Second)
	b, page = approve(used)
	_, err := d.replicas[0].Load().approvals.Move(t.Context(), d.approval(used), approval.Approved, approval.Used)
	must(t, err)
	contains(t, b.follow(b.press(page, "Deny")).body, "<h1>Already used", "Delete contact")
	lacks(t, d.browser().open(used).page(http.StatusOK), "Nothing has run", "used", "Delete contact")
}

func TestErrorPagesSpeakToPeopleAndLeadOn(t *testing.T) {
	valkey := durableValkey(t)
	d := deploy(t, onValkey(valkey.URL()))
	check := func(target string, status int) {
		page := d.get(target, "Sec-Fetch-Mode", "navigate").page(status)
		contains(t, page, `<a class="button" href="`)
		lacks(t, page, "Allow header", "tokens", "Retry-After")
	}
	check("/oauth/consent", http.StatusMethodNotAllowed)
	check("/token", http.StatusMethodNotAllowed)
	check("/oauth/callback?state=x", http.StatusBadRequest)
	check("/approvals?id=x", http.StatusNotFound)
	check("/authorize", http.StatusBadRequest)
	valkey.Stop()
	check("/connections", http.StatusServiceUnavailable)
}
