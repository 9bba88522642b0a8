package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// find returns the first item that matches, or nil.
func find[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func without[T comparable](items []T, unwanted T) []T {
	return filter(items, func(item T) bool { return item != unwanted })
}

func transform[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func itself[T any](item T) T { return item }

// gather joins the lists that the items hold.
func gather[T, U any](items []T, held func(T) []U) []U {
	return slices.Concat(transform(items, held)...)
}

func hasWord(spaceSeparated, word string) bool {
	return slices.Contains(strings.Fields(spaceSeparated), word)
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func containsAllWords(text, words string) bool {
	return containsEach(strings.ToLower(text), strings.Fields(strings.ToLower(words)))
}

func containsEach(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

// excerpt is the start of a text, on one line.
func excerpt(text string) string {
	return strings.Join(strings.Fields(fmt.Sprintf("%.160s", text)), " ")
}

// orNull turns a zero value into JSON's null.
func orNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
