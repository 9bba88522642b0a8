package jose

import (
	"crypto/rsa"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/lestrrat-go/jwx/v3/jwa"
	"github.com/lestrrat-go/jwx/v3/jwk"
	"github.com/lestrrat-go/jwx/v3/jws"
	"github.com/lestrrat-go/jwx/v3/jwt"
)

const (
	maxClientKeys = 20
	// A larger key would let a stranger make each check slow.
	maxRSABits = 8192
)

// AssertionAlgorithms are those that a client may sign with. None uses a shared secret.
var AssertionAlgorithms = []string{"RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"}

// KeySet holds a client's public keys.
type KeySet []jwk.Key

// ParseKeySet reads a JWKS. It passes over keys that it cannot verify with, as RFC 7517 asks.
func ParseKeySet(document []byte) (KeySet, error) {
	var listed struct {
		Keys []jsontext.Value `json:"keys"`
	}
	if json.Unmarshal(document, &listed) != nil || len(listed.Keys) > maxClientKeys {
		return nil, errors.New("it is not a JWK set of at most 20 keys")
	}
	var set KeySet
	for _, encoded := range listed.Keys {
		if key, err := jwk.ParseKey(encoded); err == nil && canVerify(key) {
			set = append(set, key)
		}
	}
	if len(set) == 0 {
		return nil, errors.New("it holds no public signing key")
	}
	return set, nil
}

func canVerify(key jwk.Key) bool {
	private, err := jwk.IsPrivateKey(key) // fails for a shared secret
	if use, _ := key.KeyUsage(); err != nil || private || use == string(jwk.ForEncryption) {
		return false
	}
	public, err := jwk.PublicRawKeyOf(key)
	asRSA, isRSA := public.(*rsa.PublicKey)
	return err == nil && (!isRSA || rsaBits <= asRSA.N.BitLen() && asRSA.N.BitLen() <= maxRSABits)
}

// Assertion is a client's JWT. Its claims mean nothing until [Assertion.SignedBy] says so.
type Assertion struct {
	Issuer, Subject, ID string
	Audience            []string
	Expires, NotBefore  time.Time

	compact   []byte
	algorithm jwa.SignatureAlgorithm
	keyID     string
}

// ParseAssertion reads a JWT that is signed with one of [AssertionAlgorithms].
func ParseAssertion(compact string) (Assertion, bool) {
	a := Assertion{compact: []byte(compact)}
	message, err := jws.Parse(a.compact, jws.WithCompact())
	if err != nil {
		return Assertion{}, false
	}
	headers := message.Signatures()[0].ProtectedHeaders()
	a.algorithm, _ = headers.Algorithm()
	a.keyID, _ = headers.KeyID()
	claims := jwt.New()
	if !slices.Contains(AssertionAlgorithms, a.algorithm.String()) || json.Unmarshal(message.Payload(), claims) != nil {
		return Assertion{}, false
	}
	a.Issuer, _ = claims.Issuer()
	a.Subject, _ = claims.Subject()
	a.ID, _ = claims.JwtID()
	a.Audience, _ = claims.Audience()
	a.Expires, _ = claims.Expiration()
	a.NotBefore, _ = claims.NotBefore()
	return a, true
}

// SignedBy reports whether one of the keys made the assertion's signature.
func (a Assertion) SignedBy(set KeySet) bool {
	return slices.ContainsFunc(set, func(key jwk.Key) bool {
		if id, _ := key.KeyID(); a.keyID != "" && id != "" && a.keyID != id {
			return false
		}
		_, err := jws.Verify(a.compact, jws.WithCompact(), jws.WithKey(a.algorithm, key))
		return err == nil
	})
}

// AuthTime returns an ID token's auth_time, or 0 if it has none. It checks no signature, so the token
// must have come straight from its issuer's token endpoint (OpenID Connect Core §3.1.3.7).
func AuthTime(idToken string) int64 {
	var claims struct {
		AuthTime float64 `json:"auth_time"`
	}
	if message, err := jws.ParseString(idToken); err != nil || json.Unmarshal(message.Payload(), &claims) != nil {
		return 0
	}
	return int64(claims.AuthTime)
}
