// Package suggest words the part of an error that says what would have been valid.
package suggest

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/colineapp/coline-gateway/internal/text/words"
)

// Longer input is no slip of the hand, and would make both the comparison and the message costly.
const maxTypedLength = 100

// slipsOfTheHand is how many wrong characters even a short word is forgiven.
const slipsOfTheHand = 2

// Quote shows what was typed, cut to a length that suits a message.
func Quote(typed string) string {
	return strconv.Quote(words.Shorten(typed, maxTypedLength))
}

// Nearest returns the valid value that typed most resembles, or "" if none is close.
func Nearest(typed string, valid []string) string {
	if typed == "" || len(typed) > maxTypedLength {
		return ""
	}
	typed = strings.ToLower(typed)
	tolerance, isAddress := max(slipsOfTheHand, len(typed)/3), strings.Index(typed, "@") > 0
	if isAddress { // a shared domain makes no two people alike
		tolerance = slipsOfTheHand
	}
	nearest, least := "", tolerance+1
	for _, candidate := range valid {
		lower, distance := strings.ToLower(candidate), least
		if gap := utf8.RuneCountInString(lower) - utf8.RuneCountInString(typed); max(gap, -gap) < least {
			distance = levenshtein.ComputeDistance(typed, lower)
		}
		alike := strings.Contains(lower, typed) || strings.Contains(typed, lower)
		if isAddress { // cut short or in brackets, but not "reuben@" for "ben@"
			alike = strings.HasPrefix(lower, typed) || strings.TrimFunc(typed, isNotLetter) == lower
		}
		if alike && len(typed) > 2 && len(lower) > 2 {
			distance = min(distance, tolerance)
		}
		if distance < least {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

func isNotLetter(r rune) bool {
	return !unicode.IsLetter(r)
}

// DidYouMean returns a sentence that begins with a space and names the nearest value, or "".
func DidYouMean(typed string, valid []string) string {
	if nearest := Nearest(typed, valid); nearest != "" {
		return " Did you mean " + Quote(nearest) + "?"
	}
	return ""
}

// SameWords reports whether two names differ only in letter case and in what separates their words,
// as "In progress" and "in_progress" do.
func SameWords(a, b string) bool {
	return strings.EqualFold(words.Fold(a), words.Fold(b)) // lower case alone leaves σ and ς apart
}
