package grant

import (
	"hash/maphash"
	"sync/atomic"
)

var seenSeed = maphash.MakeSeed()

// seenTokens remembers hashes of the access tokens that this replica has issued or admitted. It admits
// nobody: it only says whose check is worth a round trip during a flood of false tokens. Each hash has one
// slot, which a later one may take.
type seenTokens [1 << 16]atomic.Uint64

func (t *seenTokens) slot(token string) (slot *atomic.Uint64, hash uint64) {
	hash = maphash.String(seenSeed, token)
	return &t[hash%uint64(len(t))], hash
}

func (t *seenTokens) add(token string) {
	if slot, hash := t.slot(token); slot.Load() != hash {
		slot.Store(hash)
	}
}

func (t *seenTokens) remove(token string) {
	slot, hash := t.slot(token)
	slot.CompareAndSwap(hash, 0)
}

// SeenGood reports whether an access token was good when this replica last met it.
func (s *Store) SeenGood(token string) bool {
	slot, hash := s.seen.slot(token)
	return slot.Load() == hash
}
