package integration

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/integration/formtest"
)

// Nothing listens at the redirect URI: browsers here stop before it.
const redirectURI = "http://127.0.0.1:9/callback"

var plainClient = &http.Client{
	Transport:     &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// reply is a response that has been read. Status is 0 if there was none, and Body is then the error.
type reply struct {
	URL    *url.URL
	Status int
	Header http.Header
	Body   string
	Closes bool
}

// send makes one request. Headers are pairs of name and value. Any goroutine may call it.
func send(ctx context.Context, client *http.Client, method, target, body string, headers ...string) reply {
	request, err := http.NewRequestWithContext(ctx, method, target, strings.NewReader(body))
	if err != nil {
		return reply{Body: err.Error()}
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		return reply{Body: err.Error()}
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return reply{Body: err.Error()}
	}
	return reply{URL: response.Request.URL, Status: response.StatusCode, Header: response.Header, Body: string(content)}
}

func (r reply) expect(t testing.TB, status int) reply {
	t.Helper()
	if r.Status != status {
		t.Fatalf("got status %d, want %d: %.2000s", r.Status, status, r.Body)
	}
	return r
}

func decode[T any](t testing.TB, text string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in: %.2000s", err, text)
	}
	return value
}

func (r *replica) get(path string, headers ...string) reply {
	return send(r.t.Context(), plainClient, http.MethodGet, r.URL+path, "", headers...)
}

// rpc posts a body to /mcp as it is.
func (r *replica) rpc(token, body string, headers ...string) reply {
	return send(r.t.Context(), plainClient, http.MethodPost, r.URL+"/mcp", body,
		append([]string{"Authorization", "Bearer " + token, "Content-Type", "application/json"}, headers...)...)
}

// toolCall is the body of a legacy tools/call.
func toolCall(id any, name string, arguments args) string {
	encodedID, _ := json.Marshal(id) // tests pass plain values
	encoded, _ := json.Marshal(arguments)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, encodedID, name, encoded)
}

// browser has cookies and no script. It follows redirects, except to an MCP client's callback.
type browser struct {
	t      testing.TB
	client *http.Client
}

func newBrowser(t testing.TB) browser {
	t.Helper()
	jar, err := cookiejar.New(nil)
	must(t, err)
	return browser{t, &http.Client{Transport: plainClient.Transport, Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if strings.HasPrefix(next.URL.String(), redirectURI) {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
}

func (b browser) open(target string) reply {
	return send(b.t.Context(), b.client, http.MethodGet, target, "", "Accept", "text/html")
}

// press submits the first button whose label holds the text.
func (b browser) press(page reply, label string) reply {
	b.t.Helper()
	action, fields, err := formtest.Press(page.expect(b.t, http.StatusOK).Body, page.URL, label)
	must(b.t, err)
	return send(b.t.Context(), b.client, http.MethodPost, action, fields.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

// approve consents, signs in at the sandbox, and returns what the client's callback is sent.
func (b browser) approve(authorizeURL, email string) url.Values {
	b.t.Helper()
	back := b.press(b.press(b.open(authorizeURL), ""), email)
	callback, err := url.Parse(back.Header.Get("Location"))
	if err != nil || !callback.Query().Has("code") {
		b.t.Fatalf("sign-in ended with status %d at %q: %.2000s", back.Status, back.Header.Get("Location"), back.Body)
	}
	return callback.Query()
}

// register returns the id of a new public client.
func (r *replica) register(redirect string) string {
	r.t.Helper()
	registered := send(r.t.Context(), plainClient, http.MethodPost, r.URL+"/register",
		`{"client_name":"Test client","token_endpoint_auth_method":"none","redirect_uris":["`+redirect+`"]}`,
		"Content-Type", "application/json").expect(r.t, http.StatusCreated)
	return decode[struct {
		ID string `json:"client_id"`
	}](r.t, registered.Body).ID
}

// signIn connects a new client, and so a new principal, for a person, and returns its access token.
// Parameters are pairs of name and value for the authorization request.
func (r *replica) signIn(email string, parameters ...string) string {
	r.t.Helper()
	return r.signInWith(r.register(redirectURI), email, parameters...).AccessToken
}

func (r *replica) signInWith(client, email string, parameters ...string) *oauth2.Token {
	r.t.Helper()
	flow, verifier := r.oauthConfig(client), oauth2.GenerateVerifier()
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	for i := 0; i < len(parameters); i += 2 {
		options = append(options, oauth2.SetAuthURLParam(parameters[i], parameters[i+1]))
	}
	code := newBrowser(r.t).approve(flow.AuthCodeURL("state", options...), email).Get("code")
	token, err := flow.Exchange(r.t.Context(), code, oauth2.VerifierOption(verifier))
	must(r.t, err)
	return token
}

func (r *replica) oauthConfig(client string) *oauth2.Config {
	return &oauth2.Config{ClientID: client, RedirectURL: redirectURI, Endpoint: oauth2.Endpoint{
		AuthURL: r.URL + "/authorize", TokenURL: r.URL + "/token", AuthStyle: oauth2.AuthStyleInParams,
	}}
}

// rawRequest writes bytes that net/http would not send, and waits for the reply.
func (r *replica) rawRequest(text string) reply {
	r.t.Helper()
	connection, err := net.Dial("tcp", strings.TrimPrefix(r.URL, "http://"))
	must(r.t, err)
	defer func() { _ = connection.Close() }()
	must(r.t, connection.SetDeadline(time.Now().Add(waitTimeout)))
	_, err = io.WriteString(connection, text)
	must(r.t, err)
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	must(r.t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	must(r.t, err)
	return reply{Status: response.StatusCode, Header: response.Header, Body: string(body), Closes: response.Close}
}
