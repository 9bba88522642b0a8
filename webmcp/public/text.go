package public

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

// visibleText is what a reader of a page would see, with a line for each block.
func visibleText(source []byte) string {
	var text strings.Builder
	tokens := html.NewTokenizer(bytes.NewReader(source))
	for hidden := false; ; {
		kind := tokens.Next()
		switch kind {
		case html.ErrorToken:
			return tidyLines(text.String())
		case html.TextToken:
			if !hidden {
				text.Write(bytes.ReplaceAll(tokens.Text(), []byte("\n"), []byte(" ")))
			}
			continue
		}
		name, _ := tokens.TagName()
		hidden = false
		switch atom.Lookup(name) {
		case atom.Script, atom.Style, atom.Noscript, atom.Title, atom.Iframe:
			hidden = kind != html.EndTagToken
		case atom.Td, atom.Th:
			if kind != html.EndTagToken {
				text.WriteString(" | ")
			}
		case 0, atom.A, atom.B, atom.Code, atom.Em, atom.I, atom.Span, atom.Strong:
		default:
			text.WriteByte('\n')
		}
	}
}

func tidyLines(text string) string {
	var lines []string
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 {
			lines = append(lines, strings.Join(fields, " "))
		}
	}
	return strings.Join(lines, "\n")
}

// excerpt returns up to size bytes from an offset, cut between characters, and where it ends.
func excerpt(text string, offset, size int) (string, int) {
	end := words.Boundary(text, offset+size)
	return text[words.Boundary(text, offset):end], end
}
