package grant

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/telemetry/audit"
)

// A grant is one hash, so that deleting one key ends all of its tokens. docs/stored-keys.md describes
// the fields.
const (
	fieldCaller        = "caller"
	fieldAudience      = "audience"
	fieldClientName    = "client_name"
	fieldRedirectURI   = "redirect_uri"
	fieldReadOnly      = "read_only"
	fieldEmail         = "email"
	fieldCreated       = "created"
	fieldUsed          = "used"
	fieldCode          = "code"
	fieldChallenge     = "challenge"
	fieldIdentity      = "identity"
	fieldFamily        = "family"
	fieldLedger        = "ledger"
	fieldUnused        = "unused"
	fieldColineAccess  = "coline_access"
	fieldColineRefresh = "coline_refresh"
	fieldColineVersion = "coline_version"
	fieldLease         = "lease"
	fieldLeaseUntil    = "lease_until"
	// An access token's field is this and its digest.
	accessFieldPrefix = "token:"
)

// record holds a grant's fields. It is empty when there is no such grant.
type record map[string]string

func (s *Store) key(r ref) string {
	return s.Store.Key(r.principal, "grant", r.grant)
}

// slotKey names the node that holds a grant, for a wait on its replicas.
func (s *Store) slotKey(r ref) string {
	return s.Store.Key(r.principal, "replicas")
}

func (s *Store) read(ctx context.Context, r ref) (record, error) {
	return s.Store.Hash(ctx, s.key(r))
}

// caller joins what every call needs into one field. Scopes and client ids hold no line break.
func caller(scopes scope.Set, clientID, personID string) string {
	return scopes.String() + "\n" + clientID + "\n" + personID
}

func splitCaller(joined string) (scopes scope.Set, clientID, personID string) {
	names, rest, _ := strings.Cut(joined, "\n")
	clientID, personID, _ = strings.Cut(rest, "\n")
	return scope.Parse(names), clientID, personID
}

func (rec record) terms() Terms {
	scopes, clientID, _ := splitCaller(rec[fieldCaller])
	endpoint, _, _ := strings.Cut(rec[fieldAudience], " ")
	return Terms{
		ClientID:    clientID,
		ClientName:  rec[fieldClientName],
		RedirectURI: rec[fieldRedirectURI],
		Endpoint:    Endpoint(endpoint),
		Scopes:      scopes,
		ReadOnly:    rec[fieldReadOnly] != "",
	}
}

func (rec record) personID() string {
	_, _, personID := splitCaller(rec[fieldCaller])
	return personID
}

// redeemed reports whether the grant's code has been exchanged for tokens.
func (rec record) redeemed() bool {
	return rec[fieldFamily] != ""
}

func (rec record) time(field string) time.Time {
	return store.ParseUnix(rec[field])
}

// change is a write that is made only while one field holds what the writer last saw.
type change struct {
	guard, expected string
	// set holds the new values. An empty one removes its field.
	set record
	// lifetime, unless it is zero, restarts the grant's.
	lifetime time.Duration
}

var changeScript = valkey.NewLuaScript(`
if ARGV[1] ~= '' then
	if redis.call('EXISTS', KEYS[1]) == 0 then return false end
	if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 0 end
end
for i = 4, #ARGV, 2 do
	if ARGV[i + 1] == '' then
		redis.call('HDEL', KEYS[1], ARGV[i])
	else
		redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
	end
end
if ARGV[3] ~= '0' then redis.call('EXPIRE', KEYS[1], ARGV[3]) end
return 1`)

// apply reports whether the change was made. One without a guard creates the grant; any other gives
// [store.ErrNotFound] if the grant has ended.
func (s *Store) apply(ctx context.Context, r ref, c change) (bool, error) {
	args := []string{c.guard, c.expected, store.Seconds(c.lifetime)}
	for field, value := range c.set {
		args = append(args, field, value)
	}
	return store.Bool(s.Store.Run(ctx, changeScript, []string{s.key(r)}, args))
}

// awaitReplicas waits for Valkey's replicas to have a change that stands whether they confirm it or not.
// It logs its error.
func (s *Store) awaitReplicas(ctx context.Context, r ref, what string) error {
	err := s.Store.AwaitReplicas(context.WithoutCancel(ctx), s.slotKey(r))
	if err != nil {
		s.Log.Warn("a Valkey failover now could undo a change", r.logField(), zap.String("change", what), zap.Error(err))
	}
	return err
}

func (s *Store) auditGrant(ctx context.Context, event audit.Event, rec record, reason string) {
	terms := rec.terms()
	s.audit.Write(ctx, audit.Entry{
		Event: event, Person: rec.personID(), ClientID: terms.ClientID, ClientName: terms.ClientName, Outcome: audit.OK, Reason: reason,
	})
}

func sealPurpose(r ref, field string) string {
	return "grant:" + r.principal + ":" + r.grant + ":" + field
}

func (s *Store) seal(r ref, field string, plaintext []byte) string {
	return string(s.Keys.Seal(plaintext, sealPurpose(r, field)))
}

func (s *Store) open(r ref, field string, sealed []byte) ([]byte, error) {
	plaintext, err := s.Keys.Open(sealed, sealPurpose(r, field))
	return plaintext, s.noteUnreadable(r, field, err)
}

// noteUnreadable tells the operator of an error in opening a field, if there is one.
func (s *Store) noteUnreadable(r ref, field string, err error) error {
	if err == nil {
		return nil
	}
	s.Log.Error("a grant cannot be read; put the key that sealed it in previous_secret_keys", r.logField(), zap.String("field", field))
	return fmt.Errorf("reading a grant: %w", err)
}

// reseal brings a grant's secrets under the current secret_key.
func (s *Store) reseal(ctx context.Context, r ref, rec record) error {
	for _, field := range []string{fieldLedger, fieldColineRefresh, fieldColineAccess} {
		sealed := []byte(rec[field])
		if len(sealed) == 0 || !s.Keys.Stale(sealed) {
			continue
		}
		plaintext, err := s.open(r, field, sealed)
		if err != nil {
			return err
		}
		// If the guard fails, a newer value has taken this one's place.
		_, err = s.apply(ctx, r, change{guard: field, expected: rec[field], set: record{field: s.seal(r, field, plaintext)}})
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
	}
	return nil
}
