package store_test

import (
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/store"
)

func TestAScriptWaitsWhileItsSlotIsMoved(t *testing.T) {
	t.Parallel()
	nodes := valkeytest.ClusterNodes(t)
	s := valkeytest.Open(t, nodes[0].URL())
	const tag, slot = "b", "3300" // on the first node
	keys := []string{s.Key(tag, "present"), s.Key(tag, "absent")}
	if err := s.Set(t.Context(), keys[0], "value", time.Minute); err != nil {
		t.Fatal(err)
	}
	nodes[0].Must("CLUSTER", "SETSLOT", slot, "MIGRATING", nodes[1].Must("CLUSTER", "MYID"))
	done := make(chan error, 1)
	go func() {
		_, err := s.Run(t.Context(), valkey.NewLuaScript("return redis.call('GET', KEYS[1])"), keys, nil)
		done <- err
	}()
	for !strings.Contains(nodes[0].Must("INFO", "errorstats"), "TRYAGAIN") {
		if len(done) > 0 {
			t.Fatalf("the script never met TRYAGAIN: %v", <-done)
		}
	}
	nodes[0].Must("CLUSTER", "SETSLOT", slot, "STABLE")
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestReplicasAreNotAwaitedWhereWaitIsNotAllowed(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"--rename-command", "WAIT", ""}, {"--user", "default", "on", "nopass", "~*", "+@all", "-wait"}} {
		s := valkeytest.Open(t, valkeytest.Start(t, args...).URL())
		if err := s.RequireReplicas(t.Context(), s.Key("tag", "key")); err != nil {
			t.Errorf("%v: %v", args, err)
		}
	}
}

// WAIT 0 leaves out a replica that is behind, and on Redis 7.0 it does so on a new connection too.
func TestAReplicaThatIsBehindIsAwaited(t *testing.T) {
	t.Parallel()
	primary, replica := valkeytest.Replicated(t)
	replica.Signal(syscall.SIGSTOP)
	s := valkeytest.Open(t, primary.URL())
	for range 2 {
		if err := s.AwaitReplicas(t.Context(), s.Key("tag", "key")); !errors.Is(err, store.ErrNotReplicated) {
			t.Errorf("got %v", err)
		}
	}
}
