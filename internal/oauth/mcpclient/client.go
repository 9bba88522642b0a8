// Package mcpclient knows the OAuth clients that sign in at the gateway: those that register, and
// those whose id is the URL of a metadata document.
package mcpclient

import (
	"context"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/httpx/outbound"
	"github.com/colineapp/coline-gateway/internal/oauth/jose"
	"github.com/colineapp/coline-gateway/internal/store"
)

// The ways in which a client proves who it is.
const (
	MethodNone          = "none"
	MethodSecretBasic   = "client_secret_basic"
	MethodSecretPost    = "client_secret_post"
	MethodPrivateKeyJWT = "private_key_jwt"
)

// The grant types.
const (
	GrantCode    = "authorization_code"
	GrantRefresh = "refresh_token"
)

// What the gateway supports, as its metadata lists it.
var (
	AuthMethods = []string{MethodNone, MethodSecretBasic, MethodSecretPost, MethodPrivateKeyJWT}
	GrantTypes  = []string{GrantCode, GrantRefresh}
)

// Client is an MCP client. Everything but the host of a document's URL is its own claim.
type Client struct {
	Metadata
	ID           string `json:"-"`
	SecretDigest string `json:"secret_digest,omitempty"`

	// alsoPublic says that a document lists none beside its own method.
	alsoPublic bool
}

// Options are what a [Directory] works with.
type Options struct {
	Config   config.Config
	Store    *store.Store
	Outbound *outbound.Client
	// Audiences are the values of aud that name this server in a client assertion.
	Audiences []string
	Log       *zap.Logger
	Now       func() time.Time
}

// Directory registers, finds and authenticates clients.
type Directory struct {
	Options
	Policy

	documents *remote[Client]
	keySets   *remote[jose.KeySet]
}

// NewDirectory touches no network.
func NewDirectory(options Options) (*Directory, error) {
	policy, err := NewPolicy(options.Config)
	if err != nil {
		return nil, err
	}
	parseKeySet := func(_ string, body []byte) (jose.KeySet, error) { return jose.ParseKeySet(body) }
	return &Directory{
		Options:   options,
		Policy:    policy,
		documents: newRemote(options, "metadata document", maxDocumentBytes, parseDocument),
		keySets:   newRemote(options, "key set", maxKeySetBytes, parseKeySet),
	}, nil
}

// Close drops the cached documents.
func (d *Directory) Close() {
	d.documents.cache.Close()
	d.keySets.cache.Close()
}

// Find returns the client with an id.
func (d *Directory) Find(ctx context.Context, id string) (Client, error) {
	switch {
	case id == "":
		return Client{}, oautherr.New(oautherr.InvalidClient, "client_id is missing.")
	case isRegisteredID(id):
		return d.findRegistered(ctx, id)
	case !strings.HasPrefix(id, "https://"):
		return Client{}, errNotRegistered
	case !isDocumentURL(id):
		return Client{}, oautherr.New(oautherr.InvalidClient,
			"A client_id URL needs a path, at most %d characters, and no fragment, user or dot segment.", maxURILength)
	case d.refusesDocument(id):
		return Client{}, errNotPermitted
	}
	return d.documents.get(ctx, id)
}
