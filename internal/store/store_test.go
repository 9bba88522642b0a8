package store_test

import (
	"context"
	"errors"
	"syscall"
	"testing"

	"github.com/valkey-io/valkey-go"

	"github.com/colineapp/coline-gateway/integration/valkeytest"
	"github.com/colineapp/coline-gateway/internal/store"
)

func writeAndAwait(t *testing.T, s *store.Store, value string) (key string, err error) {
	t.Helper()
	key = s.Key("tag", "key")
	if _, err := s.Do(t.Context(), func(b valkey.Builder) valkey.Completed { return b.Set().Key(key).Value(value).Build() }); err != nil {
		t.Fatal(err)
	}
	return key, s.AwaitReplicas(t.Context(), key)
}

func TestAwaitReplicasWaitsForThoseThatExist(t *testing.T) {
	t.Parallel()
	primary, replica := valkeytest.Replicated(t)
	s := valkeytest.Open(t, primary.URL())
	key, err := writeAndAwait(t, s, "first")
	if copied, _ := replica.Command("GET", key); err != nil || copied != "first" {
		t.Errorf("the replica has %q; error %v", copied, err)
	}

	replica.Signal(syscall.SIGSTOP)
	for _, value := range []string{"second", "third"} {
		if _, err := writeAndAwait(t, s, value); !errors.Is(err, store.ErrNotReplicated) {
			t.Errorf("the %s write, with a hanging replica: %v", value, err)
		}
	}
}

func TestAwaitReplicasNeedsNone(t *testing.T) {
	t.Parallel()
	for _, url := range []func(testing.TB) string{valkeytest.URL, valkeytest.Cluster} {
		if _, err := writeAndAwait(t, valkeytest.Open(t, url(t)), "value"); err != nil {
			t.Error(err)
		}
	}
}

func TestALockHasOneHolderAtATime(t *testing.T) {
	t.Parallel()
	s := valkeytest.Open(t, valkeytest.URL(t))
	gaveUp, giveUp := context.WithCancel(t.Context())
	giveUp()

	unlock, err := s.Lock(t.Context(), "a")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.Lock(gaveUp, "a"); !errors.Is(err, context.Canceled) {
		t.Errorf("a held lock: %v", err)
	}
	if _, err := s.Lock(gaveUp, "b"); err != nil {
		t.Errorf("another lock: %v", err)
	}
	unlock()
	if _, err := s.Lock(gaveUp, "a"); err != nil {
		t.Errorf("a released lock: %v", err)
	}
	unlock()
	if _, err := s.Lock(gaveUp, "a"); err == nil {
		t.Error("the first holder released the second one's lock")
	}
}
