package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	clientName   = "Coline Gateway demo"
	maxReplySize = 1 << 20
)

// colineClient follows no redirect, which could take the client's secret elsewhere.
var colineClient = &http.Client{
	Timeout:       30 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type oauthClient struct {
	ClientID     string `json:"client_id"`
	ClientSecret string `json:"client_secret"`
}

// authServer is the part of Coline's OAuth metadata that the demo needs.
type authServer struct {
	Issuer   string `json:"issuer"`
	Register string `json:"registration_endpoint"`
	Revoke   string `json:"revocation_endpoint"`
}

// refusal is a reply other than a success.
type refusal struct {
	status int
	body   []byte
}

func (r refusal) Error() string {
	if !bytes.HasPrefix(r.body, []byte("{")) {
		return fmt.Sprintf("it answered %d %s", r.status, http.StatusText(r.status))
	}
	return fmt.Sprintf("it answered %d %#.300q", r.status, r.body)
}

func discover(ctx context.Context, coline string) (server authServer, err error) {
	if err := ask(ctx, http.MethodGet, coline+"/.well-known/oauth-authorization-server", "", "", &server); err != nil {
		return server, fmt.Errorf("reading the OAuth metadata of %s: %w; check that -coline is the address that you sign in at", coline, err)
	}
	if strings.TrimSuffix(server.Issuer, "/") != coline {
		return server, fmt.Errorf("%s calls itself %q; give that to -coline if you trust it", coline, server.Issuer)
	}
	return server, nil
}

func (s authServer) register(ctx context.Context, callback string) (client oauthClient, err error) {
	if s.Register == "" {
		return client, fmt.Errorf("%s does not let clients register; make one in its developer console and follow docs/deployment.md", s.Issuer)
	}
	metadata, err := json.Marshal(struct {
		Name       string   `json:"client_name"`
		Redirects  []string `json:"redirect_uris"`
		AuthMethod string   `json:"token_endpoint_auth_method"`
	}{clientName, []string{callback}, "client_secret_post"})
	if err == nil {
		err = ask(ctx, http.MethodPost, s.Register, "application/json", string(metadata), &client)
	}
	if err == nil && (client.ClientID == "" || client.ClientSecret == "") {
		err = errors.New("its reply lacks a client id or secret")
	}
	if err != nil {
		return client, fmt.Errorf("registering at %s: %w", s.Issuer, err)
	}
	return client, nil
}

// hasForgotten revokes a token that does not exist, which changes nothing and fails only for an
// unknown client. An outage does not count, since a new client would sign everybody out.
func (s authServer) hasForgotten(ctx context.Context, client oauthClient) bool {
	form := url.Values{"token": {"none"}, "client_id": {client.ClientID}, "client_secret": {client.ClientSecret}}
	refused, ok := errors.AsType[refusal](ask(ctx, http.MethodPost, s.Revoke, "application/x-www-form-urlencoded", form.Encode(), &struct{}{}))
	return ok && bytes.Contains(bytes.ToLower(refused.body), []byte("invalid_client"))
}

func ask(ctx context.Context, method, address, contentType, body string, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return err
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := colineClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize))
	switch {
	case err != nil:
		return err
	case response.StatusCode/100 != 2:
		return refusal{response.StatusCode, reply}
	case json.Unmarshal(reply, into) != nil:
		return errors.New("its reply is not the JSON that OAuth describes")
	}
	return nil
}
