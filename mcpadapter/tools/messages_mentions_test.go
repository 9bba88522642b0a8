package tools

import (
	"fmt"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/upstream"
)

var mentionable = roster{
	{ID: "ada", Email: "ada@example.com", FirstName: "Ada", LastName: "Okafor"},
	{ID: "ben", Email: "Ben.C+chat@example.com", FirstName: "Ben", LastName: "Carter"},
	{ID: "chloe", Email: "chloe@example.com", FirstName: "Chloé", LastName: "Müller"},
	{ID: "sam1", Email: "sam@example.com", FirstName: "Sam", LastName: "O'Brien"},
	{ID: "sam2", Email: "sam@example.org", FirstName: "Sam", LastName: "Rivera-Diaz"},
	{ID: "nameless", Email: "ops@example.com"},
}

// markMentions writes each mention as {ID}.
func markMentions(text string) (string, error) {
	written, err := withMentions(text, mentionSigns(text), mentionable)
	return strings.Join(convert(written.parts, func(p upstream.Part) string {
		if p.Type == upstream.MentionPart {
			return "{" + p.UserID + "}"
		}
		return p.Text
	}), ""), err
}

func TestMentions(t *testing.T) {
	for text, want := range map[string]string{
		"@Ada":                                    "{ada}",
		"hi @ADA@Example.com.":                    "hi {ada}.",
		"@ben.c+chat@example.com, @ada okafor!":   "{ben}, {ada}!",
		"(@chloe muller) **@Chloe\u0301** _@Ben_": "({chloe}) **{chloe}** _{ben}_",
		"@Ada's and @Sam O’Brien's":               "{ada}'s and {sam1}'s",
		"@Sam Rivera-Diaz\n@ops@example.com":      "{sam2}\n{nameless}",
		"@Ada/@Ben cc:@Chloé":                     "{ada}/{ben} cc:{chloe}",
		"- @Ada\nOkafor\n\n> @Ben  ":              "- {ada}\nOkafor\n\n> {ben}  ",
		"`@Ada` @Ben ``a ` @Ada``":                "`@Ada` {ben} ``a ` @Ada``",
		"```go\n@Ada\n```\n@Ben":                  "```go\n@Ada\n```\n{ben}",
		"1. a\n\n    - @Ada":                      "1. a\n\n    - {ada}",
		"请@ada@example.com看一下":                    "请{ada}看一下",
		"これは@Ben Carterさんへ、@Ada님":                 "これは{ben}さんへ、{ada}님",
		"a lone ` and @Ada":                       "a lone ` and {ada}",
	} {
		if got, err := markMentions(text); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{
		"ada@example.com", "x@Ada", "x_@Ada", "@Adam", "@ada.dev", "@ada/pkg", "@Ben-Hur", `\@Ada`, "https://example.com/@ada", "?to=@ada",
		"[@Ada](https://example.com)", "~~~\n@Ada", "    @Ada", "> ```\n> @Ada\n> ```", "@here", "@", "@ Ada", "@types/node@1.2",
		"田中@example.com", "@\ufe0f",
	} {
		if got, err := markMentions(text); got != text || err != nil {
			t.Errorf("%q should be left alone: got %q, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"@Sam look":        "sam@example.com, sam@example.org",
		"@aad@example.com": `Did you mean "ada@example.com"`,
	} {
		if _, err := markMentions(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

// With one member whose only name is Z, every mention stands for exactly "@Z" or "@z".
func FuzzMentionsLoseNoText(f *testing.F) {
	for _, seed := range []string{"@Z", "a @z, `@Z` @Z/@Z", "> *@Z*\n\t@Z", "@Z @\xff@Z"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		written, err := withMentions(text, mentionSigns(text), roster{{ID: "z", FirstName: "Z"}})
		if err != nil {
			return
		}
		for _, part := range written.parts {
			if part.Type == upstream.TextPart && part.Text == "" {
				t.Fatal("an empty part")
			}
		}
		if got := (upstream.Message{Content: written.parts}).Text(); words.Searchable(got) != words.Searchable(text) {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func BenchmarkMentions(b *testing.B) {
	many := make(roster, 5000)
	for i := range many {
		many[i] = upstream.Person{ID: fmt.Sprint(i), Email: fmt.Sprintf("p%d@example.com", i), FirstName: fmt.Sprint("First", i), LastName: "Last"}
	}
	for name, c := range map[string]struct {
		text    string
		members roster
	}{
		"short":        {"@Ada the fix is ready, see `main`.", mentionable},
		"5000 members": {"@First7 the fix is ready.", many},
		"all mentions": {strings.Repeat("@Ada a b ", 4400), mentionable},
		"brackets":     {strings.Repeat("[a](", 9990) + " @Ada", mentionable},
		"lists":        {strings.Repeat("- ", 19990) + "@Ada", mentionable},
		"backticks":    {strings.Repeat("`a` ``b\n", 4990) + "@Ada", mentionable},
		"quotes":       {strings.Repeat(">", 39990) + " @Ada", mentionable},
		"emphasis":     {strings.Repeat("*a_ ", 9990) + " @Ada", mentionable},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := withMentions(c.text, mentionSigns(c.text), c.members); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
