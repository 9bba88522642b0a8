package ratelimit

import (
	"context"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/store"
)

// The window may have ended since the charges, so no count goes below zero and none is created.
var refundScript = valkey.NewLuaScript(`
for i = 1, #ARGV, 3 do
	local spent = tonumber(redis.call('HGET', KEYS[1], ARGV[i]))
	if spent then redis.call('HSET', KEYS[1], ARGV[i], math.max(spent - tonumber(ARGV[i + 1]), 0)) end
end
return 1`)

// Refund takes back charges that [Spend] made at key.
func Refund(ctx context.Context, s *store.Store, key string, charges []Charge) error {
	_, err := s.Run(ctx, refundScript, []string{key}, AppendArgs(nil, charges))
	return err
}
