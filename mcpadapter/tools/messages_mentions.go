package tools

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	goldmarktext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/colineapp/coline-gateway/internal/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxMentionWords = 6
	maxMentionBytes = 320 // the longest email address
	// wordJoiners make one word of "ben.smith", "types/node" and an email address.
	wordJoiners = "._%+-@/"
)

// chatMarkdown tells code from prose, and no more: goldmark takes quadratic time over links, emphasis
// and nested quotes.
var chatMarkdown = parser.NewParser(
	parser.WithBlockParsers(
		util.Prioritized(shallowLists{parser.NewListParser()}, 1), util.Prioritized(parser.NewListItemParser(), 2),
		util.Prioritized(parser.NewCodeBlockParser(), 3), util.Prioritized(parser.NewFencedCodeBlockParser(), 4),
		util.Prioritized(parser.NewParagraphParser(), 5)),
	parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 1)),
)

// shallowLists reads lists nested past any real use as prose, for the same reason.
type shallowLists struct{ parser.BlockParser }

func (l shallowLists) Open(parent ast.Node, reader goldmarktext.Reader, pc parser.Context) (ast.Node, parser.State) {
	const maxOpenBlocks = 32
	if len(pc.OpenedBlocks()) > maxOpenBlocks {
		return nil, parser.NoChildren
	}
	return l.BlockParser.Open(parent, reader, pc)
}

// composedMessage is a text as Coline's content parts.
type composedMessage struct {
	parts     []upstream.Part
	mentioned []upstream.Person
	// unknown holds the first few @words that name no one.
	unknown []string
}

// composeMessage costs no call for a text in which nothing could be a mention.
func composeMessage(ctx context.Context, call *toolkit.Call, workspace, text string) (composedMessage, error) {
	signs := mentionSigns(text)
	if len(signs) == 0 {
		return withMentions(text, nil, nil)
	}
	var written composedMessage
	var settled bool
	members, err := call.Coline.Members(workspace).Consult(ctx, func(cached []upstream.Person) bool {
		var err error
		written, err = withMentions(text, signs, cached)
		settled = err == nil && written.unknown == nil
		return settled
	})
	if err != nil || settled {
		return written, err
	}
	return withMentions(text, signs, members)
}

// mentionSigns returns the offset of each @ that stands before a word outside code.
func mentionSigns(text string) (signs []int) {
	if !strings.Contains(text, "@") {
		return nil
	}
	_ = ast.Walk(chatMarkdown.Parse(goldmarktext.NewReader([]byte(text))), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.Text:
			for at := node.Segment.Start; entering && at < node.Segment.Stop; at++ {
				if text[at] == '@' && opensMention(text[:at]) && beginsWithWord(text[at+1:]) {
					signs = append(signs, at)
				}
			}
		}
		return ast.WalkContinue, nil
	})
	return signs
}

// opensMention is false within an email address or a URL, at the start of a link, and after an escape.
func opensMention(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, "_"))
	if last == '/' {
		// "@Ada/@Ben" names two people, and "example.com/@ben" none.
		tail := before[max(0, len(before)-maxMentionBytes):]
		return strings.HasPrefix(tail[strings.LastIndexAny(tail, " \n(")+1:], "@")
	}
	return isUnspaced(last) || !isWordRune(last) && !strings.ContainsRune(wordJoiners+`\=[`, last)
}

// isUnspaced is true for scripts that put no space between a name and the words around it.
func isUnspaced(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func beginsWithWord(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.In(first, unicode.L, unicode.N)
}

// nameEnds returns the offsets at which a name or an email that begins the text could end.
func nameEnds(text string) (ends []int) {
	inWord, unspaced := false, false
	for i, r := range text {
		joins := strings.ContainsRune(wordJoiners, r) && beginsWithWord(text[i+1:])
		if inWord && !joins && (!isWordRune(r) || isUnspaced(r) && !unspaced) {
			ends = append(ends, i)
		}
		inWord, unspaced = isWordRune(r), unspaced || isUnspaced(r)
		if i > maxMentionBytes || len(ends) == maxMentionWords || !inWord && !joins && !strings.ContainsRune(" \u00a0.'’", r) {
			return ends
		}
	}
	if inWord {
		ends = append(ends, len(text))
	}
	return ends
}

// mentionIndex holds the members under each thing that may follow an @.
type mentionIndex map[string]roster

var mentionSpelling = strings.NewReplacer("’", "'", "\u00a0", " ")

func mentionKey(name string) string {
	return mentionSpelling.Replace(searchable(strings.TrimSpace(name)))
}

func indexForMentions(members []upstream.Person) mentionIndex {
	index := make(mentionIndex, 3*len(members))
	for _, member := range members {
		for _, name := range [...]string{member.Email, member.Name(), member.FirstName} {
			key := mentionKey(name)
			if known := index[key]; len(known) == 0 || known[len(known)-1].ID != member.ID {
				index[key] = append(known, member)
			}
		}
	}
	return index
}

// longest returns the longest name that begins the text and who has it, or else the first word alone.
func (index mentionIndex) longest(text string) (name string, named roster) {
	for _, end := range slices.Backward(nameEnds(text)) {
		name = text[:end]
		if named = index[mentionKey(name)]; named != nil {
			break
		}
	}
	return name, named
}

// withMentions refuses rather than post a message that would miss the person it was meant for.
func withMentions(text string, signs []int, members roster) (composedMessage, error) {
	var written composedMessage
	index, done := indexForMentions(members), 0
	addTextUpTo := func(end int) {
		if end > done {
			written.parts = append(written.parts, upstream.Part{Type: upstream.TextPart, Text: text[done:end]})
		}
	}
	for _, at := range signs {
		if at < done {
			continue
		}
		switch name, named := index.longest(text[at+1:]); {
		case len(named) == 1:
			addTextUpTo(at)
			written.parts = append(written.parts, upstream.Part{Type: upstream.MentionPart, UserID: named[0].ID, DisplayName: nameOrEmail(named[0])})
			done = at + 1 + len(name)
			if !slices.Contains(written.mentioned, named[0]) {
				written.mentioned = append(written.mentioned, named[0])
			}
		case len(named) > 1:
			return written, toolkit.Refuse("text: %s fits %d people, so nothing was posted. Write @ and one email, such as: %s.",
				suggest.Quote("@"+name), len(named), strings.Join(named[:min(len(named), maxNamesShown)].emails(), ", "))
		case !strings.Contains(name, "/") && isPlainAddress(name): // "@types/node@1.2" is a package
			return written, toolkit.Refuse("text: %s is not the email of a member of this workspace, so nothing was posted.%s If it is no mention, put it in backticks.",
				suggest.Quote(name), suggest.DidYouMean(name, members.emails()))
		case name != "" && len(written.unknown) < maxNamesShown && !slices.Contains(written.unknown, "@"+name):
			written.unknown = append(written.unknown, "@"+name)
		}
	}
	addTextUpTo(len(text))
	return written, nil
}
