package markdown

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func plain(source string) string {
	return strings.Join(Paragraphs(source), "\n")
}

var rewritten = map[string]string{
	"Some **bold**, *slanted* and ***both***.":     "Some bold, slanted and both.",
	"## A **big** day":                             "## A big day",
	"> a **long\n> quote** ends":                   "> a long\n> quote ends",
	"7. [x] **done**\n   - [ ] not *yet*":          "7. [x] done\n   - [ ] not yet",
	`See [the *plan*](https://a.test/x_y "Why").`:  `See the plan (https://a.test/x_y "Why").`,
	"![A chart](c.png)":                            "[image: A chart] (c.png)",
	"[![Build](b.svg)](https://ci.test)":           "[image: Build] (b.svg) (https://ci.test)",
	`[a](https://a.test/\(1\)?x=1&amp;y=2&copy)`:   "a (https://a.test/(1)?x=1&y=2&copy)",
	`\*not bold\* \&amp; &amp;lt; &#233; &#x2713;`: "*not bold* &amp; &lt; é ✓",
	"one\\\ntwo": "one\ntwo",
	"| **a** | b |\n|---|--:|\n| 1 | 2 | extra |": "| a | b |\n|---|--:|\n| 1 | 2 | extra |",
	"这是**重点**。":                                   "这是重点。",
	"\n\nfirst\n\nsecond\n":                       "first\n\nsecond",
}

var kept = []string{
	"```go title=x\nif *a* && b {\n\n\tc[0](d) // \\* &amp;\n}\n```",
	"- item\n\n      *indented* code",
	"Run `a *b* \\* &amp;` or ``x\n*y* z``.",
	"<div title=\"*a*\">\n*b* &amp;\n</div>",
	"a <span title=\" *a* \">b</span> <!-- *c* --> <https://a.test/?q=&amp;>",
	"[text][ref] and [^1]\n\n[ref]: https://a.test/*x*/ \"Title\"\n[unused]: <b>\n[^1]: A footnote.",
	"3. three\n9. nine\n1) one",
	"2*3*4, __init__.py, *.go and *.md, calls[0](x), ~~struck~~",
	`C:\Users\ada &notit; AT&T`,
	"Title\n=====\n\n* * *",
	strings.Repeat("> ", maxDepth+1) + "```\n" + strings.Repeat("> ", maxDepth+1) + "*deep* code",
	strings.Repeat("*a* ", maxMarks),
	"- - *a*" + strings.Repeat("\n", 5000) + "b",
}

func TestWhatMarkdownBecomes(t *testing.T) {
	for source, want := range rewritten {
		if got := plain(source); got != want {
			t.Errorf("%q became %q, want %q", source, got, want)
		}
	}
	for _, source := range kept {
		if got := plain(source); got != source {
			t.Errorf("%q became %q", source, got)
		}
	}
	if got, want := plain(strings.Repeat("| **a** |\n", 500)), strings.Repeat("\n| a |", 500)[1:]; got != want {
		t.Errorf("a long table became %.200q", got)
	}
}

// checkNothingLost holds that all but white space and the characters of inline markup comes through,
// in order. Entities change, and the other tests cover them.
func checkNothingLost(t *testing.T, source string) {
	t.Helper()
	got := plain(source)
	if !utf8.ValidString(got) || len(got) > 3*len(source) {
		t.Fatalf("%q became %q", source, got)
	}
	rest := got
	for _, r := range escapeOrEntity.ReplaceAllStringFunc(source, func(match string) string {
		if match[0] == '&' {
			return ""
		}
		return match
	}) {
		if unicode.IsSpace(r) || strings.ContainsRune(`*[]!\`, r) {
			continue
		}
		var found bool
		if _, rest, found = strings.Cut(rest, string(r)); !found {
			t.Fatalf("%q lost %q and became %q", source, r, got)
		}
	}
}

func TestRandomMarkdownLosesNothing(t *testing.T) {
	pieces := []string{
		"W", "W", " ", " ", "\n", "\n", "\n\n", "\t", "    ", "*", "**", "_", "`", "```", "~~~W\n", "[", "]", "](", ")", "![", "<", ">",
		"[W](W)", `[W](<W> "W")`, "![W](W 'W')", "[W]: W \"W\"\n", "[W][W]", "<b a=\"W\">", "<!--", "-->", "<div>", "<a:W>", "\\", "&amp;",
		"# ", "> ", "- ", "42. ", "- [x] ", "| W ", "|---|", "===", "---", "é", "😀",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		var written strings.Builder
		for range random.IntN(40) {
			written.WriteString(pieces[random.IntN(len(pieces))])
		}
		source, words := written.String(), 0
		for ; strings.Contains(source, "W"); words++ {
			source = strings.Replace(source, "W", fmt.Sprintf("w%dx", words), 1)
		}
		checkNothingLost(t, source)
		got := plain(source)
		for i := range words {
			if word := fmt.Sprintf("w%dx", i); strings.Count(got, word) != 1 {
				t.Fatalf("%q should keep %s once, but became %q", source, word, got)
			}
		}
	}
}

func FuzzParagraphs(f *testing.F) {
	for source := range rewritten {
		f.Add(source)
	}
	for _, source := range kept {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		checkNothingLost(t, strings.ToValidUTF8(source, "?"))
	})
}

// The rate should be the same at both sizes. The larger is the most that create_doc takes.
func BenchmarkParagraphs(b *testing.B) {
	repeat := func(before, unit string) func(int) string {
		return func(size int) string { return before + strings.Repeat(unit, size/len(unit)) + "a" }
	}
	for name, source := range map[string]func(size int) string{
		"prose":         repeat("", "## Plan\n\nWe **ship** on Tuesday, as [the plan](https://a.test/plan) says, if all is well.\n\n- one\n- two\n\n"),
		"quotes":        repeat("", ">"),
		"lists":         repeat("", "- "),
		"deep lines":    repeat("", strings.Repeat("> ", maxDepth)+"a\n"),
		"deep blanks":   repeat(strings.Repeat("- ", maxDepth/2)+"a", "\n"),
		"items":         repeat("", "- *a*\n"),
		"brackets":      repeat("", "["),
		"bracket lines": repeat("", "[a](\n"),
		"open links":    repeat(strings.Repeat("[a](", maxMarks), "a"),
		"closers":       repeat(strings.Repeat("[", maxMarks), "](a"),
		"stars":         repeat("", "*a **a "),
		"star lines":    repeat("", "a**b c* \n"),
		"ticks":         repeat("", "* a ``b `\n"),
		"tags":          repeat("* "+strings.Repeat(`<a b="`, maxMarks-1), "a&"),
		"definitions":   repeat("", "[a]: b\n"),
		"entities":      repeat("", "&amp;"),
	} {
		for _, size := range []int{50_000, 500_000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				text := source(size)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Paragraphs(text)
				}
			})
		}
	}
}
