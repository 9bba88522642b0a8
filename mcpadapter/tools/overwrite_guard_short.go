package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// A short description or message is read too often to tell Valkey each time. Only the replica that gave it
// remembers which text that was, and Valkey knows which replicas may have given a principal any.

// announceInterval is how often a replica tells Valkey that it gives a principal short texts.
const announceInterval = time.Hour

// replicaID lasts as long as what this process remembers.
var replicaID = rand.Text()

// The set holds replicas by the time at which they last announced themselves.
var announceScript = valkey.NewLuaScript(`
local now = redis.call('TIME')[1]
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - ARGV[2])
redis.call('ZADD', KEYS[1], now, ARGV[1])
redis.call('EXPIRE', KEYS[1], ARGV[2])
return redis.call('ZCARD', KEYS[1]) > 1 and 1 or 0`)

// announce counts this replica among those that serve the caller, and reports whether there are others.
func announce(ctx context.Context, call *toolkit.Call) (others bool, err error) {
	key := call.Store.Key(call.Principal().ID(), "read-at")
	return store.Bool(call.Store.Run(ctx, announceScript, []string{key}, []string{replicaID, store.Seconds(readMemory)}))
}

func localName(call *toolkit.Call) string {
	principal := call.Principal()
	return principal.Person + "\n" + principal.Client
}

func (t itemText) localRecord(call *toolkit.Call) (name, digest string) {
	return localName(call) + "\n" + string(t.kind) + "\n" + t.id, fingerprint(t.text)
}

func (t itemText) markReadLocally(ctx context.Context, call *toolkit.Call) {
	name, digest := t.localRecord(call)
	call.Store.Local.Set(name, digest, len(name)+len(digest), readMemory)
	principal := localName(call)
	if _, announced := call.Store.Local.Get(principal); !announced {
		if _, err := announce(ctx, call); err == nil { // or the next read tries again
			call.Store.Local.Set(principal, "", len(principal), announceInterval)
		}
	}
}

// localDoubt says why, by what this replica remembers, a replacement may lose text. If it gave the caller
// none, another replica may have given an earlier text, or the replacement may be an edit of a search snippet.
func (t itemText) localDoubt(ctx context.Context, call *toolkit.Call, replacement string) (doubt string, err error) {
	name, digest := t.localRecord(call)
	given, found := call.Store.Local.Get(name)
	switch {
	case found && given != digest:
		return changedSinceRead, nil
	case found, strings.Contains(replacement, t.text):
		return "", nil
	}
	if others, err := announce(ctx, call); !others && !t.mayBeWrittenFromPart(replacement) {
		return "", err
	}
	return "may hold text that you have not seen, which this would erase", nil
}

// checkShortText gives the current text with a refusal, and records that, since a new read might reach
// another replica and so never satisfy this one.
func (t itemText) checkShortText(ctx context.Context, call *toolkit.Call, field, replacement string) error {
	doubt, err := t.localDoubt(ctx, call, replacement)
	if err != nil {
		return err
	}
	known, refusal := itemText{t.kind, t.id, replacement}, error(nil)
	if doubt != "" {
		switch read, err := t.lastRead(ctx, call); {
		case err != nil:
			return err
		case read != readThisVersion:
			known, refusal = t, toolkit.Refuse("%s: the %s %s. Nothing was changed. Call again with your edit made to its current %[1]s, which is:\n%[4]s",
				field, t.kind, doubt, t.text)
		}
	}
	key, digest := known.record(call)
	return cmp.Or(call.Store.Set(ctx, key, digest, readMemory), refusal)
}
