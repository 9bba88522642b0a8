package tools

import (
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools/markdown"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxMentionWords = 6
	maxMentionBytes = 320 // the longest email address
	// wordJoiners make one word of "ben.smith", "types/node" and an email address.
	wordJoiners = "._%+-@/"
)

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
func mentionSigns(text string) []int {
	return slices.DeleteFunc(markdown.OutsideCode(text, '@'), func(at int) bool { return !opensMention(text[:at]) || !beginsWithWord(text[at+1:]) })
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

// reading is one way to take the words after an @, with the members who have that name.
type reading struct {
	name  string
	named *roster
}

// readingsAt returns each sign's readings, the shortest first. It indexes the text and not the members,
// who are usually far more.
func readingsAt(text string, signs []int, members roster) [][]reading {
	var key []byte
	byName, readings := map[string]*roster{}, make([][]reading, len(signs))
	for i, at := range signs {
		readings[i] = convert(nameEnds(text[at+1:]), func(end int) reading {
			name := text[at+1:][:end]
			if key = words.AppendSearchable(key[:0], name); byName[string(key)] == nil {
				byName[string(key)] = new(roster)
			}
			return reading{name, byName[string(key)]}
		})
	}
	for _, member := range members {
		for _, name := range [...]string{member.Email, member.Name(), member.FirstName} {
			key = words.AppendSearchable(key[:0], strings.TrimSpace(name))
			if named := byName[string(key)]; named != nil && (*named == nil || (*named)[len(*named)-1].ID != member.ID) {
				*named = append(*named, member)
			}
		}
	}
	return readings
}

// longest returns the longest name that anyone has and who has it, or else the first word alone.
func longest(readings []reading) (name string, named roster) {
	for _, r := range slices.Backward(readings) {
		if name, named = r.name, *r.named; named != nil {
			break
		}
	}
	return name, named
}

// withMentions refuses rather than post a message that would miss the person it was meant for.
func withMentions(text string, signs []int, members roster) (composedMessage, error) {
	var written composedMessage
	readings, done := readingsAt(text, signs, members), 0
	addTextUpTo := func(end int) {
		if end > done {
			written.parts = append(written.parts, upstream.Part{Type: upstream.TextPart, Text: text[done:end]})
		}
	}
	for i, at := range signs {
		if at < done {
			continue
		}
		switch name, named := longest(readings[i]); {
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
