package inject

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// charsetWindow is how far browsers look for a charset declaration.
	charsetWindow = 1024
	// maxPrefix is how far into a page its head may begin.
	maxPrefix = 16 << 10

	htmlSpace = " \t\n\f\r"
)

var byteOrderMark = []byte("\uFEFF")

type verdict int

const (
	undecided verdict = iota
	found
	nowhere
)

// spot is where the tag goes: after the charset declaration, or else as late in the head as the first
// 1024 bytes reach. It never moves back as more of the page arrives.
type spot struct {
	verdict verdict
	// at follows a whole tag, outside any element but html and head. It is 0 until the document opens.
	at int
	// policies and afterBase are the meta policies and the base element that come before it.
	policies  []string
	afterBase bool
	// lateCharset is the end of a charset declaration that comes after it, outside the head.
	lateCharset int

	inHead bool
}

// findSpot reads the start of a page.
func findSpot(prefix []byte) spot {
	s := scan(prefix[:min(len(prefix), charsetWindow)], false)
	if s.verdict != undecided || len(prefix) < charsetWindow {
		return s
	}
	if s.inHead {
		s.verdict = found
		return s
	}
	if s = scan(prefix[:min(len(prefix), maxPrefix)], true); s.verdict == undecided && len(prefix) >= maxPrefix {
		s.verdict = nowhere
	}
	return s
}

func scan(prefix []byte, stopAtHead bool) (s spot) {
	text := bytes.TrimPrefix(prefix, byteOrderMark)
	if bytes.HasPrefix(byteOrderMark, prefix) {
		return s
	}
	end := len(prefix) - len(text)
	tokens := html.NewTokenizer(bytes.NewReader(text))
	for inElement := false; s.verdict == undecided; {
		kind := tokens.Next()
		raw := tokens.Raw()
		end += len(raw)
		switch {
		case kind == html.ErrorToken:
			return s
		case inElement:
			if inElement = kind != html.EndTagToken; !inElement {
				s.at, s.inHead = end, true
			}
		case kind == html.CommentToken:
		case kind == html.TextToken:
			// What ends the prefix may be the start of a tag.
			if rest := string(bytes.TrimLeft(raw, htmlSpace)); rest != "" && (end < len(prefix) || rest != "<" && rest != "</") {
				s.leaveHead(tokens, end)
			}
		case kind == html.DoctypeToken && s.at > 0:
			s.verdict = nowhere
		case kind == html.DoctypeToken:
			if bytes.HasSuffix(raw, []byte(">")) {
				s.at = end
			}
		case kind == html.EndTagToken:
			s.leaveHead(tokens, end)
		default:
			inElement = s.passTag(tokens, end)
		}
		if stopAtHead && s.inHead && s.verdict == undecided {
			s.verdict = found
		}
	}
	return s
}

// passTag takes a start tag, and reports whether it opens an element whose content is plain text.
func (s *spot) passTag(tokens *html.Tokenizer, end int) (opensText bool) {
	tag := tokens.Token()
	if s.at == 0 && tag.DataAtom != atom.Html && tag.DataAtom != atom.Head {
		s.verdict = nowhere // a fragment
		return false
	}
	switch tag.DataAtom {
	case atom.Html:
		s.at = end
		return false
	case atom.Title, atom.Script, atom.Style, atom.Noscript, atom.Noframes:
		return true
	case atom.Head, atom.Link:
	case atom.Base:
		s.afterBase = true
	case atom.Meta:
		switch label := declaredCharset(tag); {
		case isUTF8(label):
			s.verdict = found
		case label != "":
			s.verdict = nowhere
		case strings.EqualFold(attribute(tag, "http-equiv"), "content-security-policy"):
			s.policies = append(s.policies, attribute(tag, "content"))
		}
	default:
		s.leaveHead(tokens, end)
		return false
	}
	s.at, s.inHead = end, true
	return false
}

// leaveHead settles on the last place before the head ended.
func (s *spot) leaveHead(tokens *html.Tokenizer, end int) {
	if s.at == 0 {
		s.verdict = nowhere
		return
	}
	s.verdict = found
	for end < charsetWindow && tokens.Next() != html.ErrorToken {
		end += len(tokens.Raw())
		if tag := tokens.Token(); tag.DataAtom == atom.Meta && declaredCharset(tag) != "" {
			s.lateCharset = end
			return
		}
	}
}

func declaredCharset(meta html.Token) string {
	if !strings.EqualFold(attribute(meta, "http-equiv"), "content-type") {
		return attribute(meta, "charset")
	}
	_, label, _ := strings.Cut(strings.ToLower(attribute(meta, "content")), "charset")
	return strings.TrimLeft(label, "= ")
}

func attribute(tag html.Token, name string) string {
	for _, attribute := range tag.Attr {
		if attribute.Key == name {
			return attribute.Val
		}
	}
	return ""
}
