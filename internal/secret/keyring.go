package secret

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	keyIDSize  = 4
	aesKeySize = 32
)

// ErrUnreadable means that no configured key opens a value, or that it was altered or moved.
var ErrUnreadable = errors.New("a stored secret does not open with secret_key or previous_secret_keys")

// Keyring seals with its first key and opens with any of them.
type Keyring struct {
	keys []key
}

type key struct {
	id   []byte
	aead cipher.AEAD
}

// NewKeyring derives AES-256-GCM keys from the configured secrets.
func NewKeyring(current string, previous ...string) (*Keyring, error) {
	ring := &Keyring{}
	for _, secret := range append([]string{current}, previous...) {
		derived, err := deriveKey(secret)
		if err != nil {
			return nil, fmt.Errorf("deriving a sealing key: %w", err)
		}
		ring.keys = append(ring.keys, derived)
	}
	return ring, nil
}

func deriveKey(secret string) (key, error) {
	material, err := hkdf.Key(sha256.New, []byte(secret), nil, "coline-gateway seal", keyIDSize+aesKeySize)
	if err != nil {
		return key{}, err
	}
	block, err := aes.NewCipher(material[keyIDSize:])
	if err != nil {
		return key{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return key{id: material[:keyIDSize], aead: aead}, err
}

// Seal returns the key's id, a random nonce and the ciphertext. The value opens only with the same
// purpose, so it cannot be moved to another record.
func (k *Keyring) Seal(plaintext []byte, purpose string) []byte {
	current := k.keys[0]
	return current.aead.Seal(slices.Clone(current.id), nil, plaintext, []byte(purpose))
}

// Open reverses Seal.
func (k *Keyring) Open(sealed []byte, purpose string) ([]byte, error) {
	for _, candidate := range k.keys {
		if ciphertext, ok := bytes.CutPrefix(sealed, candidate.id); ok {
			if plaintext, err := candidate.aead.Open(nil, nil, ciphertext, []byte(purpose)); err == nil {
				return plaintext, nil
			}
		}
	}
	return nil, ErrUnreadable
}

// SealJSON seals a value as JSON, and mends bad UTF-8.
func (k *Keyring) SealJSON(value any, purpose string) ([]byte, error) {
	plaintext, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	return k.Seal(plaintext, purpose), nil
}

// OpenJSON reverses SealJSON.
func (k *Keyring) OpenJSON(sealed []byte, purpose string, into any) error {
	plaintext, err := k.Open(sealed, purpose)
	if err != nil {
		return err
	}
	return json.Unmarshal(plaintext, into)
}

// Stale reports whether a value was sealed with a key other than the current one.
func (k *Keyring) Stale(sealed []byte) bool {
	return !bytes.HasPrefix(sealed, k.keys[0].id)
}
