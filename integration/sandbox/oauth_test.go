package sandbox_test

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

const (
	authorize = "/api/v1/oauth/authorize"
	// The example pair of RFC 7636, appendix B.
	verifier  = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk"
	challenge = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
)

func signInRequest(name, value string) url.Values {
	params := url.Values{
		"response_type": {"code"}, "client_id": {"gateway"}, "redirect_uri": {callback}, "state": {"xyz"},
		"scope": {"openid email workspace.read"}, "code_challenge": {challenge}, "code_challenge_method": {"S256"},
	}
	params.Set(name, value)
	return params
}

func (r response) callbackParams() url.Values {
	r.t.Helper()
	query, ok := strings.CutPrefix(r.wantStatus(303).Header().Get("Location"), callback+"?")
	params, err := url.ParseQuery(query)
	if !ok || err != nil || params.Get("iss") != siteURL || params.Get("state") != "xyz" {
		r.t.Fatalf("redirected to %s", r.Header().Get("Location"))
	}
	return params
}

func (s *site) codeFor(email string) string {
	return s.send(formRequest(authorize, signInRequest("person", email))).callbackParams().Get("code")
}

func (s *site) asGateway(endpoint string, form url.Values) response {
	r := formRequest("/api/v1/oauth/"+endpoint, form)
	r.SetBasicAuth("gateway", url.QueryEscape("s3cret+/"))
	return s.send(r)
}

func (s *site) redeem(code, verifier string) response {
	return s.asGateway("token", url.Values{
		"grant_type": {"authorization_code"}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {callback},
	})
}

func (s *site) refresh(tokens response) response {
	return s.asGateway("token", url.Values{"grant_type": {"refresh_token"}, "refresh_token": {tokens.at("refresh_token")}})
}

func (s *site) holding(tokens response) client { return client{s, tokens.at("access_token")} }

func TestSignInPageOrdersItsButtons(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	for hint, want := range map[string][]string{
		`"><b>`:                 {sandbox.Ada, sandbox.Ben, sandbox.Chloe, sandbox.Dev, "true"},
		"dev.patel@example.com": {sandbox.Dev, sandbox.Ada, sandbox.Ben, sandbox.Chloe, "true"},
	} {
		html := s.visit(authorize+"?"+signInRequest("login_hint", hint).Encode()).wantPage(200, ">Deny<").Body.String()
		var got []string
		for _, button := range regexp.MustCompile(`<button[^>]* value="(.*?)"`).FindAllStringSubmatch(html, -1) {
			got = append(got, button[1])
		}
		if !slices.Equal(got, want) || strings.Contains(html, "<b>") {
			t.Errorf("hint %s gave buttons %v in\n%s", hint, got, html)
		}
	}
}

func TestSignInRefusals(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	for _, test := range []struct{ name, value, want string }{
		{"deny", "true", "access_denied"},
		{"scope", "workspace.read apps.read", "invalid_scope"},
		{"resource", siteURL + ".example/mcp", "invalid_target"},
		{"code_challenge_method", "plain", "invalid_request"},
		{"response_type", "token", "unsupported_response_type"},
		{"prompt", "none", "consent_required"},
	} {
		got := s.send(formRequest(authorize, signInRequest(test.name, test.value))).callbackParams().Get("error")
		if got != test.want {
			t.Errorf("%s=%s gave %q, want %q", test.name, test.value, got, test.want)
		}
	}
	s.visit(authorize+"?"+signInRequest("redirect_uri", callback+"/").Encode()).wantPage(400, "not registered")
}

func TestCodeWorksOnceAndOnlyWithItsVerifier(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	s.redeem(s.codeFor(sandbox.Ben), "wrong").want("error", "invalid_grant")

	code := s.codeFor(sandbox.Ben)
	ben := s.holding(s.redeem(code, verifier).want("expires_in", "3600"))
	s.redeem(code, verifier).want("error", "invalid_grant")
	ben.get("/oauth/userinfo").want("sub", sandbox.BenID).want("email", sandbox.Ben).want("name", absent)
	ben.get(acme + "/members").wantStatus(200)
	ben.get(acme+"/taskboards").wantError(403, "OAUTH_SCOPE_FORBIDDEN")
	if secrets := s.Secrets(); !slices.Contains(secrets, code) || !slices.Contains(secrets, ben.token) {
		t.Errorf("Secrets() = %v", secrets)
	}

	code = s.codeFor(sandbox.Ben)
	s.now = s.now.Add(10 * time.Minute)
	s.redeem(code, verifier).want("error", "invalid_grant")
}

func TestClientMustAuthenticate(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	body := `{"grant_type":"refresh_token","refresh_token":"x","client_id":"gateway","client_secret":`
	client{site: s}.post("/oauth/token", body+`"wrong"}`).wantStatus(401).want("error", "invalid_client")
	client{site: s}.post("/oauth/token", body+`"s3cret+/"}`).wantStatus(400).want("error", "invalid_grant")
}

func TestRefreshTokenWorksOnce(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	first := s.redeem(s.codeFor(sandbox.Ada), verifier)
	s.ExpireAccessTokens()
	s.holding(first).get("/me/workspaces").wantError(401, "INVALID_TOKEN").
		wantHeader("WWW-Authenticate", `Bearer resource_metadata="`+siteURL+`/.well-known/oauth-protected-resource"`)

	second := s.refresh(first)
	s.refresh(first).want("error", "invalid_grant")
	s.holding(second).get("/me/workspaces").wantStatus(200)
	client{s, second.at("refresh_token")}.get("/me/workspaces").wantStatus(401)
	if s.Refreshes() != 2 || s.ActiveGrants(sandbox.Ada) != 1 {
		t.Errorf("%d refreshes and %d grants, want 2 and 1", s.Refreshes(), s.ActiveGrants(sandbox.Ada))
	}

	s.now = s.now.Add(time.Hour)
	s.holding(second).get("/oauth/userinfo").wantStatus(401).wantHeader("WWW-Authenticate", `Bearer error="invalid_token"`)
}

func TestRevokeAndDisconnectEndBothTokens(t *testing.T) {
	s := newSite(t, sandbox.Options{})
	revoked, disconnected := s.redeem(s.codeFor(sandbox.Ada), verifier), s.redeem(s.codeFor(sandbox.Ben), verifier)
	other := s.as(sandbox.Ada)
	s.asGateway("revoke", url.Values{"token": {revoked.at("access_token")}}).wantStatus(200)
	s.Disconnect(sandbox.Ben)
	for _, tokens := range []response{revoked, disconnected} {
		s.holding(tokens).get("/me/workspaces").wantStatus(401)
		s.refresh(tokens).want("error", "invalid_grant")
	}
	other.get("/oauth/userinfo").want("name", "Ada Okafor").want("picture", "<nil>")
}
