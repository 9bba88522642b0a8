package mcpclient

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/grant/oautherr"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

const (
	// IDPrefix begins the id of every client that registered here.
	IDPrefix     = "cgw_client_"
	idSize       = 16
	secretPrefix = "cgw_secret_"

	// Anyone may register, so registrations that nobody has signed in with share a fixed space.
	maxUnused       = 10_000
	maxRecordBytes  = 8 << 10
	unusedLifetime  = 7 * 24 * time.Hour
	inUseLifetime   = 400 * 24 * time.Hour // far past the grants', so that a client can come back
	registrationTag = "clients"
)

var errNotRegistered = oautherr.New(oautherr.InvalidClient,
	"The client is not registered, or its registration has expired. Register again.")

// Registration is RFC 7591's answer.
type Registration struct {
	Metadata
	ID              string   `json:"client_id"`
	IssuedAt        int64    `json:"client_id_issued_at"`
	Secret          string   `json:"client_secret,omitempty"`
	SecretExpiresAt *int64   `json:"client_secret_expires_at,omitempty"`
	ResponseTypes   []string `json:"response_types"`
}

func isRegisteredID(id string) bool {
	return secret.HasForm(id, IDPrefix, 2*idSize)
}

// Every script here takes these keys, and the client's id as its first argument.
func (d *Directory) runOnRegistration(ctx context.Context, script *valkey.Lua, id string, args ...string) (valkey.ValkeyMessage, error) {
	keys := []string{
		d.Store.Key(registrationTag, "used", id),
		d.Store.Key(registrationTag, "unused"),
		d.Store.Key(registrationTag, "unused", "expiry"),
	}
	return d.Store.Run(ctx, script, keys, append([]string{id}, args...))
}

// registerScript clears a few expired entries for each that it adds, and the oldest when it is full.
var registerScript = valkey.NewLuaScript(`
local now, lifetime = tonumber(ARGV[3]), tonumber(ARGV[4])
local surplus = math.max(redis.call('ZCOUNT', KEYS[3], '-inf', now), redis.call('ZCARD', KEYS[3]) + 1 - tonumber(ARGV[5]))
if surplus > 0 then
	for _, id in ipairs(redis.call('ZRANGE', KEYS[3], 0, math.min(surplus, 100) - 1)) do
		redis.call('HDEL', KEYS[2], id)
		redis.call('ZREM', KEYS[3], id)
	end
end
redis.call('HSET', KEYS[2], ARGV[1], ARGV[2])
redis.call('ZADD', KEYS[3], now + lifetime, ARGV[1])
redis.call('EXPIRE', KEYS[2], lifetime)
return redis.call('EXPIRE', KEYS[3], lifetime)`)

var findScript = valkey.NewLuaScript(`
local used = redis.call('GET', KEYS[1])
if used then return used end
local expiry = redis.call('ZSCORE', KEYS[3], ARGV[1])
if not expiry or tonumber(expiry) <= tonumber(ARGV[2]) then return false end
return redis.call('HGET', KEYS[2], ARGV[1])`)

var keepScript = valkey.NewLuaScript(`
redis.call('SET', KEYS[1], ARGV[2], 'EX', ARGV[3])
redis.call('HDEL', KEYS[2], ARGV[1])
return redis.call('ZREM', KEYS[3], ARGV[1])`)

func parseRegistration(body []byte) (Metadata, error) {
	var metadata Metadata
	if json.Unmarshal(body, &metadata) != nil {
		return Metadata{}, badMetadata("The body must be one JSON object of RFC 7591 client metadata, with no repeated names.")
	}
	metadata.AuthMethod = cmp.Or(metadata.AuthMethod, MethodSecretBasic)
	if refused := metadata.normalize(); refused != nil {
		return Metadata{}, refused
	}
	return metadata, nil
}

// Register stores the client that an RFC 7591 request describes.
func (d *Directory) Register(ctx context.Context, body []byte) (Registration, error) {
	metadata, err := parseRegistration(body)
	if err != nil {
		return Registration{}, err
	}
	client := Client{Metadata: metadata, ID: IDPrefix + hex.EncodeToString(secret.Bytes(idSize))}
	registration := Registration{Metadata: metadata, ID: client.ID, IssuedAt: d.Now().Unix(), ResponseTypes: []string{"code"}}
	if metadata.AuthMethod == MethodSecretBasic || metadata.AuthMethod == MethodSecretPost {
		registration.Secret, registration.SecretExpiresAt = secretPrefix+secret.New(), new(int64)
		client.SecretDigest = secret.Digest(registration.Secret)
	}
	record, err := json.Marshal(client)
	if err != nil {
		return Registration{}, err
	}
	if len(record) > maxRecordBytes {
		return Registration{}, badMetadata("redirect_uris and jwks together must fit in %d KiB.", maxRecordBytes>>10)
	}
	_, err = d.runOnRegistration(ctx, registerScript, client.ID,
		string(record), store.Unix(d.Now()), store.Seconds(unusedLifetime), strconv.Itoa(maxUnused))
	return registration, err
}

func (d *Directory) findRegistered(ctx context.Context, id string) (Client, error) {
	record, err := store.Text(d.runOnRegistration(ctx, findScript, id, store.Unix(d.Now())))
	if errors.Is(err, store.ErrNotFound) {
		return Client{}, errNotRegistered
	}
	if err != nil {
		return Client{}, err
	}
	client := Client{ID: id}
	if err := json.Unmarshal([]byte(record), &client); err != nil {
		return Client{}, fmt.Errorf("reading a registration: %w", err)
	}
	return client, nil
}

// Keep marks a client as in use. Call it before issuing tokens, so that it outlives them.
func (d *Directory) Keep(ctx context.Context, client Client) error {
	if !isRegisteredID(client.ID) {
		return nil
	}
	record, err := json.Marshal(client)
	if err == nil {
		_, err = d.runOnRegistration(ctx, keepScript, client.ID, string(record), store.Seconds(inUseLifetime))
	}
	return err
}
