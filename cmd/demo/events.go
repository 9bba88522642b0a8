package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/oauth2"

	"github.com/colineapp/coline-gateway/integration/formtest"
	"github.com/colineapp/coline-gateway/integration/sandbox"
	"github.com/colineapp/coline-gateway/internal/events/watch"
)

// receiver is a subscriber's callback on loopback. It verifies each delivery and prints it.
type receiver struct {
	*httptest.Server
	// Secret signs deliveries, CAFile lets the gateway trust the receiver, and AppSecret signs the
	// sandbox's app webhooks.
	Secret, CAFile, AppSecret string
}

// startReceiver keeps its certificate in dir.
func startReceiver(dir string) (*receiver, error) {
	r := &receiver{Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text())), CAFile: filepath.Join(dir, "receiver.pem"), AppSecret: rand.Text()}
	r.Server = httptest.NewTLSServer(r)
	return r, os.WriteFile(r.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Certificate().Raw}), 0o600)
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, readErr := io.ReadAll(request.Body)
	hook, secretErr := standardwebhooks.NewWebhook(r.Secret)
	var message struct {
		Name      string `json:"name,omitzero"`
		Challenge string `json:"challenge"`
	}
	if err := errors.Join(readErr, secretErr, hook.Verify(body, request.Header), json.Unmarshal(body, &message)); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if message.Challenge != "" {
		_ = json.MarshalWrite(w, message) // the gateway reports a failed challenge
		return
	}
	shown := jsontext.Value(body)
	_ = shown.Indent(jsontext.WithIndent("  ")) // it has just been parsed
	fmt.Printf("\n%s arrived, and its signature %s is good:\n%s\n", message.Name, request.Header.Get("webhook-signature"), shown)
}

// tour subscribes Ada to every event that is served, and has Ben cause some, all through /mcp.
func (r *receiver) tour(ctx context.Context, gateway string) error {
	ada, adaErr := connectSample(ctx, gateway, sandbox.Ada)
	ben, benErr := connectSample(ctx, gateway, sandbox.Ben)
	if err := errors.Join(adaErr, benErr); err != nil {
		return err
	}
	fmt.Println()
	for _, event := range watch.Definitions {
		err := callGateway(ada, gateway, "events/subscribe", fmt.Sprintf(
			`{"name":%q,"arguments":{"workspace":%q},"delivery":{"mode":"webhook","url":%q,"secret":%q}}`, event.Name, sandbox.Acme, r.URL, r.Secret))
		if err != nil {
			fmt.Printf("Ada could not subscribe to %s: %v\n", event.Name, err)
		} else {
			fmt.Println("Ada subscribed to", event.Name)
		}
	}
	fmt.Println("\nBen now assigns her a new task. Sign in to the chat as Ben and write something, to see more.")
	return callGateway(ben, gateway, "tools/call", fmt.Sprintf(
		`{"name":"create_task","arguments":{"workspace":%q,"board_id":%q,"title":"Try MCP Events","assignee_emails":[%q]}}`, sandbox.Acme, sandbox.LaunchBoard, sandbox.Ada))
}

// connectSample registers an MCP client, and presses the buttons that sign a sample person in to it.
func connectSample(ctx context.Context, gateway, email string) (*http.Client, error) {
	const callback = "http://127.0.0.1/callback" // never opened
	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	var code string
	browser := &http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
		if !strings.HasPrefix(next.URL.String(), callback) {
			return nil
		}
		code = next.URL.Query().Get("code")
		return http.ErrUseLastResponse
	}}

	var client struct {
		ID string `json:"client_id"`
	}
	registered, _, err := readReply(browser.Post(gateway+"/register", "application/json", //nolint:bodyclose // readReply does
		strings.NewReader(`{"client_name":"Events demo","token_endpoint_auth_method":"none","redirect_uris":["`+callback+`"]}`)))
	if err := errors.Join(err, json.Unmarshal(registered, &client)); err != nil {
		return nil, err
	}
	flow := oauth2.Config{ClientID: client.ID, RedirectURL: callback, Endpoint: oauth2.Endpoint{
		AuthURL: gateway + "/authorize", TokenURL: gateway + "/token", AuthStyle: oauth2.AuthStyleInParams,
	}}
	verifier := oauth2.GenerateVerifier()
	page, address, err := readReply(browser.Get(flow.AuthCodeURL("demo", oauth2.S256ChallengeOption(verifier)))) //nolint:bodyclose // readReply does
	for _, label := range []string{"", email} {
		action, fields, pressErr := formtest.Press(string(page), address, label)
		if err := errors.Join(err, pressErr); err != nil {
			return nil, err
		}
		page, address, err = readReply(browser.PostForm(action, fields)) //nolint:bodyclose // readReply does
	}
	token, exchangeErr := flow.Exchange(ctx, code, oauth2.VerifierOption(verifier))
	return flow.Client(ctx, token), errors.Join(err, exchangeErr)
}

func callGateway(client *http.Client, gateway, method, params string) error {
	body, _, err := readReply(client.Post(gateway+"/mcp", "application/json", //nolint:bodyclose // readReply does
		bytes.NewReader(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params))))
	var answer struct {
		Error struct {
			Message string `json:"message"`
		} `json:"error"`
		Result struct {
			IsError bool           `json:"isError"`
			Content jsontext.Value `json:"content"`
		} `json:"result"`
	}
	switch err := errors.Join(err, json.Unmarshal(body, &answer)); {
	case err != nil:
		return err
	case answer.Error.Message != "":
		return errors.New(answer.Error.Message)
	case answer.Result.IsError:
		return fmt.Errorf("the tool failed: %s", answer.Result.Content)
	}
	return nil
}

func readReply(response *http.Response, err error) ([]byte, *url.URL, error) {
	if err != nil {
		return nil, &url.URL{}, err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return body, response.Request.URL, err
}
