// Package localvalkey is an in-process substitute for Valkey, for the demo and for tests on machines
// without valkey-server.
package localvalkey

import (
	"context"
	"fmt"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

const tick = 50 * time.Millisecond

// Start serves on a free loopback port until ctx ends, and returns the URL.
func Start(ctx context.Context) (string, error) {
	mini, err := miniredis.Run()
	if err != nil {
		return "", fmt.Errorf("starting the Valkey substitute: %w", err)
	}
	// miniredis answers CLUSTER commands, which would make clients take it for a cluster.
	mini.Server().SetPreHook(func(peer *server.Peer, command string, _ ...string) bool {
		if command == "CLUSTER" {
			peer.WriteError("ERR This instance has cluster support disabled")
		}
		return command == "CLUSTER"
	})
	go keepTime(ctx, mini)
	return "valkey://" + mini.Addr(), nil
}

// keepTime expires keys, which miniredis does only when told that time has passed.
func keepTime(ctx context.Context, mini *miniredis.Miniredis) {
	defer mini.Close()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for last := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			mini.FastForward(now.Sub(last))
			last = now
		}
	}
}
