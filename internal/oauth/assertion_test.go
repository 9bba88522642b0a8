package oauth_test

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

var base64URL = base64.RawURLEncoding.EncodeToString

// clientKey signs with the standard library alone.
type clientKey struct {
	algorithm, id, keySet string
	sign                  func(signed []byte) []byte
}

func newRSAKey(t *testing.T, id string) clientKey {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	keySet := fmt.Sprintf(`{"keys":[{"kty":"unknown"},{"kty":"RSA","kid":%q,"e":"AQAB","n":%q}]}`, id, base64URL(private.N.Bytes()))
	return clientKey{"RS256", id, keySet, func(signed []byte) []byte {
		digest := sha256.Sum256(signed)
		signature, err := rsa.SignPKCS1v15(nil, private, crypto.SHA256, digest[:])
		must(t, err)
		return signature
	}}
}

func newECKey(t *testing.T, id string) clientKey {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	point, err := private.PublicKey.Bytes()
	must(t, err)
	keySet := fmt.Sprintf(`{"keys":[{"kty":"EC","crv":"P-256","kid":%q,"x":%q,"y":%q}]}`, id, base64URL(point[1:33]), base64URL(point[33:]))
	return clientKey{"ES256", id, keySet, func(signed []byte) []byte {
		digest := sha256.Sum256(signed)
		r, s, err := ecdsa.Sign(rand.Reader, private, digest[:])
		must(t, err)
		return append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...)
	}}
}

// assertion returns the parameters that authenticate a client. A nil among the changes removes a claim.
func (k clientKey) assertion(client app, changes map[string]any) []string {
	claims := map[string]any{
		"iss": client.ID, "sub": client.ID, "aud": client.d.url + "/token", "jti": rand.Text(), "exp": client.d.now().Add(time.Minute).Unix(),
	}
	maps.Copy(claims, changes)
	maps.DeleteFunc(claims, func(_ string, value any) bool { return value == nil })
	payload, err := json.Marshal(claims)
	must(client.d.t, err)
	signed := base64URL(fmt.Appendf(nil, `{"alg":%q,"kid":%q}`, k.algorithm, k.id)) + "." + base64URL(payload)
	return []string{
		"client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
		"client_assertion", signed + "." + base64URL(k.sign([]byte(signed))),
	}
}

func (p *publisher) publishWithKey(d *deployment, key clientKey, more string) app {
	p.serve("/keys", answerWith(http.StatusOK, key.keySet))
	return p.publish(d, "/client", `,"token_endpoint_auth_method":"private_key_jwt","jwks_uri":"`+p.url+`/keys"`+more)
}

func TestAssertionsAreVerified(t *testing.T) {
	p, key := newPublisher(t), newRSAKey(t, "one")
	d := deploy(t, p.reachable)
	client := p.publishWithKey(d, key, "")
	code := client.code()

	unsigned := clientKey{algorithm: "none", sign: func([]byte) []byte { return nil }}
	symmetric := clientKey{algorithm: "HS256", id: "one", sign: func(signed []byte) []byte {
		mac := hmac.New(sha256.New, []byte(key.keySet))
		mac.Write(signed)
		return mac.Sum(nil)
	}}
	for _, bad := range [][]string{
		nil, unsigned.assertion(client, nil), symmetric.assertion(client, nil),
		newRSAKey(t, "one").assertion(client, nil), newECKey(t, "one").assertion(client, nil),
		append(key.assertion(client, nil), "client_assertion_type", "other"),
		key.assertion(client, map[string]any{"iss": "other"}),
		key.assertion(client, map[string]any{"sub": "other"}),
		key.assertion(client, map[string]any{"aud": "https://elsewhere.example/token"}),
		key.assertion(client, map[string]any{"jti": nil}),
		key.assertion(client, map[string]any{"exp": nil}),
		key.assertion(client, map[string]any{"exp": d.now().Add(-2 * time.Minute).Unix()}),
		key.assertion(client, map[string]any{"exp": d.now().Add(day).Unix()}),
		key.assertion(client, map[string]any{"exp": 1e18}),
		key.assertion(client, map[string]any{"nbf": d.now().Add(2 * time.Minute).Unix()}),
	} {
		client.redeem(code, bad...).refused(http.StatusUnauthorized, "invalid_client")
	}

	good := key.assertion(client, nil)
	held := client.redeem(code, good...).tokens()
	for range d.replicas {
		contains(t, client.refresh(held.Refresh, good...).refused(http.StatusUnauthorized, "invalid_client").body, "already used")
	}
	forIssuer := key.assertion(client, map[string]any{"aud": []string{d.url}})
	d.works(client.refresh(held.Refresh, append(forIssuer, "client_id", "")...).tokens().Access)
}

func TestAnAssertionIsOptionalOnlyIfTheDocumentListsNone(t *testing.T) {
	p, key := newPublisher(t), newECKey(t, "one")
	d := deploy(t, p.reachable)
	client := p.publishWithKey(d, key, `,"token_endpoint_auth_methods_supported":["none","private_key_jwt"]`)
	held := client.signIn()
	client.refresh(held.Refresh, newECKey(t, "one").assertion(client, nil)...).refused(http.StatusUnauthorized, "invalid_client")
	d.works(client.refresh(held.Refresh, key.assertion(client, nil)...).tokens().Access)
}

func TestAClientMayReplaceItsKey(t *testing.T) {
	p, first, second := newPublisher(t), newECKey(t, "one"), newECKey(t, "two")
	d := deploy(t, p.reachable)
	client := p.publishWithKey(d, first, "")
	held := client.redeem(client.code(), first.assertion(client, nil)...).tokens()
	for _, key := range []clientKey{first, second} {
		p.serve("/keys", answerWith(http.StatusOK, key.keySet))
		d.advance(10 * time.Second)
		for range d.replicas {
			held = client.refresh(held.Refresh, key.assertion(client, nil)...).tokens()
		}
	}
	client.refresh(held.Refresh, first.assertion(client, nil)...).refused(http.StatusUnauthorized, "invalid_client")
}

func TestARegisteredClientMayBringItsKeys(t *testing.T) {
	d, key := deploy(t), newECKey(t, "")
	client := d.register(`{"token_endpoint_auth_method":"private_key_jwt","redirect_uris":["` + webRedirect + `"],"jwks":` + key.keySet + `}`)
	equal(t, "its secret", client.Secret, "")
	held := client.redeem(client.code(), key.assertion(client, nil)...).tokens()
	client.revoke(held.Access, key.assertion(client, nil)...).expect(http.StatusOK)
	d.stopped(held.Access)
}
