package jose_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/internal/oauth/jose"
)

func FuzzAssertion(f *testing.F) {
	encode := base64.RawURLEncoding.EncodeToString
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	keySet := `{"keys":[{"kty":"OKP","crv":"Ed25519","x":"` + encode(private.Public().(ed25519.PublicKey)) + `"}]}`
	signed := encode([]byte(`{"alg":"EdDSA"}`)) + "." + encode([]byte(`{"sub":"client"}`))
	genuine := signed + "." + encode(ed25519.Sign(private, []byte(signed)))
	f.Add(genuine, keySet)
	f.Add(encode([]byte(`{"alg":"none"}`))+".e30.", keySet)
	f.Add(genuine, `{"keys":[{"kty":"OKP","crv":"Ed25519","x":"AA"},{"kty":"RSA","n":"AA","e":""},{"kty":"EC","crv":"P-256","x":"AA","y":"AA"}]}`)

	f.Fuzz(func(t *testing.T, compact, document string) {
		keys, _ := jose.ParseKeySet([]byte(document))
		assertion, ok := jose.ParseAssertion(compact)
		verified := ok && assertion.SignedBy(keys)
		if document != keySet {
			return
		}
		if compact == genuine && !verified || verified && (assertion.Subject != "client" || strings.Count(compact, ".") != 2) {
			t.Fatalf("%q: verified is %v", compact, verified)
		}
	})
}
