// Package sendonce keeps a request that a client repeats from being carried out twice.
//
// A request is recorded before it is attempted, and the record goes only when the attempt certainly
// did nothing. So whatever becomes of the attempt or of its replica, a repeat finds the record.
package sendonce

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/upstream"
)

// life is how long a request is remembered: well past the seven days that a held message waits.
const life = 30 * 24 * time.Hour

var (
	// ErrOtherContent means that the id belongs to a different request.
	ErrOtherContent = errors.New("the request id was used for other content")
	// ErrOutcomeUnknown means that an earlier attempt may have been carried out.
	ErrOutcomeUnknown = errors.New("an earlier attempt has no known outcome")
)

var claimScript = valkey.NewLuaScript(`
local earlier = redis.call('GET', KEYS[1])
if not earlier then redis.call('SET', KEYS[1], ARGV[1], 'EX', ARGV[2]) end
return earlier`)

// Request is one thing that a person wants done once.
type Request struct {
	PersonID, ID string
	// Content is all that tells this request from another. Only a digest of it is stored.
	Content string
}

type record struct {
	Content string `json:"content"`
	// Attempt is random, so that only its writer can release the record.
	Attempt string `json:"attempt"`
	Result  string `json:"result,omitzero"`
}

// Do calls send unless the request was attempted before. Send makes one write at Coline, and returns the
// id of what it made, which is not empty. For a repeat of a request that succeeded, Do returns that id
// as earlier.
func Do(ctx context.Context, s *store.Store, r Request, send func() (id string, err error)) (earlier string, err error) {
	name := r.PersonID + "\n" + r.ID
	// The lock only lets a concurrent repeat wait for the outcome. Safety does not rest on it.
	unlock, err := s.Lock(ctx, "send "+name)
	switch {
	case errors.Is(err, store.ErrUnavailable):
		return "", err
	case err != nil:
		return "", ErrOutcomeUnknown
	}
	defer unlock()

	// The record has to be settled even if the caller has left.
	ctx = context.WithoutCancel(ctx)
	key := s.Key(secret.Digest(name), "send")
	mine := record{Content: secret.Digest(name + "\n" + r.Content), Attempt: rand.Text()}
	// Should a later write fail, the record stays without a result, which is the safe side.
	release := func() { _ = s.DeleteIf(ctx, key, mine.encode()) }

	found, err := store.Text(s.Run(ctx, claimScript, []string{key}, []string{mine.encode(), store.Seconds(life)}))
	if err == nil {
		return mine.repeats(found)
	}
	if errors.Is(err, store.ErrNotFound) {
		err = s.RequireReplicas(ctx, key) // a claim lost in a failover would let a repeat through
	}
	if err != nil {
		release() // the claim may have been stored, even if its reply was lost
		return "", err
	}

	id, err := send()
	if err != nil {
		if failure, ok := errors.AsType[*upstream.Error](err); !ok || !failure.MayHaveApplied {
			release()
		}
		return "", err
	}
	mine.Result = id
	_ = s.Set(ctx, key, mine.encode(), life)
	return "", nil
}

func (r record) encode() string {
	encoded, _ := json.Marshal(r) // strings always encode
	return string(encoded)
}

// repeats returns the result in the record that an earlier attempt stored.
func (r record) repeats(stored string) (string, error) {
	var earlier record
	switch {
	case json.Unmarshal([]byte(stored), &earlier) != nil:
		return "", ErrOutcomeUnknown
	case earlier.Content != r.Content:
		return "", ErrOtherContent
	case earlier.Result == "":
		return "", ErrOutcomeUnknown
	}
	return earlier.Result, nil
}
