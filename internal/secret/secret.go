// Package secret makes unguessable values and their digests, and encrypts the secrets that are stored.
package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"
)

// Length is the number of characters in what [New] and [Digest] return.
const Length = 43

const base64URL = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

// Bytes returns n random bytes.
func Bytes(n int) []byte {
	random := make([]byte, n)
	rand.Read(random)
	return random
}

// New returns 256 random bits in base64url.
func New() string {
	return base64.RawURLEncoding.EncodeToString(Bytes(sha256.Size))
}

// Digest returns the SHA-256 of value in base64url, which is also PKCE's S256.
func Digest(value string) string {
	var scratch [192]byte // keeps a token off the heap
	sum := sha256.Sum256(append(scratch[:0], value...))
	return string(base64.RawURLEncoding.AppendEncode(scratch[:0], sum[:]))
}

// IDLength is the number of characters in what [ID] returns.
const IDLength = 32

// ID names a list of texts by hexadecimal digits, which are safe in a key and do not depend on secret_key.
func ID(parts ...string) string {
	var joined []byte
	for _, part := range parts {
		joined = fmt.Appendf(joined, "%d:%s", len(part), part)
	}
	sum := sha256.Sum256(joined)
	return hex.EncodeToString(sum[:IDLength/2])
}

// Matches reports, in constant time, whether digest is that of value.
func Matches(value, digest string) bool {
	return subtle.ConstantTimeCompare([]byte(Digest(value)), []byte(digest)) == 1
}

// HasForm reports whether text is a prefix and then so many characters of unpadded base64url.
func HasForm(text, prefix string, length int) bool {
	rest, ok := strings.CutPrefix(text, prefix)
	return ok && len(rest) == length && strings.TrimLeft(rest, base64URL) == ""
}
