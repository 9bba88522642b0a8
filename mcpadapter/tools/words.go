package tools

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxNamesShown bounds a list of choices in a message.
const maxNamesShown = 10

// plainLetters covers what Unicode does not take apart into a letter and an accent.
var plainLetters = map[rune]string{'ø': "o", 'ł': "l", 'đ': "d", 'ı': "i", 'ß': "ss", 'æ': "ae", 'œ': "oe", 'ς': "σ", '’': "'", '\u00a0': " "}

// searchable drops letter case and accents, so that "chloe" finds "Chloé".
func searchable(text string) string {
	return string(appendSearchable(make([]byte, 0, 64), text))
}

// appendSearchable lets a list of names be gone through with one buffer.
func appendSearchable(out []byte, text string) []byte {
	for i, r := range text {
		if r < utf8.RuneSelf {
			out = append(out, byte(unicode.ToLower(r)))
			continue
		}
		switch parts := norm.NFD.PropertiesString(text[i:]).Decomposition(); {
		case parts != nil:
			out = appendSearchable(out, string(parts))
		case unicode.Is(unicode.Hangul, r): // its syllables come apart by rule, and are in no table
			out = append(out, norm.NFD.String(string(r))...)
		case unicode.Is(unicode.Mn, r):
		case plainLetters[unicode.ToLower(r)] != "":
			out = append(out, plainLetters[unicode.ToLower(r)]...)
		default:
			out = utf8.AppendRune(out, unicode.ToLower(r))
		}
	}
	return out
}

// wordsOf drops the punctuation around each word. A text without any word is one itself.
func wordsOf(text string) (words []string) {
	for word := range strings.FieldsSeq(text) {
		if word = strings.TrimFunc(word, unicode.IsPunct); word != "" {
			words = append(words, word)
		}
	}
	if words == nil {
		return []string{text}
	}
	return words
}

func containsAll(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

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
