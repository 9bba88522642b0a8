package words

import (
	"strings"
	"unicode/utf8"
)

// First returns a text up to a count of characters.
func First(text string, count int) string {
	if len(text) > count {
		for offset := range text {
			if count--; count < 0 {
				return text[:offset]
			}
		}
	}
	return text
}

// Shorten is [First] with a mark where it cuts.
func Shorten(text string, count int) string {
	if start := First(text, count); len(start) < len(text) {
		return start + "…"
	}
	return text
}

// Boundary returns the first offset in a text, from this one on, that is not inside a character.
func Boundary(text string, offset int) int {
	for offset < len(text) && !utf8.RuneStart(text[offset]) {
		offset++
	}
	return min(offset, len(text))
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "", "\u00a0", "")

// Fold makes one name of delete_task, Delete-Task and deleteTask.
func Fold(name string) string {
	return strings.ToLower(separators.Replace(name))
}

// Phrase makes "Due date" of due_date.
func Phrase(identifier string) string {
	first := First(identifier, 1)
	return strings.ToUpper(first) + strings.ReplaceAll(identifier[len(first):], "_", " ")
}
