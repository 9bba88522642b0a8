package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	clientName      = "Coline Gateway demo"
	registerTimeout = 30 * time.Second
)

// register returns the saved client if Coline still knows it, and otherwise a new one. An outage does not
// count as forgetting, since a new client would sign everybody out.
func register(ctx context.Context, site, callback string, saved upstream.Registration) (upstream.Registration, error) {
	coline, err := upstream.New(config.Config{
		SiteURL: site, Upstream: site, APIPrefix: "/api/v1", PublicURL: strings.TrimSuffix(callback, upstream.CallbackPath),
		ClientID: saved.ClientID, ClientSecret: saved.ClientSecret,
	})
	if err != nil {
		return saved, err
	}
	defer coline.Close()
	ctx, cancel := context.WithTimeout(ctx, registerTimeout)
	defer cancel()
	metadata, err := coline.Metadata(ctx)
	if err != nil {
		return saved, fmt.Errorf("reading the OAuth metadata of %s: %s; check that -coline is the address that you sign in at", site, upstream.Summary(err))
	}
	if strings.TrimSuffix(metadata.Issuer, "/") != site {
		return saved, fmt.Errorf("%s calls itself %q; give that to -coline if you trust it", site, metadata.Issuer)
	}
	if saved.ClientID != "" && !errors.Is(coline.CheckClient(ctx), upstream.ErrClientRefused) {
		return saved, nil
	}
	made, err := coline.Register(ctx, metadata, clientName)
	if err != nil {
		return saved, fmt.Errorf("registering at %s: %s; try again later, or make a client in its developer console and follow docs/deployment.md", site, upstream.Summary(err))
	}
	return made, nil
}
