package upstream

import (
	"context"
	"errors"
)

// ErrSignedOut means that Coline no longer honours the person's sign-in.
var ErrSignedOut = errors.New("the sign-in at Coline has ended")

// Credential supplies one person's Coline access token. It is safe for concurrent use. An error that
// is not [ErrSignedOut] means that no token can be had just now.
type Credential interface {
	// Token returns a token that is thought to be valid.
	Token(ctx context.Context) (string, error)
	// Renew returns a token to replace one that Coline answered with 401.
	Renew(ctx context.Context, rejected string) (string, error)
}

// FixedToken is a [Credential] that cannot be renewed.
type FixedToken string

// Token implements [Credential].
func (t FixedToken) Token(context.Context) (string, error) {
	return string(t), nil
}

// Renew implements [Credential].
func (FixedToken) Renew(context.Context, string) (string, error) {
	return "", ErrSignedOut
}
