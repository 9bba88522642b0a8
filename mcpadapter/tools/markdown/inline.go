package markdown

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var inlineParser = parser.NewParser(
	parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
	parser.WithInlineParsers(
		util.Prioritized(asWritten{parser.NewCodeSpanParser()}, 1),
		util.Prioritized(wholeTargets{parser.NewLinkParser()}, 2),
		util.Prioritized(asWritten{parser.NewAutoLinkParser()}, 3),
		util.Prioritized(asWritten{parser.NewRawHTMLParser()}, 4),
		util.Prioritized(starsOnly{parser.NewEmphasisParser()}, 5),
	),
)

var escapeOrEntity = regexp.MustCompile(`\\[[:punct:]\n]|&(?:#[0-9]{1,7}|#[xX][[:xdigit:]]{1,6}|[[:alnum:]]{2,32});`)

// asWritten turns whatever its parser takes into a node that holds that stretch of the source.
type asWritten struct{ parser.InlineParser }

func (p asWritten) Parse(parent ast.Node, reader text.Reader, state parser.Context) ast.Node {
	_, from := reader.Position()
	if p.InlineParser.Parse(parent, reader, state) == nil {
		return nil
	}
	_, to := reader.Position()
	node := ast.NewRawHTML()
	node.Segments.Append(text.NewSegment(from.Start, to.Start))
	return node
}

// wholeTargets gives a link or image all that is between its parentheses as its Destination.
type wholeTargets struct{ parser.InlineParser }

func (p wholeTargets) Parse(parent ast.Node, reader text.Reader, state parser.Context) ast.Node {
	_, from := reader.Position()
	node := p.InlineParser.Parse(parent, reader, state)
	_, to := reader.Position()
	target := func() []byte { return reader.Source()[from.Start+len("](") : to.Start-len(")")] }
	switch link := node.(type) {
	case *ast.Link:
		link.Destination = target()
	case *ast.Image:
		link.Destination = target()
	}
	return node
}

func (p wholeTargets) CloseBlock(parent ast.Node, reader text.Reader, state parser.Context) {
	p.InlineParser.(parser.CloseBlocker).CloseBlock(parent, reader, state)
}

// starsOnly leaves underscores alone, since they are so often part of a name like __init__.
type starsOnly struct{ parser.InlineParser }

func (starsOnly) Trigger() []byte { return []byte{'*'} }

// appendProse appends a run of lines without its inline markup.
func appendProse(out, run []byte) []byte {
	if !bytes.ContainsAny(run, `*[\&`) {
		return append(out, run...)
	}
	// The run is parsed as one line of the same length, and then read from the original, so that
	// its line ends and indents pass through as text. The dots keep its ends from being trimmed.
	source := append(append([]byte(". "), run...), " ."...)
	oneLine := bytes.ReplaceAll(source, []byte("\n"), []byte(" "))
	written := appendChildren(nil, inlineParser.Parse(text.NewReader(oneLine)).FirstChild(), source)
	return append(out, written[len(". "):len(written)-len(" .")]...)
}

func appendChildren(out []byte, parent ast.Node, source []byte) []byte {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		switch node := child.(type) {
		case *ast.Text:
			out = appendUnescaped(out, node.Segment.Value(source))
		case *ast.RawHTML:
			out = append(out, node.Segments.Value(source)...)
		case *ast.Emphasis:
			stars := ""
			if withinWord(out) {
				stars = strings.Repeat("*", node.Level)
			}
			out = append(appendChildren(append(out, stars...), node, source), stars...)
		case *ast.Link:
			opening, closing := "", " ("
			if withinWord(out) {
				opening, closing = "[", "]("
			}
			out = appendLink(out, opening, node, closing, node.Destination, source)
		case *ast.Image:
			out = appendLink(out, "[image: ", node, "] (", node.Destination, source)
		}
	}
	return out
}

func appendLink(out []byte, opening string, label ast.Node, closing string, target, source []byte) []byte {
	out = append(appendChildren(append(out, opening...), label, source), closing...)
	return append(appendUnescaped(out, target), ')')
}

// withinWord reports whether markup after this text would be in the middle of something like 2*3*4,
// /*/ or calls[0](x), which would say something else without it.
func withinWord(before []byte) bool {
	last := before[len(before)-1]
	return last < utf8.RuneSelf && !strings.ContainsRune(" \t\n([\"'|>~_", rune(last))
}

func appendUnescaped(out, written []byte) []byte {
	if !bytes.ContainsAny(written, `\&`) {
		return append(out, written...)
	}
	return append(out, escapeOrEntity.ReplaceAllFunc(written, func(match []byte) []byte {
		switch {
		case match[0] == '\\':
			return match[1:]
		case match[1] == '#':
			return []byte(html.UnescapeString(string(match)))
		}
		if entity, known := util.LookUpHTML5EntityByName(string(match[1 : len(match)-1])); known {
			return entity.Characters
		}
		return match
	})...)
}
