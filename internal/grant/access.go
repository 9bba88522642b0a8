package grant

import (
	"context"
	"sync"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/upstream"
)

// Access is an admitted caller, and the credential with which its calls reach Coline.
type Access struct {
	GrantID, PrincipalID, PersonID, ClientID string
	Scopes                                   scope.Set
	ClientName, RedirectURI                  string
	// ReadOnly is the person's own choice. It leaves Scopes whole, since asking for more would not lift it.
	ReadOnly bool
	// RateKey is where the principal's limits are counted.
	RateKey string

	grants *Store
	mu     sync.Mutex
	sealed []byte // opened at the first use, since many requests never reach Coline
	coline colineAccess
}

// Token implements [upstream.Credential].
func (a *Access) Token(ctx context.Context) (string, error) {
	current, err := a.current(ctx)
	if err != nil {
		return "", err
	}
	if current.due(a.grants.Now()) {
		return a.Renew(ctx, current.token)
	}
	return current.token, nil
}

// Renew implements [upstream.Credential]. When it gives [upstream.ErrSignedOut], the grant has ended.
func (a *Access) Renew(ctx context.Context, rejected string) (string, error) {
	renewed, err := a.grants.renew(ctx, a.ref(), rejected)
	if err != nil {
		return "", err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.coline, a.sealed = renewed, nil
	return renewed.token, nil
}

func (a *Access) ref() ref {
	return ref{principal: a.PrincipalID, grant: a.GrantID}
}

func (a *Access) current(ctx context.Context) (colineAccess, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sealed == nil {
		return a.coline, nil
	}
	opened, err := a.grants.openColineAccess(a.ref(), a.sealed)
	if err != nil {
		return colineAccess{}, err
	}
	if a.grants.Keys.Stale(a.sealed) {
		a.reseal(ctx)
	}
	a.coline, a.sealed = opened, nil
	return opened, nil
}

// reseal does not fail the call: the next one tries again.
func (a *Access) reseal(ctx context.Context) {
	rec, err := a.grants.read(ctx, a.ref())
	if err == nil {
		err = a.grants.reseal(ctx, a.ref(), rec)
	}
	if err != nil {
		a.grants.Log.Warn("a grant was not resealed", a.ref().logField(), zap.Error(err))
	}
}

var _ upstream.Credential = (*Access)(nil)
