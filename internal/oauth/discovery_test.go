package oauth_test

import (
	"fmt"
	"net/http"
	"testing"
)

func TestChallengeLeadsToTheMetadata(t *testing.T) {
	d := deploy(t)
	equal(t, "the challenge", d.get("/mcp").expect(http.StatusUnauthorized).header.Get("WWW-Authenticate"),
		`Bearer resource_metadata="`+d.url+`/.well-known/oauth-protected-resource/mcp", scope="`+tableScopes+`"`)

	for _, path := range []string{"/.well-known/oauth-protected-resource", "/.well-known/oauth-protected-resource/mcp"} {
		resource := decode[map[string]any](d.get(path).expect(http.StatusOK))
		equal(t, "resource", fmt.Sprint(resource["resource"]), d.url+"/mcp")
		equal(t, "authorization_servers", fmt.Sprint(resource["authorization_servers"]), "["+d.url+"]")
		equal(t, "scopes_supported", fmt.Sprint(resource["scopes_supported"]), "["+tableScopes+"]")
	}
	for _, path := range []string{"/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"} {
		server := decode[map[string]any](d.get(path).expect(http.StatusOK))
		for name, want := range map[string]string{
			"issuer":                                         d.url,
			"authorization_endpoint":                         d.url + "/authorize",
			"token_endpoint":                                 d.url + "/token",
			"registration_endpoint":                          d.url + "/register",
			"revocation_endpoint":                            d.url + "/revoke",
			"userinfo_endpoint":                              d.url + "/userinfo",
			"jwks_uri":                                       d.url + "/.well-known/jwks.json",
			"code_challenge_methods_supported":               "[S256]",
			"token_endpoint_auth_methods_supported":          "[none client_secret_basic client_secret_post private_key_jwt]",
			"subject_types_supported":                        "[public]",
			"id_token_signing_alg_values_supported":          "[RS256]",
			"client_id_metadata_document_supported":          "true",
			"authorization_response_iss_parameter_supported": "true",
		} {
			equal(t, name, fmt.Sprint(server[name]), want)
		}
		d.send(nil, http.MethodHead, path, "").expect(http.StatusOK)
	}
}

func TestBrowserClientsCanCallFromAnyOrigin(t *testing.T) {
	d := deploy(t)
	for _, path := range []string{
		"/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-authorization-server", "/.well-known/jwks.json",
		"/register", "/token", "/revoke", "/userinfo",
	} {
		const asked = "authorization,content-type,mcp-protocol-version"
		preflight := d.send(nil, http.MethodOptions, path, "", "Origin", "http://localhost:6274", "Access-Control-Request-Headers", asked)
		equal(t, path+" allowed origin", preflight.expect(http.StatusNoContent).header.Get("Access-Control-Allow-Origin"), "*")
		equal(t, path+" allowed headers", preflight.header.Get("Access-Control-Allow-Headers"), asked)
	}
	refused := d.get("/userinfo", "Origin", "http://localhost:6274").expect(http.StatusUnauthorized)
	equal(t, "an error's allowed origin", refused.header.Get("Access-Control-Allow-Origin"), "*")
	contains(t, refused.header.Get("Access-Control-Expose-Headers"), "WWW-Authenticate")
	equal(t, "a page's allowed origin", d.get("/connections").header.Get("Access-Control-Allow-Origin"), "")
}

func TestOtherMethodsAreRefused(t *testing.T) {
	d := deploy(t)
	equal(t, "Allow", d.get("/token").refused(http.StatusMethodNotAllowed, "invalid_request").header.Get("Allow"), "POST")
	d.get("/connections/disconnect").page(http.StatusMethodNotAllowed)
	d.send(nil, http.MethodHead, "/oauth/callback", "").expect(http.StatusMethodNotAllowed)
}
