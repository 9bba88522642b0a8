package public

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/internal/fastjson/fastjsontest"
)

var testSources = &Sources{site: "https://coline.app", origins: []string{"https://coline.app", "https://help.example.com"}}

func TestOnlyColinesHostsResolve(t *testing.T) {
	for reference, want := range map[string]string{
		"a.md#top":                         "https://coline.app/docs/a.md",
		"HTTPS://Docs.Coline.app:443/a?b":  "https://docs.coline.app/a?b",
		"//help.example.com":               "https://help.example.com/",
		"http://docs.coline.app/a":         "",
		"https://docs.coline.app:8443/a":   "",
		"https://notcoline.app/a":          "",
		"https://coline.app.example.com/a": "",
		"https://user@coline.app/a":        "",
		"file:///etc/hosts":                "",
	} {
		if got := testSources.resolve("https://coline.app/docs/llms.txt", reference); got != want {
			t.Errorf("%s: got %q, want %q", reference, got, want)
		}
	}
}

func TestBothJSONLibrariesAgreeOnEveryTool(t *testing.T) {
	for _, tool := range testSources.Tools() {
		fastjsontest.RoundTripAlike(t, tool.InputType, tool.OutputType)
	}
}

func TestVisibleText(t *testing.T) {
	const page = "<title>T</title><style>p{}</style><h1>Plans &amp;\nprices</h1><script>'<p>no'</script>" +
		"<table><tr><td>Team<td><b>$</b>7</td><td>a month</td></table>"
	if got, want := visibleText([]byte(page)), "Plans & prices\n| Team | $7 | a month"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestASnippetHoldsItsKeywordWhateverCaseDoesToLengths(t *testing.T) {
	for _, letter := range []string{"a", "İ", "Ⱥ"} {
		text := strings.Repeat(letter, 1000) + " Billing " + strings.Repeat(letter, 1000)
		if got := match(link{}, &page{text: text, lower: strings.ToLower(text)}, []string{"billing"}).snippet(); !strings.Contains(got, "Billing") {
			t.Errorf("among %s: got %q", letter, got)
		}
	}
}

func FuzzSource(f *testing.F) {
	f.Add("- [İ](/a.md): <p>Überblick</p>\n* [B](https://example.org/b)", "ü", uint8(3))
	f.Fuzz(func(t *testing.T, source, word string, size uint8) {
		for _, entry := range testSources.parseIndex("https://coline.app/llms.txt", source) {
			if !strings.Contains(entry.URL, "coline.app/") && !strings.HasPrefix(entry.URL, "https://help.example.com/") {
				t.Errorf("listed %s", entry.URL)
			}
		}
		if !utf8.ValidString(source) {
			return
		}
		text := visibleText([]byte(source))
		start, end := excerpt(text, 0, int(size))
		snippet := match(link{}, &page{text: text, lower: strings.ToLower(text)}, []string{word}).snippet()
		if start != text[:end] || !utf8.ValidString(start+" "+snippet) {
			t.Errorf("cut %q into %q and %q", text, start, snippet)
		}
	})
}
