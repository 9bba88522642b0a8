package oauth_test

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/integration/formtest"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	// No test follows a redirect to a client, so nothing needs to answer at these.
	loopbackRedirect = "http://127.0.0.1:7777/callback"
	webRedirect      = "https://assistant.example/callback"
	verifier         = "a-verifier-that-is-long-enough-0123456789abcdefghij"
	tableScopes      = "workspace.read mail.read mail.write messages.read messages.write taskboards.read " +
		"taskboards.write calendar.read calendar.write files.read files.write"
)

// reply is a response that has been read.
type reply struct {
	t      *testing.T
	url    *url.URL
	status int
	header http.Header
	body   string
}

// send follows no redirect. Headers are pairs of name and value. Any goroutine may call it.
func (d *deployment) send(jar http.CookieJar, method, target, body string, headers ...string) reply {
	d.t.Helper()
	if strings.HasPrefix(target, "/") {
		target = d.url + target
	}
	request, err := http.NewRequestWithContext(d.t.Context(), method, target, strings.NewReader(body))
	if err != nil {
		panic(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	client := &http.Client{
		Transport: d.front.Client().Transport, Jar: jar,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return reply{t: d.t, url: request.URL, body: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	content, _ := io.ReadAll(response.Body) // a short body fails what reads it
	return reply{t: d.t, url: request.URL, status: response.StatusCode, header: response.Header, body: string(content)}
}

func (d *deployment) get(target string, headers ...string) reply {
	return d.send(nil, http.MethodGet, target, "", headers...)
}

func (d *deployment) post(target, body string, headers ...string) reply {
	return d.send(nil, http.MethodPost, target, body, headers...)
}

func (d *deployment) call(endpoint, accessToken string) reply {
	return d.get(endpoint, "Authorization", "Bearer "+accessToken)
}

// works checks that a token reaches Coline as Ada, and stopped that it gets 401, on both replicas.
func (d *deployment) works(accessToken string) {
	d.t.Helper()
	for range d.replicas {
		equal(d.t, "the caller", d.call("/mcp", accessToken).expect(http.StatusOK).body, sandbox.Ada)
	}
}

func (d *deployment) stopped(accessToken string) {
	d.t.Helper()
	for range d.replicas {
		contains(d.t, d.call("/mcp", accessToken).expect(http.StatusUnauthorized).header.Get("WWW-Authenticate"), `error="invalid_token"`)
	}
}

func (r reply) expect(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s answered %d, want %d: %s %s", r.url.Path, r.status, status, r.header.Get("Location"), withoutStyle(r.body))
	}
	return r
}

func withoutStyle(page string) string {
	return regexp.MustCompile(`(?s)<style>.*</style>`).ReplaceAllString(page, "")
}

func decode[T any](r reply) T {
	r.t.Helper()
	equal(r.t, "Content-Type", r.header.Get("Content-Type"), "application/json")
	var value T
	must(r.t, json.Unmarshal([]byte(r.body), &value))
	return value
}

// descriptionSyntax is RFC 6749's for error_description.
var descriptionSyntax = regexp.MustCompile(`^[ !#-\[\]-~]+$`)

func (r reply) refused(status int, code string) reply {
	r.t.Helper()
	body := decode[map[string]string](r.expect(status))
	equal(r.t, "error", body["error"], code)
	equal(r.t, "a well-formed description in "+r.body, descriptionSyntax.MatchString(body["error_description"]), true)
	equal(r.t, "Cache-Control", r.header.Get("Cache-Control"), "no-store")
	return r
}

// page checks that the reply is a page and no redirect, and returns its HTML.
func (r reply) page(status int) string {
	r.t.Helper()
	contains(r.t, r.expect(status).header.Get("Content-Type"), "text/html")
	equal(r.t, "Location", r.header.Get("Location"), "")
	return withoutStyle(r.body)
}

func (r reply) location() *url.URL {
	r.t.Helper()
	location, err := r.url.Parse(r.header.Get("Location"))
	if err != nil || r.status != http.StatusFound && r.status != http.StatusSeeOther {
		r.t.Fatalf("%s answered %d, want a redirect: %s", r.url.Path, r.status, withoutStyle(r.body))
	}
	return location
}

type tokens struct {
	Access    string `json:"access_token"`
	Type      string `json:"token_type"`
	ExpiresIn int    `json:"expires_in"`
	Refresh   string `json:"refresh_token"`
	Scope     string `json:"scope"`
	ID        string `json:"id_token"`
}

func (r reply) tokens() tokens {
	r.t.Helper()
	return decode[tokens](r.expect(http.StatusOK))
}

// form returns what pressing the first button whose label holds the text would post, and where.
func (r reply) form(label string) (action string, fields url.Values) {
	r.t.Helper()
	action, fields, err := formtest.Press(r.body, r.url, label)
	if err != nil {
		r.t.Fatalf("%v (status %d): %s", err, r.status, withoutStyle(r.body))
	}
	return action, fields
}

// browser has a cookie jar and no script.
type browser struct {
	d   *deployment
	jar http.CookieJar
}

func (d *deployment) browser() browser {
	jar, err := cookiejar.New(nil)
	must(d.t, err)
	return browser{d: d, jar: jar}
}

func (b browser) open(target string) reply {
	return b.d.send(b.jar, http.MethodGet, target, "", "Accept", "text/html,*/*")
}

func (b browser) follow(redirect reply) reply {
	b.d.t.Helper()
	return b.open(redirect.location().String())
}

func (b browser) press(page reply, label string, headers ...string) reply {
	b.d.t.Helper()
	action, fields := page.form(label)
	return b.d.send(b.jar, http.MethodPost, action, fields.Encode(), headers...)
}

// throughColine presses a page's first button and one at Coline, and returns the way back.
func (b browser) throughColine(page reply, person string) reply {
	b.d.t.Helper()
	return b.press(b.follow(b.press(page, "")), person)
}

// approve goes from the consent page to what the client is sent.
func (b browser) approve(consent reply, person string) url.Values {
	b.d.t.Helper()
	return b.follow(b.throughColine(consent, person)).location().Query()
}

func (b browser) connections(person string) reply {
	b.d.t.Helper()
	return b.follow(b.follow(b.throughColine(b.open("/connections"), person))).expect(http.StatusOK)
}

// app is an MCP client.
type app struct {
	ID           string   `json:"client_id"`
	Secret       string   `json:"client_secret"`
	RedirectURIs []string `json:"redirect_uris"`
	// person is who signs in, by first name. The default is Ada.
	person string
	d      *deployment
}

func (d *deployment) tryRegister(metadata string) reply {
	return d.post("/register", metadata, "Content-Type", "application/json")
}

func (d *deployment) register(metadata string) app {
	d.t.Helper()
	registered := decode[app](d.tryRegister(metadata).expect(http.StatusCreated))
	registered.d = d
	return registered
}

func publicClient(name, redirectURI string) string {
	return `{"client_name":"` + name + `","token_endpoint_auth_method":"none","redirect_uris":["` + redirectURI + `"]}`
}

func (d *deployment) app() app {
	d.t.Helper()
	return d.register(publicClient("Notebook", loopbackRedirect))
}

// encode adds pairs of name and value to the defaults. An empty value removes its parameter.
func encode(defaults url.Values, changes []string) string {
	for i := 0; i < len(changes); i += 2 {
		defaults.Set(changes[i], changes[i+1])
	}
	maps.DeleteFunc(defaults, func(_ string, values []string) bool { return values[0] == "" })
	return defaults.Encode()
}

func (a app) authorizeURL(changes ...string) string {
	return a.d.url + "/authorize?" + encode(url.Values{
		"response_type": {"code"}, "client_id": {a.ID}, "redirect_uri": {a.RedirectURIs[0]}, "state": {"the state"},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"},
	}, changes)
}

func (a app) code(changes ...string) string {
	a.d.t.Helper()
	b := a.d.browser()
	answer := b.approve(b.open(a.authorizeURL(changes...)), cmp.Or(a.person, "Ada"))
	if !answer.Has("code") {
		a.d.t.Fatalf("no code in %v", answer)
	}
	return answer.Get("code")
}

func (a app) request(path string, params url.Values, changes []string) reply {
	params.Set("client_id", a.ID)
	params.Set("client_secret", a.Secret)
	return a.d.post(path, encode(params, changes))
}

func (a app) redeem(code string, changes ...string) reply {
	return a.request("/token", url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {a.RedirectURIs[0]},
	}, changes)
}

func (a app) refresh(token string, changes ...string) reply {
	return a.request("/token", url.Values{"grant_type": {"refresh_token"}, "refresh_token": {token}}, changes)
}

func (a app) revoke(token string, changes ...string) reply {
	return a.request("/revoke", url.Values{"token": {token}}, changes)
}

func (a app) signIn(changes ...string) tokens {
	a.d.t.Helper()
	return a.redeem(a.code(changes...)).tokens()
}
