// Package invisible finds the characters that hide text from a reader or reorder it, and tells them
// from the invisible characters that emoji and many languages are written with.
package invisible

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
)

const (
	zeroWidthSpace     = '\u200b'
	nonJoiner          = '\u200c'
	joiner             = '\u200d'
	leftToRightMark    = '\u200e'
	rightToLeftMark    = '\u200f'
	arabicLetterMark   = '\u061c'
	textPresentation   = '\ufe0e'
	emojiPresentation  = '\ufe0f'
	keycap             = "\u20e3"
	brailleBlank       = '\u2800'
	blackFlag          = '\U0001f3f4'
	firstTag, finalTag = '\U000e0000', '\U000e007f'
)

// taggedFlags are the only emoji that are spelt in tag characters, which can hide any ASCII text.
var taggedFlags = []string{inTags("gbeng"), inTags("gbsct"), inTags("gbwls")}

func inTags(region string) string {
	return strings.Map(func(r rune) rune { return firstTag + r }, region) + string(finalTag)
}

// deceptive yields the offset and value of each invisible character that has no job where it stands.
func deceptive(text string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		bidirectional, previous, flagEnd := strings.ContainsFunc(text, isRightToLeft), ' ', 0
		for i, r := range text {
			rest := text[i+utf8.RuneLen(r):]
			if r == blackFlag {
				if flag := slices.IndexFunc(taggedFlags, func(tags string) bool { return strings.HasPrefix(rest, tags) }); flag >= 0 {
					flagEnd = len(text) - len(rest) + len(taggedFlags[flag])
				}
			}
			if i >= flagEnd && isInvisible(r) && !hasJob(previous, r, rest, bidirectional) && !yield(i, r) {
				return
			}
			previous = r
		}
	}
}

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\n' && r != '\t'
	}
	// Emoji are added faster than Go's tables follow.
	shows := unicode.IsGraphic(r) || isPictograph(r) || unicode.Is(unicode.Prepended_Concatenation_Mark, r)
	return !shows || r == brailleBlank || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// hasJob is never true of a run of invisible characters, in which a message could be spelt.
func hasJob(previous, r rune, rest string, bidirectional bool) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	switch r {
	case '\r':
		return next == '\n'
	case textPresentation, emojiPresentation:
		return isEmoji(previous) || strings.ContainsRune("0123456789#*", previous) && strings.HasPrefix(rest, keycap)
	case joiner:
		return (isEmoji(previous) || previous == emojiPresentation) && rest != "" && isEmoji(next) || isShaped(previous)
	case nonJoiner:
		return isShaped(previous)
	case zeroWidthSpace:
		return unicode.In(previous, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
	case leftToRightMark, rightToLeftMark, arabicLetterMark:
		return bidirectional && !isInvisible(previous)
	}
	return unicode.Is(unicode.Variation_Selector, r) && unicode.IsLetter(previous) && unicode.In(previous, unicode.Han, unicode.Mongolian)
}

func isPictograph(r rune) bool {
	return 0x1f000 <= r && r <= 0x1faff
}

func isEmoji(r rune) bool {
	return isPictograph(r) || r >= utf8.RuneSelf && unicode.In(r, unicode.So, unicode.Sm) || strings.ContainsRune("‼⁉ℹ〰〽", r)
}

// isShaped reports whether r is of a script in which joiners change the shape of letters.
func isShaped(r rune) bool {
	return !isInvisible(r) && unicode.In(r, unicode.L, unicode.M) &&
		!unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Common)
}

func isRightToLeft(r rune) bool {
	properties, _ := bidi.LookupRune(r)
	return unicode.IsLetter(r) && (properties.Class() == bidi.R || properties.Class() == bidi.AL)
}

// Replace rewrites text: keep gets the stretches between deceptive characters, and mark each of those.
func Replace(text string, keep func(string) string, mark func(rune) string) string {
	var out strings.Builder
	text, start := strings.ToValidUTF8(text, string(utf8.RuneError)), 0
	for i, r := range deceptive(text) {
		out.WriteString(keep(text[start:i]))
		out.WriteString(mark(r))
		start = i + utf8.RuneLen(r)
	}
	out.WriteString(keep(text[start:]))
	return out.String()
}

// Remove drops the deceptive characters.
func Remove(text string) string {
	return Replace(text, strings.Clone, func(rune) string { return "" })
}
