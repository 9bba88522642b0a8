// Package words cuts text, and takes names and English text apart so that their words can be compared.
package words

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"
)

// Split returns the words of a text or of a name in any style, in lower case.
func Split(text string) []string {
	var split []string
	start, previous := -1, ' '
	for i, r := range text + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r)
		if start >= 0 && (!inWord || unicode.IsUpper(r) && unicode.IsLower(previous)) {
			split, start = append(split, strings.ToLower(text[start:i])), -1
		}
		if inWord && start < 0 {
			start = i
		}
		previous = r
	}
	return split
}

// Stems returns the stem of each word.
func Stems(text string) []string {
	split := Split(text)
	for i, word := range split {
		split[i] = Stem(word)
	}
	return split
}

// Stem gives the forms of an English word one spelling, which need not be a word: create, creates, created
// and creating are all "creat".
func Stem(word string) string {
	return english.Stem(word, true)
}

// Set holds stems.
type Set map[string]bool

// NewSet returns the stems of a text's words.
func NewSet(text string) Set {
	set := Set{}
	for _, stem := range Stems(text) {
		set[stem] = true
	}
	return set
}

// HasAny reports whether the set holds one of the stems.
func (s Set) HasAny(stems []string) bool {
	return slices.ContainsFunc(stems, func(stem string) bool { return s[stem] })
}
