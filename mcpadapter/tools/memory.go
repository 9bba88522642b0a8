package tools

import (
	"context"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/store"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

const memoryLife = 7 * 24 * time.Hour

// memory is a bounded table of where things are, which all replicas share. It holds no content and
// proves nothing, so a failure to reach it only costs a lookup.
type memory struct {
	store *store.Store
	// keys are two generations. A full one replaces the older.
	keys     []string
	capacity int
	// learnt are the fields and values, in turn, that are yet to be saved.
	learnt []string
}

// newMemory opens a table of a person or a workspace.
func newMemory(call *toolkit.Call, owner, name string, capacity int) *memory {
	tag := secret.ID(owner)
	return &memory{store: call.Store, keys: []string{call.Store.Key(tag, name), call.Store.Key(tag, name, "older")}, capacity: capacity}
}

var keepScript = valkey.NewLuaScript(`
if redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[1]) then redis.call('RENAME', KEYS[1], KEYS[2]) end
for i = 3, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
return redis.call('EXPIRE', KEYS[1], ARGV[2])`)

func (m *memory) learn(field, value string) {
	m.learnt = append(m.learnt, field, value)
}

func (m *memory) save(ctx context.Context) {
	if m.learnt != nil {
		_, _ = m.store.Run(ctx, keepScript, m.keys, append([]string{strconv.Itoa(m.capacity), store.Seconds(memoryLife)}, m.learnt...))
	}
	m.learnt = nil
}

var recallScript = valkey.NewLuaScript(`
local values = {}
for i, field in ipairs(ARGV) do
  values[i] = redis.call('HGET', KEYS[1], field) or redis.call('HGET', KEYS[2], field) or ''
end
return values`)

// recall returns a value for each field, which is empty if none is known.
func (m *memory) recall(ctx context.Context, fields ...string) []string {
	if len(fields) == 0 {
		return nil
	}
	values, err := store.Strings(m.store.Run(ctx, recallScript, m.keys, fields))
	if err != nil {
		return make([]string, len(fields))
	}
	return values
}
