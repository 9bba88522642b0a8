package tools

import (
	"cmp"
	"strings"
	"testing"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

func TestSearchableIsTheDecompositionWithoutCaseOrAccents(t *testing.T) {
	for r := range rune(0x30000) {
		var want strings.Builder
		for _, part := range norm.NFD.String(string(r)) {
			if lower := unicode.ToLower(part); !unicode.Is(unicode.Mn, part) {
				want.WriteString(cmp.Or(plainLetters[lower], string(lower)))
			}
		}
		if got := searchable("A" + string(r) + "É"); got != "a"+want.String()+"e" {
			t.Fatalf("%U: got %q, want %q inside", r, got, &want)
		}
	}
}
