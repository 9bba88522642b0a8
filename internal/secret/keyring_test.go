package secret_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/colineapp/coline-gateway/internal/secret"
)

func keyring(t *testing.T, current string, previous ...string) *secret.Keyring {
	t.Helper()
	ring, err := secret.NewKeyring(current, previous...)
	if err != nil {
		t.Fatal(err)
	}
	return ring
}

func TestAValueOpensOnlyWholeWithItsKeyAndPurpose(t *testing.T) {
	old, rotated, plain := keyring(t, "old"), keyring(t, "new", "old"), []byte("a secret")
	sealed := old.Seal(plain, "here")
	if bytes.Contains(sealed, plain) || bytes.Equal(sealed, old.Seal(plain, "here")) {
		t.Error("sealing shows the secret, or that two secrets are equal")
	}
	if opened, err := rotated.Open(sealed, "here"); !bytes.Equal(opened, plain) {
		t.Errorf("a previous key opened %q, %v", opened, err)
	}
	if !rotated.Stale(sealed) || old.Stale(sealed) {
		t.Error("only a value under a previous key is stale")
	}

	refused := func(what string, ring *secret.Keyring, value []byte, purpose string) {
		if _, err := ring.Open(value, purpose); !errors.Is(err, secret.ErrUnreadable) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	refused("another key", keyring(t, "new"), sealed, "here")
	refused("another purpose", old, sealed, "there")
	for i := range sealed {
		altered := slices.Clone(sealed)
		altered[i] ^= 1
		refused("altered", old, altered, "here")
		refused("cut short", old, sealed[:i], "here")
	}
}
