package main

import (
	"context"
	"log"
	"net"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/colineapp/coline-gateway/internal/grant"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	usualGrants   = 100
	keyPrefix     = "coline"
	signInsAtOnce = 128
)

// grantStore is a valkey-server, and an access token for each grant in it.
type grantStore struct {
	*process
	address string
	tokens  []string
}

func (b *bench) newGrantStore(ctx context.Context, count int) (*grantStore, error) {
	log.Printf("storing %d grants", count)
	addresses, err := freeAddresses(1)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(addresses[0])
	arguments := []string{"--bind", host, "--port", port, "--dir", b.dir, "--save", ""}
	if b.persist {
		arguments = append(arguments, "--appendonly", "yes", "--appendfsync", "always", "--appenddirname", port)
	}
	server, err := b.spawn(ctx, "Ready to accept", "valkey-server", arguments...)
	if err != nil {
		return nil, err
	}
	b.cleanups = append(b.cleanups, server.stop)

	grants, closeStore, err := b.openGrants(addresses[0], keyPrefix)
	if err != nil {
		return nil, err
	}
	defer closeStore()
	tokens := make([]string, count)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(signInsAtOnce)
	for i := range tokens {
		group.Go(func() (err error) {
			tokens[i], err = signIn(ctx, grants, "usr_"+strconv.Itoa(i), secret.New())
			return err
		})
	}
	return &grantStore{server, addresses[0], tokens}, group.Wait()
}

func (b *bench) openGrants(address, prefix string) (grants *grant.Store, closeStore func(), err error) {
	keys, err := secret.NewKeyring(b.secretKey)
	if err != nil {
		return nil, nil, err
	}
	valkey, err := store.New(store.Settings{URL: "valkey://" + address, KeyPrefix: prefix})
	if err != nil {
		return nil, nil, err
	}
	return grant.New(grant.Options{Store: valkey, Keys: keys}), valkey.Close, nil
}

func signIn(ctx context.Context, grants *grant.Store, personID, colineToken string) (accessToken string, err error) {
	const clientID, verifier = "https://client.example/metadata.json", "verifier"
	code, err := grants.Create(ctx, grant.SignIn{
		Terms:    grant.Terms{ClientID: clientID, Endpoint: grant.MCP, Scopes: scope.Workspace},
		PersonID: personID, Challenge: secret.Digest(verifier),
		Coline: upstream.Tokens{Access: colineToken, Refresh: secret.New(), Expiry: time.Now().Add(2 * maxRun)},
	})
	if err != nil {
		return "", err
	}
	tokens, err := grants.Redeem(ctx, grant.Redemption{
		Code: code, ClientID: clientID, Verifier: verifier, Check: func(grant.Terms, []byte) error { return nil },
	})
	return tokens.Access, err
}
