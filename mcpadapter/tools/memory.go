package tools

import (
	"context"
	"strconv"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/store"
)

const memoryLife = 7 * 24 * time.Hour

// memory is a bounded table of where things are, which all replicas share. It holds no content and
// proves nothing, so a failure to reach it only costs a lookup.
type memory struct {
	store *store.Store
	// keys are two generations. A full one replaces the older.
	keys     []string
	capacity int
}

func newMemory(s *store.Store, tag, name string, capacity int) memory {
	return memory{s, []string{s.Key(tag, name), s.Key(tag, name, "older")}, capacity}
}

var keepScript = valkey.NewLuaScript(`
if redis.call('HLEN', KEYS[1]) >= tonumber(ARGV[1]) then redis.call('RENAME', KEYS[1], KEYS[2]) end
for i = 3, #ARGV, 2 do redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1]) end
return redis.call('EXPIRE', KEYS[1], ARGV[2])`)

// keep takes fields and their values in turn.
func (m memory) keep(ctx context.Context, pairs ...string) {
	if len(pairs) > 0 {
		_, _ = m.store.Run(ctx, keepScript, m.keys, append([]string{strconv.Itoa(m.capacity), store.Seconds(memoryLife)}, pairs...))
	}
}

var recallScript = valkey.NewLuaScript(`
local values = {}
for i, field in ipairs(ARGV) do
  values[i] = redis.call('HGET', KEYS[1], field) or redis.call('HGET', KEYS[2], field) or ''
end
return values`)

// recall returns a value for each field, which is empty if none is known.
func (m memory) recall(ctx context.Context, fields ...string) []string {
	if len(fields) == 0 {
		return nil
	}
	values, err := store.Strings(m.store.Run(ctx, recallScript, m.keys, fields))
	if err != nil {
		return make([]string, len(fields))
	}
	return values
}
