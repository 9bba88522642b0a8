package ratelimit

import (
	"context"
	"strconv"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/store"
)

// A window with more time left than at the charge is a later one, which owes nothing.
var refundScript = valkey.NewLuaScript(`
local left = redis.call('PTTL', KEYS[1])
if left < 0 or left > tonumber(ARGV[1]) then return 0 end
redis.set_repl(redis.REPL_REPLICA)
for i = 2, #ARGV, 3 do
	local spent = tonumber(redis.call('HGET', KEYS[1], ARGV[i]))
	if spent then redis.call('HSET', KEYS[1], ARGV[i], math.max(spent - tonumber(ARGV[i + 1]), 0)) end
end
return 1`)

// Refund takes back the charges that [Spend] made at key with this verdict, unless their window has ended.
func Refund(ctx context.Context, s *store.Store, key string, charges []Charge, spent Verdict) error {
	left := strconv.FormatInt(spent.ResetIn.Milliseconds(), 10)
	_, err := s.Run(ctx, refundScript, []string{key}, AppendArgs([]string{left}, charges))
	return err
}
