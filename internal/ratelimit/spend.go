package ratelimit

import (
	"context"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/internal/store"
)

var spendScript = valkey.NewLuaScript(Lua + `return spend(KEYS[1], 1)`)

// Spend makes all of the charges against the window at key, or none.
func Spend(ctx context.Context, s *store.Store, key string, charges []Charge) (Verdict, error) {
	reply, err := s.Run(ctx, spendScript, []string{key}, AppendArgs(nil, charges))
	if err != nil {
		return Verdict{}, err
	}
	return ReadVerdict(reply, charges)
}
