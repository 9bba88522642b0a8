package eventstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/events/schedule"
	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
)

// MaxSubscriptions is the most that one person may have, over all apps and workspaces.
const MaxSubscriptions = 100

// ErrTooMany means that the person already has [MaxSubscriptions].
var ErrTooMany = errors.New("too many subscriptions")

// Subscription is one app's request to be sent one event at one URL.
type Subscription struct {
	ID string
	Terms
	Status
	// Serial is greater than that of every subscription made before it.
	Serial int64

	sealedTarget string
}

// Terms are what was subscribed to. None of them is secret.
type Terms struct {
	PersonID    string `json:"person"`
	PrincipalID string `json:"agent"`
	// ClientID and ClientName are for the audit log. A stored subscription may lack them.
	ClientID      string `json:"client,omitzero"`
	ClientName    string `json:"client_name,omitzero"`
	WorkspaceID   string `json:"workspace_id"`
	WorkspaceSlug string `json:"workspace_slug"`
	Event         string `json:"event"`
	Filter        string `json:"filter,omitzero"`
	// Source is the one list that need be watched, if the filter names one.
	Source  string    `json:"source,omitzero"`
	Host    string    `json:"host"`
	Since   time.Time `json:"since"`
	Expires time.Time `json:"expires"`
}

// Status is how a subscription is doing.
type Status struct {
	// Watched is set once its watch has had a first turn.
	Watched bool
	schedule.Status
	LastDelivery time.Time
	// Lag is how long after its event the last delivery came.
	Lag          time.Duration
	LastError    string
	FailingSince time.Time
	Dropped      int
}

// Target is where deliveries go and what signs them. It is stored sealed.
type Target struct {
	URL    string `json:"url"`
	Secret string `json:"secret"`
	// Previous signs too, until PreviousUntil.
	Previous      string    `json:"previous,omitzero"`
	PreviousUntil time.Time `json:"previous_until,omitzero"`
}

// Secrets are those that sign at a moment, the newest first.
func (t Target) Secrets(now time.Time) []string {
	if now.Before(t.PreviousUntil) {
		return []string{t.Secret, t.Previous}
	}
	return []string{t.Secret}
}

// WatchID names the watch that serves the subscription.
func (t Terms) WatchID() string {
	return WatchID(t.PersonID, t.WorkspaceID)
}

func (s *Store) subscriptionKey(id string) string { return s.key("subscription", id) }
func (s *Store) personKey(personID string) string { return s.key("person", secret.ID(personID)) }
func (s *Store) degradedKey() string              { return s.key("degraded") }
func targetPurpose(id string) string              { return "subscription:" + id + ":target" }

var saveScript = valkey.NewLuaScript(`
local id, watch = ARGV[1], ARGV[2]
if redis.call('EXISTS', KEYS[1]) == 0 then
	if redis.call('SCARD', KEYS[2]) >= tonumber(ARGV[6]) then return 0 end
	redis.call('HSET', KEYS[1], 'serial', redis.call('INCR', KEYS[6]))
end
redis.call('HSET', KEYS[1], 'terms', ARGV[3], 'target', ARGV[4])
redis.call('SADD', KEYS[2], id)
redis.call('SADD', KEYS[3], id)
redis.call('SADD', KEYS[4], watch)
redis.call('SREM', KEYS[7], watch)
redis.call('ZADD', KEYS[5], 'LT', ARGV[5], watch)
return 1`)

// Save makes or refreshes a subscription, and makes its watch due.
func (s *Store) Save(ctx context.Context, id string, terms Terms, target Target, now time.Time) error {
	encoded, termsErr := json.Marshal(terms)
	sealed, targetErr := s.keys.SealJSON(target, targetPurpose(id))
	if err := errors.Join(termsErr, targetErr); err != nil {
		return err
	}
	watch := terms.WatchID()
	saved, err := store.Bool(s.valkey.Run(ctx, saveScript, []string{
		s.subscriptionKey(id), s.personKey(terms.PersonID), s.watchKey(watch, "subscriptions"), s.workspaceKey(watch), s.DueWatches(), s.key("serial"),
		s.workspaceKey(watch, "settled"),
	}, []string{id, watch, string(encoded), string(sealed), store.Micros(now), strconv.Itoa(MaxSubscriptions)}))
	if err == nil && !saved {
		return ErrTooMany
	}
	return err
}

// Target opens a subscription's URL and secrets.
func (s *Store) Target(sub *Subscription) (target Target, err error) {
	err = s.keys.OpenJSON([]byte(sub.sealedTarget), targetPurpose(sub.ID), &target)
	return target, err
}

var resealScript = valkey.NewLuaScript(`
if redis.call('HGET', KEYS[1], 'target') == ARGV[1] then redis.call('HSET', KEYS[1], 'target', ARGV[2]) end
return 1`)

// Reseal brings a subscription under the current secret_key, if it is not already.
func (s *Store) Reseal(ctx context.Context, sub *Subscription) error {
	if !s.keys.Stale([]byte(sub.sealedTarget)) {
		return nil
	}
	plaintext, err := s.keys.Open([]byte(sub.sealedTarget), targetPurpose(sub.ID))
	if err != nil {
		return err
	}
	return s.run(ctx, resealScript, []string{s.subscriptionKey(sub.ID)}, sub.sealedTarget, string(s.keys.Seal(plaintext, targetPurpose(sub.ID))))
}

// Subscription returns nil if there is no such subscription.
func (s *Store) Subscription(ctx context.Context, id string) (*Subscription, error) {
	subs, err := s.load(ctx, []string{id})
	if len(subs) == 0 {
		return nil, err
	}
	return subs[0], nil
}

// OfPerson lists a person's subscriptions, oldest first. For a person with none it takes one round trip.
func (s *Store) OfPerson(ctx context.Context, personID string) ([]*Subscription, error) {
	return s.listed(ctx, s.personKey(personID))
}

func (s *Store) listed(ctx context.Context, key string) ([]*Subscription, error) {
	ids, err := s.valkey.Members(ctx, key)
	if len(ids) == 0 {
		return nil, err
	}
	return s.load(ctx, ids)
}

func (s *Store) load(ctx context.Context, ids []string) ([]*Subscription, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = s.subscriptionKey(id)
	}
	records, err := s.valkey.Hashes(ctx, keys...)
	if err != nil {
		return nil, err
	}
	var subs []*Subscription
	for i, fields := range records {
		if len(fields) > 0 {
			sub, err := readSubscription(ids[i], fields)
			if err != nil {
				return nil, err
			}
			subs = append(subs, sub)
		}
	}
	slices.SortFunc(subs, func(a, b *Subscription) int { return cmp.Compare(a.Serial, b.Serial) })
	return subs, nil
}

func readSubscription(id string, fields map[string]string) (*Subscription, error) {
	number := func(name string) int64 {
		value, _ := strconv.ParseInt(fields[name], 10, 64) // a missing one is zero
		return value
	}
	degraded, watched := fields["degraded"]
	sub := &Subscription{ID: id, Serial: number("serial"), sealedTarget: fields["target"], Status: Status{
		Watched: watched, Status: schedule.Status{Degraded: degraded, Delay: time.Duration(number("delay")) * time.Millisecond},
		LastDelivery: store.ParseMicros(fields["delivered"]), Lag: time.Duration(number("lag")) * time.Millisecond,
		LastError: fields["error"], FailingSince: store.ParseMicros(fields["failing_since"]), Dropped: int(number("dropped")),
	}}
	if err := json.Unmarshal([]byte(fields["terms"]), &sub.Terms); err != nil {
		return nil, fmt.Errorf("reading subscription %s: %w", id, err)
	}
	return sub, nil
}

var markScript = valkey.NewLuaScript(`
if redis.call('EXISTS', KEYS[1]) == 0 then return 0 end
redis.call('HSET', KEYS[1], 'degraded', ARGV[2], 'delay', ARGV[3])
if ARGV[2] == '' then redis.call('ZREM', KEYS[2], ARGV[1]) else redis.call('ZADD', KEYS[2], ARGV[3], ARGV[1]) end
return 1`)

// MarkWatched records that a subscription's watch has had a turn, and what was wrong, if anything.
func (s *Store) MarkWatched(ctx context.Context, id string, status schedule.Status) error {
	return s.run(ctx, markScript, []string{s.subscriptionKey(id), s.degradedKey()}, id, status.Degraded, strconv.FormatInt(status.Delay.Milliseconds(), 10))
}

var endScript = valkey.NewLuaScript(`
local queued = redis.call('ZCARD', KEYS[2])
redis.call('DEL', KEYS[1], KEYS[2], KEYS[3])
redis.call('SREM', KEYS[4], ARGV[1])
redis.call('SREM', KEYS[5], ARGV[1])
redis.call('ZREM', KEYS[6], ARGV[1])
redis.call('ZREM', KEYS[8], ARGV[1])
redis.call('ZADD', KEYS[7], 'LT', 0, ARGV[2])
return queued`)

// End deletes a subscription with its queue, and returns how many deliveries were waiting. Its watch
// becomes due, to forget what is no longer needed.
func (s *Store) End(ctx context.Context, sub *Subscription) (int64, error) {
	watch := sub.WatchID()
	return store.Int(s.valkey.Run(ctx, endScript,
		append(s.queueKeys(sub.ID), s.personKey(sub.PersonID), s.watchKey(watch, "subscriptions"), s.DueQueues(), s.DueWatches(), s.degradedKey()),
		[]string{sub.ID, watch}))
}
