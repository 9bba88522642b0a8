// Package approval keeps the calls that wait for a person's approval, and lets each run once.
package approval

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	// Lifetime runs from the call that asked.
	Lifetime = 5 * time.Minute
	// MaxOpen is how many approvals one person may have that are neither used, denied nor expired.
	MaxOpen = 20
	// PagePath is where a person decides, with the approval's id as the query parameter id.
	PagePath = "/approvals"
	// BrowserClientID is the client of a call from WebMCP, which has no grant.
	BrowserClientID = "webmcp"

	// retention is how long a late call is told what became of its approval.
	retention = time.Hour
	idPrefix  = "cgw_apr_"
)

// ErrTooMany means that the person has [MaxOpen] approvals open.
var ErrTooMany = errors.New("too many approvals are open")

// State is where an approval stands.
type State string

// The states. The first five are stored.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Denied   State = "denied"
	Used     State = "used"
	// Cancelled means that the app which asked was disconnected.
	Cancelled State = "cancelled"
	Expired   State = "expired"
	// Unknown is also the state of another person's approval.
	Unknown State = "unknown"
)

// IsOpen reports whether the action may still run.
func (s State) IsOpen() bool {
	return s == Pending || s == Approved
}

// Action is exactly what would run, and for whom.
type Action struct {
	PersonID    string `json:"-"`
	ClientID    string `json:"client_id"`
	Tool        string `json:"tool"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Workspace   string `json:"workspace"`
	// Input is an object with its members in order, so that equal inputs are equal bytes.
	Input jsontext.Value `json:"input"`
	// Summary is set where there will be no credential to read with when the person looks.
	Summary *Summary `json:"summary,omitempty"`
	Target  Target   `json:"-"`
}

// Target is what the audit log says of an action. It outlasts the action's input.
type Target struct {
	Workspace string   `json:"workspace,omitempty"`
	Area      string   `json:"area,omitempty"`
	Action    string   `json:"action,omitempty"`
	Items     []string `json:"items,omitempty"`
}

// Digest identifies the client, tool, workspace and input.
func (a Action) Digest() string {
	return secret.Digest(fmt.Sprintf("%q%q%q%s", a.ClientID, a.Tool, a.Workspace, a.Input))
}

// Approval is the record of one [Action].
type Approval struct {
	ID      string
	State   State
	Expires time.Time
	// ClientID, Tool and Digest are the action's.
	ClientID, Tool, Digest string
	// Headline names the action once its input is gone.
	Headline string
	Target   Target
	PersonID string
}

// Asked is when the call was made.
func (a Approval) Asked() time.Time {
	return a.Expires.Add(-Lifetime)
}

// Store keeps approvals in Valkey. Any number of replicas may share them.
type Store struct {
	Valkey    *store.Store
	Keys      *secret.Keyring
	PublicURL string
	Now       func() time.Time
	// Summarize words an action, reading what it names through the person's session.
	Summarize func(context.Context, *upstream.Session, Action) (Summary, error)
}

// IsID reports whether text has the form of an id that [Store.Ask] gives.
func IsID(text string) bool {
	return secret.HasForm(text, idPrefix, secret.Length)
}

// URL is the address of an approval's page.
func (s *Store) URL(id string) string {
	return s.PublicURL + PagePath + "?id=" + id
}

// The keys of an approval, in the order that scripts take them.
const (
	openKey = iota // the person's open approvals
	recordKey
	actionKey
)

func (s *Store) keys(personID, id string) []string {
	person := secret.Digest(personID)
	return []string{s.Valkey.Key(person, "approvals"), s.Valkey.Key(person, "approval", id), s.Valkey.Key(person, "approval", id, "action")}
}

// The sealed parts of an approval.
const actionPart, targetPart, headlinePart = "", ":target", ":headline"

func sealPurpose(id, part string) string {
	return "approval:" + id + part
}

var askScript = valkey.NewLuaScript(`
local now, digest, id, expires = tonumber(ARGV[1]), ARGV[2], ARGV[3], ARGV[4]
local open = redis.call('HGETALL', KEYS[1])
for i = 1, #open, 2 do
	local ends, other = string.match(open[i + 1], '(%d+) (.+)')
	if tonumber(ends) <= now then
		redis.call('HDEL', KEYS[1], open[i])
	elseif open[i] == digest then
		return other
	end
end
if redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[5]) then return false end
redis.call('HSET', KEYS[1], digest, expires .. ' ' .. id)
redis.call('EXPIRE', KEYS[1], ARGV[6])
redis.call('HSET', KEYS[2], 'state', 'pending', 'expires', expires, 'digest', digest, 'client', ARGV[8], 'tool', ARGV[9], 'headline', ARGV[11], 'target', ARGV[12])
redis.call('EXPIRE', KEYS[2], ARGV[7])
redis.call('SET', KEYS[3], ARGV[10], 'EX', ARGV[6])
return id`)

// Ask opens an approval for an action, or returns the one that is open for it already.
func (s *Store) Ask(ctx context.Context, action Action) (Approval, error) {
	id, now := idPrefix+secret.New(), s.Now()
	sealed, actionErr := s.Keys.SealJSON(action, sealPurpose(id, actionPart))
	target, targetErr := s.Keys.SealJSON(action.Target, sealPurpose(id, targetPart))
	if err := errors.Join(actionErr, targetErr); err != nil {
		return Approval{}, err
	}
	id, err := store.Text(s.Valkey.Run(ctx, askScript, s.keys(action.PersonID, id), []string{
		store.Unix(now), action.Digest(), id, store.Unix(now.Add(Lifetime)), strconv.Itoa(MaxOpen), store.Seconds(Lifetime), store.Seconds(retention),
		action.ClientID, action.Tool, string(sealed), s.sealHeadline(id, action.Title), string(target),
	}))
	if errors.Is(err, store.ErrNotFound) {
		return Approval{}, ErrTooMany
	}
	if err != nil {
		return Approval{}, err
	}
	return s.Find(ctx, action.PersonID, id)
}

// Find returns one of a person's approvals. The id may be any text.
func (s *Store) Find(ctx context.Context, personID, id string) (Approval, error) {
	if !IsID(id) {
		return Approval{State: Unknown}, nil
	}
	fields, err := s.Valkey.Hash(ctx, s.keys(personID, id)[recordKey])
	if err != nil || len(fields) == 0 {
		return Approval{State: Unknown}, err
	}
	found := Approval{
		ID: id, State: State(fields["state"]), Expires: store.ParseUnix(fields["expires"]).UTC(),
		ClientID: fields["client"], Tool: fields["tool"], Digest: fields["digest"], PersonID: personID,
	}
	// An earlier release stored neither.
	headline, _ := s.Keys.Open([]byte(fields["headline"]), sealPurpose(id, headlinePart))
	_ = s.Keys.OpenJSON([]byte(fields["target"]), sealPurpose(id, targetPart), &found.Target)
	found.Headline = cmp.Or(string(headline), found.Tool)
	if found.State.IsOpen() && !s.Now().Before(found.Expires) {
		found.State = Expired
	}
	return found, nil
}

// Action opens what a pending approval is for. It gives [store.ErrNotFound] once that is over.
func (s *Store) Action(ctx context.Context, a Approval) (Action, error) {
	sealed, err := s.Valkey.Get(ctx, s.keys(a.PersonID, a.ID)[actionKey])
	if err != nil {
		return Action{}, err
	}
	action := Action{PersonID: a.PersonID}
	err = s.Keys.OpenJSON([]byte(sealed), sealPurpose(a.ID, actionPart), &action)
	return action, err
}

// moveScript lists an approval as open again, under its id, when its use is taken back.
var moveScript = valkey.NewLuaScript(`
local record = redis.call('HMGET', KEYS[2], 'state', 'expires', 'digest', 'move')
if record[1] ~= ARGV[1] or tonumber(record[2]) <= tonumber(ARGV[3]) then return 0 end
if ARGV[7] and record[4] ~= ARGV[7] then return 0 end
redis.call('HSET', KEYS[2], 'state', ARGV[2], 'move', ARGV[5])
redis.call('DEL', KEYS[3])
local entry = record[2] .. ' ' .. ARGV[4]
if ARGV[1] == 'used' then
	redis.call('HSET', KEYS[1], ARGV[4], entry)
	redis.call('EXPIRE', KEYS[1], ARGV[6])
elseif ARGV[2] ~= 'approved' then
	redis.call('HDEL', KEYS[1], ARGV[4])
	if redis.call('HGET', KEYS[1], record[3]) == entry then redis.call('HDEL', KEYS[1], record[3]) end
end
return 1`)

// Move changes an approval's state, unless it has expired or is no longer in the state from. Of any
// number of callers at once, one succeeds. A move to [Used] that a failover could undo is taken back
// and fails, so that the action can run later and never twice.
func (s *Store) Move(ctx context.Context, a Approval, from, to State) (moved bool, err error) {
	move := rand.Text()
	moved, err = s.move(ctx, a, from, to, move)
	if !moved || to != Used {
		return moved, err
	}
	if err = s.Valkey.RequireReplicas(ctx, s.keys(a.PersonID, a.ID)[recordKey]); err != nil {
		// Only this move is taken back: after a failover, another call may have used the approval.
		// If that fails too, the approval stays used, which is the safe side.
		_, _ = s.move(context.WithoutCancel(ctx), a, to, from, rand.Text(), move)
	}
	return err == nil, err
}

func (s *Store) move(ctx context.Context, a Approval, from, to State, moveID string, onlyAfterMove ...string) (bool, error) {
	args := append([]string{string(from), string(to), store.Unix(s.Now()), a.ID, moveID, store.Seconds(Lifetime)}, onlyAfterMove...)
	return store.Bool(s.Valkey.Run(ctx, moveScript, s.keys(a.PersonID, a.ID), args))
}

// Close denies or cancels an approval that has not been used, though it has been approved.
func (s *Store) Close(ctx context.Context, a Approval, as State) (closed bool, err error) {
	if closed, err = s.Move(ctx, a, Pending, as); closed || err != nil {
		return closed, err
	}
	return s.Move(ctx, a, Approved, as)
}

// Open lists those of a person's approvals whose actions may still run.
func (s *Store) Open(ctx context.Context, personID string) ([]Approval, error) {
	entries, err := s.Valkey.Hash(ctx, s.keys(personID, "")[openKey])
	var open []Approval
	for _, entry := range entries {
		_, id, _ := strings.Cut(entry, " ")
		found, err := s.Find(ctx, personID, id)
		if err != nil {
			return nil, err
		}
		if found.State.IsOpen() {
			open = append(open, found)
		}
	}
	return open, err
}

var headlineScript = valkey.NewLuaScript(`
if redis.call('EXISTS', KEYS[2]) == 1 then redis.call('HSET', KEYS[2], 'headline', ARGV[1]) end
return 1`)

// SetHeadline replaces the tool's title with the words that the person was shown.
func (s *Store) SetHeadline(ctx context.Context, a Approval, headline string) error {
	_, err := s.Valkey.Run(ctx, headlineScript, s.keys(a.PersonID, a.ID), []string{s.sealHeadline(a.ID, headline)})
	return err
}

func (s *Store) sealHeadline(id, headline string) string {
	return string(s.Keys.Seal([]byte(headline), sealPurpose(id, headlinePart)))
}
