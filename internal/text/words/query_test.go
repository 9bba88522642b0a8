package words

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
			if lower := unicode.ToLower(part); !unicode.In(part, unicode.Mn, unicode.Cf) {
				want.WriteString(cmp.Or(plainLetters[lower], string(lower)))
			}
		}
		if got := Searchable("A" + string(r) + "É"); got != "a"+want.String()+"e" {
			t.Fatalf("%U: got %q, want %q inside", r, got, &want)
		}
	}
}

func TestAQueryAsTypedIsTheCleanQuery(t *testing.T) {
	for typed, want := range map[string]string{
		`"launch plan"`: "launch plan", "“ launch\tplan ”\n": "launch plan", "'launch'": "launch", "«plan»": "plan",
		"lau\u200bnch\ufeff\u00a0plan": "launch plan", "Chloe\u0301": "Chloé", "'it's done'": "it's done",
		`"one" or "two"`: `"one" or "two"`, `"`: `"`, `""`: `""`, "": "", `5" disk`: `5" disk`, "می\u200cروم": "می\u200cروم",
	} {
		if got := Query(typed); got != want {
			t.Errorf("Query(%q) = %q, want %q", typed, got, want)
		}
	}
	if !TermsOf(`"CAFE, zo`+"\u200b"+`e"`).In("Zoë", "at the café") || TermsOf("cafe bar").In("café") || !TermsOf("").In("anything") {
		t.Error("terms must all match, whatever their case and accents")
	}
}
