package oauth_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestOnlyTheLoopbackPortMayDiffer(t *testing.T) {
	d := deploy(t)
	client := d.register(`{"token_endpoint_auth_method":"none",
		"redirect_uris":["http://localhost/callback","http://[::1]:1/callback","https://localhost/callback","` + webRedirect + `"]}`)
	for _, uri := range []string{"http://localhost:58135/callback", "http://[::1]:58135/callback"} {
		code := client.code("redirect_uri", uri)
		client.redeem(code).refused(http.StatusBadRequest, "invalid_grant")
		client.redeem(code, "redirect_uri", uri).tokens()
	}
	for _, uri := range []string{
		"http://localhost:58135/other", "http://localhost:58135/callback?x", "http://127.0.0.1:58135/callback",
		"http://localhost:1@a.example/callback", "https://localhost:8443/callback", "https://assistant.example:8443/callback",
		webRedirect + "/", webRedirect + "#x", "",
	} {
		d.browser().open(client.authorizeURL("redirect_uri", uri)).page(http.StatusBadRequest)
	}
}

func TestABadClientOrRedirectGetsAPage(t *testing.T) {
	d := deploy(t)
	client := d.app()
	for _, target := range []string{
		client.authorizeURL("client_id", ""),
		client.authorizeURL("client_id", "<script>"),
		client.authorizeURL("client_id", "cgw_client_"+strings.Repeat("0", 32)),
		client.authorizeURL("redirect_uri", "https://elsewhere.example/", "response_type", "token"),
		client.authorizeURL() + "&redirect_uri=https://elsewhere.example/",
		client.authorizeURL("state", strings.Repeat("s", 4097)),
		client.authorizeURL("state", "\xff"),
		client.authorizeURL() + "&x=%zz",
	} {
		lacks(t, d.get(target).page(http.StatusBadRequest), "<script>", "elsewhere.example")
	}
	d.get(client.authorizeURL("x", strings.Repeat("x", 33<<10))).page(http.StatusRequestEntityTooLarge)
}

func TestOtherFaultsGoBackToTheClientWithIss(t *testing.T) {
	d := deploy(t)
	client := d.app()
	for target, code := range map[string]string{
		client.authorizeURL("response_type", ""):                                        "invalid_request",
		client.authorizeURL("response_type", "token"):                                   "unsupported_response_type",
		client.authorizeURL("response_mode", "fragment"):                                "invalid_request",
		client.authorizeURL("code_challenge", "", "code_challenge_method", ""):          "invalid_request",
		client.authorizeURL("code_challenge_method", ""):                                "invalid_request",
		client.authorizeURL("code_challenge_method", "plain"):                           "invalid_request",
		client.authorizeURL("code_challenge", "short"):                                  "invalid_request",
		client.authorizeURL("nonce", strings.Repeat("n", 513)):                          "invalid_request",
		client.authorizeURL() + "&code_challenge_method=plain":                          "invalid_request",
		client.authorizeURL("resource", "https://elsewhere.example/mcp"):                "invalid_target",
		client.authorizeURL("resource", d.url+"/other"):                                 "invalid_target",
		client.authorizeURL("resource", d.url+"/mcp#x"):                                 "invalid_target",
		client.authorizeURL("resource", d.url+"/mcp") + "&resource=" + d.url + "/agent": "invalid_target",
		client.authorizeURL("prompt", "none"):                                           "consent_required",
		client.authorizeURL("max_age", "-1"):                                            "invalid_request",
		client.authorizeURL("max_age", "soon"):                                          "invalid_request",
		client.authorizeURL("request", "x"):                                             "request_not_supported",
		client.authorizeURL("request_uri", "x"):                                         "request_uri_not_supported",
	} {
		answer := d.browser().open(target).location().Query()
		equal(t, "the error for "+target, answer.Get("error"), code)
		equal(t, "a well-formed description", descriptionSyntax.MatchString(answer.Get("error_description")), true)
		equal(t, "iss", answer.Get("iss"), d.url)
		equal(t, "state", answer.Get("state"), "the state")
	}
}

func TestAFaultDoesNotSendABrowserToAnUnknownSite(t *testing.T) {
	d := deploy(t)
	faulty := d.register(publicClient("App", webRedirect)).authorizeURL("prompt", "none")
	contains(t, d.browser().open(faulty).page(http.StatusBadRequest),
		"Return to assistant.example", `href="`+webRedirect+`?error=consent_required`, "iss="+url.QueryEscape(d.url))
	equal(t, "the error that a program gets", d.get(faulty).location().Query().Get("error"), "consent_required")
}

func TestScopesAndResourcesDecideTheGrant(t *testing.T) {
	d := deploy(t)
	client := d.app()
	const ok, unauthorized, forbidden = http.StatusOK, http.StatusUnauthorized, http.StatusForbidden
	for _, c := range []struct {
		resource, asked, granted string
		atMCP, atAgent           int
	}{
		{"", "", tableScopes, ok, forbidden},
		{d.url + "/mcp", tableScopes + " offline_access", tableScopes, ok, forbidden},
		{d.url + "/mcp/", "mail.read made.up", tableScopes, ok, forbidden},
		{d.url + "/", "openid email", "openid email " + tableScopes, ok, forbidden},
		{strings.ToUpper(d.url) + "/mcp", "tools.read", tableScopes + " tools.read", ok, ok},
		{d.url, "files.read tools.write", tableScopes + " tools.read tools.write", ok, ok},
		{d.url + "/agent", "", "tools.read tools.write", unauthorized, ok},
		{d.url + "/agent", "mail.write tools.read", "tools.read", unauthorized, ok},
		{"", "tools.read tools.write offline_access", "tools.read tools.write", unauthorized, ok},
	} {
		first := client.redeem(client.code("resource", c.resource, "scope", c.asked), "resource", c.resource).tokens()
		refreshed := client.refresh(first.Refresh, "resource", c.resource, "scope", c.asked).tokens()
		for _, held := range []tokens{first, refreshed} {
			equal(t, "the scope for "+c.asked, held.Scope, c.granted)
			d.call("/mcp", held.Access).expect(c.atMCP)
			if atAgent := d.call("/agent", held.Access).expect(c.atAgent); c.atAgent == forbidden {
				contains(t, atAgent.header.Get("WWW-Authenticate"), `error="insufficient_scope"`, `scope="tools.read tools.write"`)
			}
		}
	}
}

func TestHarmlessVariationsAreAccepted(t *testing.T) {
	d := deploy(t)
	client := d.register(publicClient("App", loopbackRedirect+"?tenant=a%20b"))
	b := d.browser()
	_, query, _ := strings.Cut(client.authorizeURL("redirect_uri", "", "state", "a+b &c=é"), "?")
	answer := b.approve(d.send(b.jar, http.MethodPost, "/authorize", query), "Ada")
	equal(t, "the client's own parameter", answer.Get("tenant"), "a b")
	equal(t, "state", answer.Get("state"), "a+b &c=é")
	d.works(d.post("/token", `{"grant_type":"authorization_code","client_id":"`+client.ID+`","code":"`+answer.Get("code")+
		`","code_verifier":"`+verifier+`"}`, "Content-Type", "application/json").tokens().Access)
}

func TestConsentPageSaysWhoGetsWhat(t *testing.T) {
	d := deploy(t)
	client := d.register(publicClient(`<img src=x>\u202eevil\u0000\nname`, webRedirect+"?a=<b>"))
	consent := d.browser().open(client.authorizeURL())
	page := consent.page(http.StatusOK)
	contains(t, page, "&lt;img src=x&gt;evil name", "Unverified", "<strong>assistant.example</strong>", "a=&lt;b&gt;", "post as you")
	lacks(t, page, "<img", "<script", "All tools", "approval")

	policy := consent.header.Get("Content-Security-Policy")
	contains(t, policy, "default-src 'none'", "frame-ancestors 'none'")
	lacks(t, policy, "form-action")
	equal(t, "Cache-Control", consent.header.Get("Cache-Control"), "no-store")
}

func TestCookiesAreBoundToTheHostOverHTTPS(t *testing.T) {
	d := deployOver(t, "https")
	client := d.app()
	cookie := d.get(client.authorizeURL()).header.Get("Set-Cookie")
	equal(t, "prefixed", strings.HasPrefix(cookie, "__Host-"), true)
	contains(t, cookie, "Path=/;", "; Secure", "; HttpOnly", "; SameSite=Lax")
	d.works(client.signIn().Access)
	contains(t, d.browser().connections("Ada").body, "Notebook")
}

func TestNothingIsStoredBeforeApproval(t *testing.T) {
	d := deploy(t)
	client, b := d.app(), d.browser()
	before := len(d.dump().keys)
	answer := b.press(b.open(client.authorizeURL()), "Deny").location().Query()
	equal(t, "error", answer.Get("error"), "access_denied")
	equal(t, "iss", answer.Get("iss"), d.url)
	b.open("/connections").expect(http.StatusOK)
	equal(t, "the number of keys", len(d.dump().keys), before)
}

func TestConsentIsAskedForEachClient(t *testing.T) {
	d := deploy(t)
	b := d.browser()
	b.approve(b.open(d.app().authorizeURL()), "Ada")
	contains(t, b.open(d.register(publicClient("Another", webRedirect)).authorizeURL()).page(http.StatusOK), "Another", "Deny")
}

func TestConsentCountsOnlyFromItsOwnBrowser(t *testing.T) {
	d := deploy(t)
	client, author, other := d.app(), d.browser(), d.browser()
	consent := author.open(client.authorizeURL())
	other.press(consent, "Allow").page(http.StatusForbidden)
	other.open(client.authorizeURL())
	other.press(consent, "Allow").page(http.StatusForbidden)
	author.press(consent, "Allow", "Sec-Fetch-Site", "cross-site").page(http.StatusForbidden)
	author.press(consent, "Allow", "Origin", "https://elsewhere.example").page(http.StatusForbidden)
	d.send(author.jar, http.MethodPost, "/oauth/consent", "decision=approve&form_token=AAAA").page(http.StatusBadRequest)
	_, anotherForm := author.open("/connections").form("Sign in")
	d.send(author.jar, http.MethodPost, "/oauth/consent", "decision=approve&"+anotherForm.Encode()).page(http.StatusBadRequest)

	d.advance(31 * time.Minute)
	other.press(consent, "Allow").page(http.StatusBadRequest)
	toldOfExpiry(t, author.press(consent, "Allow"))
}

func TestCallbackWorksOnceAndOnlyInTheBrowserThatConsented(t *testing.T) {
	d := deploy(t)
	client, author, other := d.app(), d.browser(), d.browser()
	toColine := author.press(author.open(client.authorizeURL()), "Allow")

	other.open(client.authorizeURL())
	other.follow(other.press(other.follow(toColine), "Ben")).page(http.StatusForbidden)
	equal(t, "Ben's pairs at Coline", d.coline.ActiveGrants(sandbox.Ben), 0)

	back := author.press(author.follow(toColine), "Ada")
	d.works(client.redeem(author.follow(back).location().Query().Get("code")).tokens().Access)
	contains(t, author.follow(back).page(http.StatusOK), "Notebook</bdi> is connected")
	other.follow(back).page(http.StatusForbidden)
	d.advance(61 * time.Second)
	author.follow(back).page(http.StatusBadRequest)
	author.open("/oauth/callback?code=x").page(http.StatusBadRequest)

	late := author.throughColine(author.open(client.authorizeURL()), "Ada")
	d.advance(11 * time.Minute)
	toldOfExpiry(t, author.follow(late))
}

func TestTwoTabsSignInAtOnce(t *testing.T) {
	d := deploy(t)
	first, second, b := d.app(), d.app(), d.browser()
	// Both pages are asked for before either has set its cookie.
	firstTab, secondTab := d.get(first.authorizeURL()), d.get(second.authorizeURL())
	for _, tab := range []reply{firstTab, secondTab} {
		b.jar.SetCookies(tab.url, (&http.Response{Header: tab.header}).Cookies())
	}
	firstBack, secondBack := b.throughColine(firstTab, "Ada"), b.throughColine(secondTab, "Ada")
	d.works(second.redeem(b.follow(secondBack).location().Query().Get("code")).tokens().Access)
	d.works(first.redeem(b.follow(firstBack).location().Query().Get("code")).tokens().Access)
}

func TestColineIsToldOnlyTheLoginHint(t *testing.T) {
	d := deploy(t)
	client, b := d.app(), d.browser()
	toColine := b.press(b.open(client.authorizeURL("login_hint", sandbox.Ben, "resource", d.url+"/mcp", "nonce", "n-1")), "Allow").location()
	equal(t, "login_hint", toColine.Query().Get("login_hint"), sandbox.Ben)
	lacks(t, toColine.RawQuery, client.ID, "resource=", "n-1", "the+state")
}

func TestAFailureAtColineGoesBackToTheClient(t *testing.T) {
	d := deploy(t)
	client, b := d.app(), d.browser()
	errorAfter := func(button string, alter func(url.Values)) string {
		back := b.throughColine(b.open(client.authorizeURL()), button).location()
		params := back.Query()
		alter(params)
		back.RawQuery = params.Encode()
		answer := b.open(back.String()).location().Query()
		equal(t, "iss", answer.Get("iss"), d.url)
		return answer.Get("error")
	}
	unaltered := func(url.Values) {}
	equal(t, "after Deny", errorAfter("Deny", unaltered), "access_denied")
	equal(t, "after a bad scope", errorAfter("Deny", func(p url.Values) { p.Set("error", "invalid_scope") }), "server_error")
	equal(t, "from another issuer", errorAfter("Ada", func(p url.Values) { p.Set("iss", "https://elsewhere.example") }), "server_error")
	for _, endpoint := range []string{"token", "userinfo"} {
		restore := d.atColine(endpoint, answerWith(http.StatusBadGateway, "<html>"))
		equal(t, "while "+endpoint+" is down", errorAfter("Ada", unaltered), "temporarily_unavailable")
		restore()
	}
	equal(t, "pairs left at Coline", d.coline.ActiveGrants(sandbox.Ada), 0)
	equal(t, "with no iss", errorAfter("Ada", func(p url.Values) { p.Del("iss") }), "")
}

func answerWith(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}
}
