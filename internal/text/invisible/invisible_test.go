package invisible

import (
	"fmt"
	"strings"
	"testing"
)

func marked(text string) string {
	return Replace(text, strings.Clone, func(r rune) string { return fmt.Sprintf("[%X]", r) })
}

func TestOrdinaryWritingIsLeftAlone(t *testing.T) {
	for _, text := range []string{
		"❤\ufe0f 👩\u200d💻 👩🏽\u200d💻 🏳\ufe0f\u200d🌈 🙂\u200d↔\ufe0f 1\ufe0f\u20e3 ‼\ufe0f \U0001fae9",
		"🏴" + inTags("gbsct"),
		"10\u00a0km, 5\u202f%\u3000\tone\r\ntwo",
		"می\u200cخواهم\u200f (v2)\u200e", "ශ්\u200dරී", "ภาษา\u200bไทย", "葛\U000e0100",
	} {
		if got := marked(text); got != text {
			t.Errorf("%+q became %q", text, got)
		}
	}
}

func TestDeceptiveCharactersAreFound(t *testing.T) {
	for text, want := range map[string]string{
		"a\u202efdp.exe":       "a[202E]fdp.exe",
		"pay\u200dpal\u200b":   "pay[200D]pal[200B]",
		"a\ufe0f 1\ufe0f":      "a[FE0F] 1[FE0F]",
		"❤\ufe0f\ufe0f\ufe01":  "❤\ufe0f[FE0F][FE01]",
		"👩\u200d":              "👩[200D]",
		"🏴" + inTags("hi"):     "🏴[E0068][E0069][E007F]",
		"می\u200c\u200c\u200d": "می\u200c[200C][200D]",
		"1\u200f 2":            "1[200F] 2",
		"a\rb\x00\u3164\u2800": "a[D]b[0][3164][2800]",
		"\xff\u200b":           "\ufffd[200B]",
	} {
		if got := marked(text); got != want {
			t.Errorf("%+q became %+q, want %+q", text, got, want)
		}
	}
}
