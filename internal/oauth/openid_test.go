package oauth_test

import (
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"math/big"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/integration/sandbox"
)

type publishedKeys struct {
	Keys []map[string]string `json:"keys"`
}

func (d *deployment) signingKeys() []map[string]string {
	return decode[publishedKeys](d.get("/.well-known/jwks.json").expect(http.StatusOK)).Keys
}

// verifyIDToken checks the signature with the standard library alone.
func (d *deployment) verifyIDToken(token string) (keyID string, claims map[string]any) {
	d.t.Helper()
	bytesOf := func(encoded string) []byte {
		decoded, err := base64.RawURLEncoding.DecodeString(encoded)
		must(d.t, err)
		return decoded
	}
	parts := strings.Split(token, ".")
	var header map[string]string
	must(d.t, json.Unmarshal(bytesOf(parts[0]), &header))
	must(d.t, json.Unmarshal(bytesOf(parts[1]), &claims))
	equal(d.t, "alg", header["alg"], "RS256")
	for _, key := range d.signingKeys() {
		if key["kid"] == header["kid"] {
			public := &rsa.PublicKey{N: new(big.Int).SetBytes(bytesOf(key["n"])), E: int(new(big.Int).SetBytes(bytesOf(key["e"])).Int64())}
			digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
			must(d.t, rsa.VerifyPKCS1v15(public, crypto.SHA256, digest[:], bytesOf(parts[2])))
			equal(d.t, "the private part", key["d"], "")
			return key["kid"], claims
		}
	}
	d.t.Fatal("the ID token's key is not published")
	return "", nil
}

func TestIDTokenHasTheClaimsOfItsScopes(t *testing.T) {
	d := deploy(t)
	client := d.app()
	_, claims := d.verifyIDToken(client.signIn("scope", "openid profile email", "nonce", "n-1").ID)
	for name, want := range map[string]any{
		"iss": d.url, "aud": client.ID, "sub": sandbox.AdaID, "nonce": "n-1", "email": sandbox.Ada, "email_verified": true,
		"name": "Ada Okafor", "iat": float64(d.now().Unix()), "exp": float64(d.now().Add(time.Hour).Unix()),
	} {
		equal(t, name, claims[name], want)
	}

	_, claims = d.verifyIDToken(client.signIn("scope", "openid").ID)
	equal(t, "the claims beside iss, sub, aud, iat and exp", len(claims)-5, 0)
	equal(t, "an ID token without openid", client.signIn("scope", "email").ID, "")
}

func TestUserInfo(t *testing.T) {
	d := deploy(t)
	held := d.app().signIn("resource", d.url+"/agent", "scope", "openid email")
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		answer := d.send(nil, method, "/userinfo", "", "Authorization", "bearer "+held.Access)
		contains(t, answer.expect(http.StatusOK).body, `"sub":"`+sandbox.AdaID+`"`, `"email":"ada@example.com"`, `"email_verified":true`)
	}
	lacks(t, d.get("/userinfo?access_token="+held.Access).expect(http.StatusUnauthorized).header.Get("WWW-Authenticate"), "error")
	contains(t, d.call("/userinfo", held.ID).refused(http.StatusUnauthorized, "invalid_token").header.Get("WWW-Authenticate"), "invalid_token")
}

func TestReplicasAgreeOnTheFirstSigningKey(t *testing.T) {
	d := deploy(t)
	answers := concurrently(6, func() reply { return d.get("/.well-known/jwks.json") })
	for _, answer := range answers {
		equal(t, "the key set", answer.expect(http.StatusOK).body, answers[0].body)
	}
	equal(t, "keys", len(d.signingKeys()), 1)
}

func TestSigningKeysRotateByThemselves(t *testing.T) {
	d := deploy(t)
	client := d.app()
	sign := func() (token, keyID string) {
		token = client.signIn("scope", "openid").ID
		keyID, _ = d.verifyIDToken(token)
		return token, keyID
	}
	_, first := sign()

	d.advance(29*day + time.Hour)
	lastOfFirst, current := sign()
	equal(t, "the key that signs while its successor is announced", current, first)
	announced := d.signingKeys()[1]["kid"]

	d.advance(day)
	_, current = sign()
	equal(t, "the key that signs a day later", current, announced)
	d.verifyIDToken(lastOfFirst)

	d.advance(8 * day)
	equal(t, "keys after a week", len(d.signingKeys()), 1)
	equal(t, "the key that is left", d.signingKeys()[0]["kid"], announced)
}
