package richtext_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/upstream/richtext"
)

const (
	bold    = `,"marks":[{"type":"bold"}]`
	link    = `,"marks":[{"type":"link","attrs":{"href":"https://example.com/\u0041"}}]`
	image   = `{"type":"image","attrs":{"id":9007199254740993, "scale":1.0}}`
	mention = `{"attrs":{"id":"usr_1"},"type":"mention"}`
	br      = `{"type":"hardBreak"}`
)

func leaf(text, marks string) string { return fmt.Sprintf(`{"type":"text","text":%q%s}`, text, marks) }

func block(kind string, content ...string) string {
	return `{"type":"` + kind + `","content":[` + strings.Join(content, ",") + `]}`
}

func p(text string) string    { return block("paragraph", leaf(text, "")) }
func h(text string) string    { return block("heading", leaf(text, "")) }
func li(text string) string   { return block("listItem", p(text)) }
func ul(of ...string) string  { return block("bulletList", of...) }
func doc(of ...string) string { return block("doc", of...) }

func open(t *testing.T, tree string) *richtext.Doc {
	t.Helper()
	opened, err := richtext.Open([]byte(tree))
	if err != nil {
		t.Fatalf("%s: %v", tree, err)
	}
	return opened
}

func TestReplace(t *testing.T) {
	styled := func(first, middle, last string) string {
		return doc(block("paragraph", leaf(first, bold), leaf(middle, ""), leaf("the page", link), mention, leaf(last, "")))
	}
	policy := styled("Rule 1:", " see ", " today.")
	table := doc(block("table", block("tableRow", block("tableCell", p("a")), block("tableCell", p("b")))))
	done := func(text string) string {
		return `{"type":"taskItem","attrs":{"checked":true},"content":[` + p(text) + `]}`
	}
	for _, c := range []struct{ name, tree, old, new, want string }{
		{"in a mark", policy, "1", "2", styled("Rule 2:", " see ", " today.")},
		{"across marks", policy, "Rule 1: see the page today", "Rule 2: read the page now", styled("Rule 2:", " read ", " now.")},
		{"beside a mark", policy, "Rule 1:", "Rule 1:(new)", styled("Rule 1:", "(new) see ", " today.")},
		{"over a mention", policy, " see the page today.", "", doc(block("paragraph", leaf("Rule 1:", bold), mention))},
		{"a line after a heading", doc(h("A"), p("b")), "A", "A\nnew", doc(h("A"), p("new"), p("b"))},
		{"a line before a heading", doc(p("a"), h("B")), "B", "new\nB", doc(p("a"), p("new"), h("B"))},
		{"a heading rewritten", doc(h("Old")), "Old", "New\ntext", doc(h("New"), p("text"))},
		{"an item after the last", doc(ul(li("a")), p("z")), "a", "a\nb", doc(ul(li("a"), li("b")), p("z"))},
		{"an item removed", doc(block("taskList", done("Item 1"), block("taskItem", p("Item 2")))), "Item 1\nItem 2", "Item 2",
			doc(block("taskList", block("taskItem", p("Item 2"))))},
		{"a list removed", doc(p("a"), ul(li("b"))), "\nb", "", doc(p("a"))},
		{"a split", doc(block("paragraph", leaf("a ", ""), leaf("b", link))), "a b", "a\nb", doc(p("a"), block("paragraph", leaf("b", link)))},
		{"a join", doc(h("a"), block("paragraph", leaf("b", link))), "a\nb", "a b", doc(block("heading", leaf("a ", ""), leaf("b", link)))},
		{"a line of code", doc(block("codeBlock", leaf("a\nc", ""))), "a", "a\nb", doc(block("codeBlock", leaf("a\nb\nc", "")))},
		{"after a break", doc(block("paragraph", leaf("a", ""), br, leaf("b", "")), h("c")), "a\nb", "a", doc(p("a"), h("c"))},
		{"around an image", doc(p("a"), image, p("b")), "a\n\nb", "x\n\ny", doc(p("x"), image, p("y"))},
		{"in a cell", table, "a\nb", "x\nb", strings.Replace(table, `"a"`, `"x"`, 1)},
		{"cells joined", table, "a\nb", "a b", ""},
		{"an image removed", doc(p("a"), image, p("b")), "a\n\nb", "a\nb", ""},
	} {
		opened := open(t, c.tree)
		start := strings.Index(opened.Text(), c.old)
		got, err := opened.Replace(start, start+len(c.old), c.new)
		if string(got) != c.want || errors.Is(err, richtext.ErrStructure) != (c.want == "") {
			t.Errorf("%s: got %s, %v\nwant %s", c.name, got, err, c.want)
		}
	}
}

func TestAppend(t *testing.T) {
	for tree, want := range map[string]string{
		doc(image):                  doc(image, p("a"), `{"type":"paragraph"}`, p("*b*")),
		`{"type":"doc"}`:            doc(p("a"), `{"type":"paragraph"}`, p("*b*")),
		doc(`{"type":"paragraph"}`): doc(p("a"), `{"type":"paragraph"}`, p("*b*")),
	} {
		if got, err := open(t, tree).Append("a\n\n*b*"); string(got) != want {
			t.Errorf("%s became %s, %v", tree, got, err)
		}
	}
}

func TestWhatIsNotATreeIsRefused(t *testing.T) {
	for _, tree := range []string{"", "null", `"text"`, `{"type":"page"}`, `{"type":"doc","content":"a"}`, doc(`"a"`), `{"type":"doc","content":[`} {
		if _, err := richtext.Open([]byte(tree)); !errors.Is(err, richtext.ErrUnreadable) {
			t.Errorf("%s: got %v", tree, err)
		}
	}
}

func TestIsPlain(t *testing.T) {
	for want, trees := range map[bool][]string{
		true: {
			"", "null", "[]", doc(p("a")), `[{"type":"paragraph","text":"a"}]`, `[{"type":"paragraph","attrs":{"textAlign":null}}]`,
			`[{"id":"1","type":"paragraph","props":{"textColor":"default"},"content":[{"type":"text","text":"a","styles":{}}],"children":[]}]`,
		},
		false: {
			"[" + image + "]", doc(h("a")), doc(block("paragraph", leaf("a", bold))), doc(block("paragraph", mention)), `["a"]`, "[{}]", "{",
			`[{"type":"paragraph","attrs":{"textAlign":"center"}}]`, `[{"type":"paragraph","children":[` + p("a") + `]}]`,
			`[{"type":"paragraph","content":[{"type":"text","text":"a","styles":{"bold":true}}]}]`,
		},
	} {
		for _, tree := range trees {
			if richtext.IsPlain([]byte(tree)) != want {
				t.Errorf("%s: want %v", tree, want)
			}
		}
	}
}

// generator numbers every word and every node without text, so that each can be followed.
type generator struct {
	*rand.Rand
	count int
}

func (g *generator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g *generator) many(most int, one func() string) (all []string) {
	for range 1 + g.IntN(most) {
		all = append(all, one())
	}
	return all
}

func (g *generator) word() string {
	g.count++
	return fmt.Sprintf("%s%dx ", g.pick("w", "é"), g.count)
}

func (g *generator) atom() string {
	g.count++
	return fmt.Sprintf(`{"attrs":{"n":%d.0, "s":"\u0041\ud83d"},"type":"atom"}`, g.count)
}

func (g *generator) inline() string {
	switch g.IntN(10) {
	case 0:
		return g.atom()
	case 1:
		return br
	}
	return leaf(strings.Join(g.many(3, g.word), ""), g.pick("", "", bold, link, `,"novel":[1e3]`))
}

func (g *generator) block() string {
	paragraph := func() string { return block("paragraph", g.many(3, g.inline)...) }
	switch g.IntN(9) {
	case 0:
		return g.atom()
	case 1:
		return ul(g.many(3, func() string { return block("listItem", paragraph()) })...)
	case 2:
		return block("table", block("tableRow", block("tableCell", paragraph()), block("tableCell", paragraph())))
	case 3:
		return `{ "content":[` + paragraph() + `], "type":"novelBox","extra":{"a":null}}`
	case 4:
		return block("codeBlock", leaf(g.word()+"\n"+g.word(), ""))
	case 5:
		return block("heading", g.inline())
	}
	return paragraph()
}

var (
	leafPattern  = regexp.MustCompile(`\{"type":"text","text":"([^"]*)"((?:,"marks":\[.*?\}\]|,"novel":\[1e3\])?)\}`)
	numberedWord = regexp.MustCompile(`[wé]\d+x`)
	atomPattern  = regexp.MustCompile(`\{"attrs":\{"n":\d+\.0, "s":"\\u0041\\ud83d"\},"type":"atom"\}|"novelBox","extra":\{"a":null\}|tableCell`)
)

func marksByWord(tree string) map[string]string {
	marks := map[string]string{}
	for _, match := range leafPattern.FindAllStringSubmatch(tree, -1) {
		for _, word := range numberedWord.FindAllString(match[1], -1) {
			marks[word] = match[2]
		}
	}
	return marks
}

func TestRandomEditsChangeNothingElse(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 2))}
	tokens := regexp.MustCompile(`\S+ |\n`)
	const rounds = 3000
	refused := 0
	for range rounds {
		first, last := block("paragraph", g.inline()), g.block()
		middle := g.many(4, g.block)
		tree := doc(slices.Concat([]string{first}, middle, []string{last})...)
		opened := open(t, tree)
		text := opened.Text()
		// The edit lies within the middle blocks.
		from := len(open(t, doc(first)).Text()) + 1
		within := tokens.FindAllString(open(t, doc(middle...)).Text(), -1)
		i := g.IntN(len(within) + 1)
		old := within[i : i+g.IntN(min(len(within)-i, 8)+1)]
		start := from + len(strings.Join(within[:i], ""))
		end := start + len(strings.Join(old, ""))
		var written strings.Builder
		for _, token := range append(slices.Clone(old), "") {
			written.WriteString(g.pick("", "", "", "", "", g.word(), "\n") + g.pick(token, token, token, token, ""))
		}
		replacement := written.String()

		got, err := opened.Replace(start, end, replacement)
		if errors.Is(err, richtext.ErrStructure) {
			if !strings.Contains(text[start:end]+replacement, "\n") && len(old) > 0 {
				t.Fatalf("%s\n%q to %q was refused, within a line", tree, text[start:end], replacement)
			}
			refused++
			continue
		}
		fail := func(what string) {
			t.Fatalf("%s\n%q to %q %s:\n%s", tree, text[start:end], replacement, what, got)
		}
		edited := string(got)
		switch {
		case err != nil || open(t, edited).Text() != text[:start]+replacement+text[end:]:
			fail("gave other text")
		case !strings.HasPrefix(edited, `{"type":"doc","content":[`+first) || !strings.HasSuffix(edited, last+"]}"):
			fail("changed another block")
		case !slices.Equal(atomPattern.FindAllString(tree, -1), atomPattern.FindAllString(edited, -1)):
			fail("lost a node")
		case strings.Contains(edited, `"text":""`) || strings.Contains(edited, `Item","content":[]`) || strings.Contains(edited, `List","content":[]`):
			fail("left an empty node")
		case replacement == text[start:end] && edited != tree:
			fail("is no change, but made one")
		}
		before := marksByWord(tree)
		for word, marks := range marksByWord(edited) {
			if old, known := before[word]; known && old != marks && !strings.Contains(text[start:end], word) {
				fail("changed the marks of " + word)
			} else if known && old != marks && !strings.Contains(text[start:end]+replacement, "\n") {
				fail("changed the marks of the repeated word " + word)
			}
		}
	}
	if refused > rounds/5 {
		t.Errorf("%d of %d edits were refused", refused, rounds)
	}
}

func TestTextIsStoredAsWritten(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(3, 4))}
	for range 1000 {
		text := strings.Join(g.many(30, func() string {
			return g.pick(`\`, `\\files`, `C:\me\.config`, "*", "**", "*.log", "_", "`", "```", "&lt;", "[a](b)", "![", "<b>", "# ", " ", "\t", "\n", `"`, "é", "😀")
		}), "")
		var tree struct {
			Content []struct {
				Content []struct {
					Text string `json:"text"`
				} `json:"content"`
			} `json:"content"`
		}
		if err := json.Unmarshal(richtext.FromText(text), &tree); err != nil {
			t.Fatal(err)
		}
		lines := make([]string, len(tree.Content))
		for i, paragraph := range tree.Content {
			for _, leaf := range paragraph.Content {
				lines[i] += leaf.Text
			}
		}
		if got := strings.Join(lines, "\n"); got != text {
			t.Fatalf("%q became %q", text, got)
		}
	}
}
