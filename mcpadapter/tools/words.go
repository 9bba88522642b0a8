package tools

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"io"
	"strings"
	"unicode"
)

// maxNamesShown bounds a list of choices in a message.
const maxNamesShown = 10

func onOneLine(text string) string {
	return strings.Join(strings.Fields(text), " ")
}

func isWordRune(r rune) bool {
	return unicode.In(r, unicode.L, unicode.N, unicode.M)
}

// fingerprint is a short digest that tells any two lists of strings apart.
func fingerprint(parts ...string) string {
	digest := sha256.New()
	for _, part := range parts {
		digest.Write(binary.AppendUvarint(nil, uint64(len(part))))
		_, _ = io.WriteString(digest, part) // a hash never fails
	}
	return base64.RawURLEncoding.EncodeToString(digest.Sum(nil)[:9])
}
