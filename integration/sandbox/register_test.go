package sandbox_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

func TestARegisteredClientHasItsOwnTokens(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	const metadata = `{"client_name":"Mine","redirect_uris":["http://127.0.0.1:9/back"]}`
	register := func(body string) response { return client{site: s}.post("/oauth/register", body) }
	register(`{"redirect_uris":["http://app.test/back"]}`).wantStatus(400).want("error", "invalid_redirect_uri")
	register(`{"redirect_uris":"x"}`).wantStatus(400).want("error", "invalid_client_metadata")
	register(`{"redirect_uris":["app://back"],"token_endpoint_auth_method":"none"}`).want("client_secret", absent)
	made := register(metadata).wantStatus(201).want("token_endpoint_auth_method", "client_secret_basic")

	request := signInRequest("client_id", made.at("client_id"))
	s.visit(authorize+"?"+request.Encode()).wantPage(400, "not registered")
	request.Set("redirect_uri", "http://127.0.0.1:9/back")
	s.visit(authorize+"?"+request.Encode()).wantPage(200, "Mine will act")

	others := s.redeem(s.codeFor(sandbox.Ada), verifier)
	s.send(formRequest("/api/v1/oauth/token", url.Values{
		"client_id": {made.at("client_id")}, "client_secret": {made.at("client_secret")},
		"grant_type": {"refresh_token"}, "refresh_token": {others.at("refresh_token")},
	})).want("error", "invalid_grant")

	for s.Registrations() < 30 {
		register(metadata).wantStatus(201)
	}
	register(metadata).wantStatus(429)
	s.now = s.now.Add(time.Hour)
	register(metadata).wantStatus(201)
}

func TestAReplayedRefreshTokenEndsTheGrantOnlyWhenUnkind(t *testing.T) {
	for unkind, status := range map[bool]int{false: 200, true: 401} {
		s := newSite(t, sandbox.Options{Unkind: unkind})
		first := s.redeem(s.codeFor(sandbox.Ada), verifier)
		third := s.refresh(s.refresh(first))
		s.refresh(first).want("error", "invalid_grant")
		s.holding(third).get("/me/workspaces").wantStatus(status)
	}
}
