package richtext

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// hunk replaces a stretch of a doc's text.
type hunk struct {
	span
	text string
}

// A word is a run of letters and digits, except in scripts that put no space between words.
const wordPattern = `(?s:[^\pZ\pP\pS\pC\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+|.)`

var wordOrSign, spacedWord = regexp.MustCompile(wordPattern), regexp.MustCompile(wordPattern + " *")

// lineHunks and wordHunks narrow a replacement to what it changes, so that what it repeats keeps its
// formatting. Lines are compared first, or deleting "Item 1" could leave its block holding "Item 2".
func lineHunks(before, after string, offset int) []hunk {
	return compare(slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after)), offset)
}

func wordHunks(before, after string, offset int) (hunks []hunk) {
	// The last line ends are the same one, or a block would be joined to the next.
	if strings.HasSuffix(before, "\n") && strings.HasSuffix(after, "\n") {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	// Spaces go with their words at first, or they would be matched in the words' place.
	for _, h := range compare(spacedWord.FindAllString(before, -1), spacedWord.FindAllString(after, -1), offset) {
		removed := before[h.start-offset : h.end-offset]
		hunks = append(hunks, compare(wordOrSign.FindAllString(removed, -1), wordOrSign.FindAllString(h.text, -1), h.start)...)
	}
	return hunks
}

func compare(before, after []string, offset int) (hunks []hunk) {
	starts := []int{offset}
	for i, token := range before {
		starts = append(starts, starts[i]+len(token))
	}
	for _, d := range lcs.DiffLines(before, after) {
		hunks = append(hunks, hunk{span{starts[d.Start], starts[d.End]}, strings.Join(after[d.ReplStart:d.ReplEnd], "")})
	}
	return hunks
}
