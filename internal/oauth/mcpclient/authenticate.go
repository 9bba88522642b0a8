package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/oauth/jose"
	"github.com/colineapp/coline-gateway/internal/secret"
)

const (
	assertionType        = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
	maxAssertionLifetime = time.Hour
	clockSkew            = time.Minute
	keyRefetchPause      = 5 * time.Second
)

// Credentials are what a request says of its client.
type Credentials struct {
	ID, Secret               string
	AssertionType, Assertion string
}

func unauthenticated(format string, args ...any) error {
	return oautherr.New(oautherr.InvalidClient, format, args...)
}

// Authenticate returns the client that the credentials prove. A secret may come by either method.
func (d *Directory) Authenticate(ctx context.Context, credentials Credentials) (Client, error) {
	var assertion jose.Assertion
	if credentials.Assertion != "" {
		var ok bool
		if assertion, ok = jose.ParseAssertion(credentials.Assertion); !ok || credentials.AssertionType != assertionType {
			return Client{}, unauthenticated("client_assertion must be a JWT signed with a private key, of the type %s.", assertionType)
		}
	}
	client, err := d.Find(ctx, cmp.Or(credentials.ID, assertion.Subject))
	switch {
	case err != nil, client.AuthMethod == MethodNone:
	case client.AuthMethod != MethodPrivateKeyJWT:
		if !secret.Matches(credentials.Secret, client.SecretDigest) {
			err = unauthenticated("client_secret is missing or wrong.")
		}
	case credentials.Assertion != "":
		err = d.verify(ctx, client, assertion)
	case !client.alsoPublic:
		err = unauthenticated("This client uses %s, and must send a client_assertion.", MethodPrivateKeyJWT)
	}
	if errors.Is(err, errMaintenance) {
		// At invalid_client, a client throws its tokens away.
		err = fmt.Errorf("%w: %w", ErrUnreachable, errMaintenance)
	}
	if err != nil {
		return Client{}, err
	}
	return client, nil
}

// verify follows RFC 7523 §3.
func (d *Directory) verify(ctx context.Context, client Client, assertion jose.Assertion) error {
	now := d.Now()
	validFor := assertion.Expires.Add(clockSkew).Sub(now)
	switch {
	case assertion.Issuer != client.ID || assertion.Subject != client.ID:
		return unauthenticated("The assertion's iss and sub must both be the client_id.")
	case !slices.ContainsFunc(assertion.Audience, func(name string) bool { return slices.Contains(d.Audiences, name) }):
		return unauthenticated("The assertion's aud must be this server's issuer or token endpoint.")
	case validFor <= 0 || assertion.NotBefore.After(now.Add(clockSkew)):
		return unauthenticated("The assertion has expired, has no exp, or is not valid yet.")
	case validFor > maxAssertionLifetime+2*clockSkew:
		return unauthenticated("The assertion's exp must be within an hour.")
	case assertion.ID == "":
		return unauthenticated("The assertion needs a jti.")
	}
	signed, err := d.signedByClient(ctx, client, assertion)
	if err != nil {
		return err
	}
	if !signed {
		return unauthenticated("The assertion is not signed by any of the client's keys.")
	}

	key := d.Store.Key(secret.Digest(client.ID+" "+assertion.ID), "assertion")
	fresh, err := d.Store.SetNew(ctx, key, "1", validFor+clockSkew)
	if err == nil && !fresh {
		return unauthenticated("The assertion was already used. Make a new one, with a new jti.")
	}
	return err
}

func (d *Directory) signedByClient(ctx context.Context, client Client, assertion jose.Assertion) (bool, error) {
	if client.KeySetURL == "" {
		keys, err := jose.ParseKeySet(client.KeySet)
		return assertion.SignedBy(keys), err
	}
	keys, err := d.keySets.get(ctx, client.KeySetURL)
	if err != nil || assertion.SignedBy(keys) {
		return err == nil, err
	}
	// The client may have begun to sign with a key that the cached set lacks.
	keys, err = d.keySets.getNewerThan(ctx, client.KeySetURL, keyRefetchPause)
	return assertion.SignedBy(keys), err
}
