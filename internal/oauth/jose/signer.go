// Package jose signs ID tokens, publishes their keys, and checks client assertions.
package jose

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/lestrrat-go/jwx/v3/jwa"
	"github.com/lestrrat-go/jwx/v3/jwk"
	"github.com/lestrrat-go/jwx/v3/jws"
	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

// SigningAlgorithm is the one that every OpenID Connect client must know.
const SigningAlgorithm = "RS256"

const (
	rsaBits = 2048
	day     = 24 * time.Hour
	// A key signs for keyTerm. Its successor is published keyNotice before it begins to sign, so that
	// cached key sets already have it, and it stays published for keyRetention afterwards.
	keyTerm      = 30 * day
	keyNotice    = day
	keyRetention = 7 * day
	maxKeys      = 4
)

// Signer holds the signing keys that all replicas share. It makes and replaces them as it is used.
type Signer struct {
	Store *store.Store
	Keys  *secret.Keyring
	Log   *zap.Logger
	Now   func() time.Time

	loading singleflight.Group
}

type signingKey struct {
	ID        string         `json:"id"`
	SignsFrom int64          `json:"signs_from"`
	Public    jsontext.Value `json:"public"`
	Sealed    []byte         `json:"sealed"`
}

func (k signingKey) purpose() string {
	return "signing key:" + k.ID
}

func (k signingKey) age(now time.Time) time.Duration {
	return now.Sub(time.Unix(k.SignsFrom, 0))
}

// Sign returns a JWT of the claims.
func (s *Signer) Sign(ctx context.Context, claims any) (string, error) {
	keys, err := s.load(ctx)
	if err != nil {
		return "", err
	}
	key := keys[signingIndex(keys, s.Now())]
	encoded, err := s.Keys.Open(key.Sealed, key.purpose())
	if err != nil {
		return "", err
	}
	private, err := x509.ParsePKCS8PrivateKey(encoded)
	if err != nil {
		return "", fmt.Errorf("reading the signing key: %w", err)
	}
	headers := jws.NewHeaders()
	payload, err := json.Marshal(claims)
	if err := errors.Join(err, headers.Set(jws.KeyIDKey, key.ID), headers.Set(jws.TypeKey, "JWT")); err != nil {
		return "", err
	}
	signed, err := jws.Sign(payload, jws.WithKey(jwa.RS256(), private, jws.WithProtectedHeaders(headers)))
	return string(signed), err
}

// PublicKeys returns the JWKs that verify what Sign has lately returned, or soon will.
func (s *Signer) PublicKeys(ctx context.Context) ([]jsontext.Value, error) {
	keys, err := s.load(ctx)
	public := make([]jsontext.Value, len(keys))
	for i, key := range keys {
		public[i] = key.Public
	}
	return public, err
}

func signingIndex(keys []signingKey, now time.Time) int {
	i := len(keys) - 1
	for i > 0 && keys[i].age(now) < 0 {
		i--
	}
	return i
}

var replaceScript = valkey.NewLuaScript(`
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return false end
return redis.call('SET', KEYS[1], ARGV[2])`)

// load returns the keys, oldest first. Callers share one load, since making a key is slow.
func (s *Signer) load(ctx context.Context) ([]signingKey, error) {
	loaded, err, _ := s.loading.Do("", func() (any, error) {
		for {
			keys, err := s.loadOnce(context.WithoutCancel(ctx))
			if !errors.Is(err, store.ErrNotFound) { // else another replica wrote first
				return keys, err
			}
		}
	})
	return loaded.([]signingKey), err
}

func (s *Signer) loadOnce(ctx context.Context) ([]signingKey, error) {
	name := s.Store.Key("signing", "keys")
	var keys []signingKey
	stored, err := s.Store.Get(ctx, name)
	if err == nil {
		err = json.Unmarshal([]byte(stored), &keys)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	if keys, err = s.maintain(keys); err != nil {
		return nil, err
	}
	updated, err := json.Marshal(keys)
	if err == nil && string(updated) != stored {
		_, err = s.Store.Run(ctx, replaceScript, []string{name}, []string{stored, string(updated)})
	}
	return keys, err
}

// maintain drops, reseals and adds keys as their times come.
func (s *Signer) maintain(keys []signingKey) ([]signingKey, error) {
	now := s.Now()
	for len(keys) > maxKeys || len(keys) > 1 && keys[1].age(now) > keyRetention {
		keys = keys[1:]
	}
	canSign := false
	for i, key := range keys {
		private, err := s.Keys.Open(key.Sealed, key.purpose())
		if err == nil && s.Keys.Stale(key.Sealed) {
			keys[i].Sealed = s.Keys.Seal(private, key.purpose())
		}
		canSign = canSign || err == nil && i == signingIndex(keys, now)
	}

	switch {
	case !canSign:
		if len(keys) > 0 {
			s.Log.Error("the signing key does not open with secret_key or previous_secret_keys; making another")
		}
		return s.add(keys, now)
	case keys[len(keys)-1].age(now) >= keyTerm-keyNotice:
		return s.add(keys, now.Add(keyNotice))
	}
	return keys, nil
}

func (s *Signer) add(keys []signingKey, signsFrom time.Time) ([]signingKey, error) {
	private, err := rsa.GenerateKey(rand.Reader, rsaBits)
	if err != nil {
		return nil, err
	}
	public, err := jwk.Import(&private.PublicKey)
	if err != nil {
		return nil, err
	}
	err = errors.Join(jwk.AssignKeyID(public), public.Set(jwk.AlgorithmKey, jwa.RS256()), public.Set(jwk.KeyUsageKey, jwk.ForSignature))
	encodedPublic, publicErr := json.Marshal(public)
	encodedPrivate, privateErr := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(err, publicErr, privateErr); err != nil {
		return nil, fmt.Errorf("encoding a signing key: %w", err)
	}
	key := signingKey{SignsFrom: signsFrom.Unix(), Public: encodedPublic}
	key.ID, _ = public.KeyID()
	key.Sealed = s.Keys.Seal(encodedPrivate, key.purpose())
	return append(keys, key), nil
}
