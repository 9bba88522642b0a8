package tools

import (
	"cmp"
	"errors"
	"slices"
)

// convert maps a slice. The result is never nil.
func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}

// where returns the items that are wanted, in a new slice, which is nil if there are none.
func where[Item any](items []Item, wanted func(Item) bool) (kept []Item) {
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// putFirst moves the items that are wanted to the front, and otherwise keeps the order.
func putFirst[Item any](items []Item, wanted func(Item) bool) []Item {
	return append(where(items, wanted), slices.DeleteFunc(items, wanted)...)
}

// distinctBy returns the first item of each key, in a new slice.
func distinctBy[Item any, Key comparable](items []Item, key func(Item) Key) []Item {
	seen := make(map[Key]bool, len(items))
	return where(items, func(item Item) bool {
		isNew := !seen[key(item)]
		seen[key(item)] = true
		return isNew
	})
}

// keyedBy keeps the last item of each key.
func keyedBy[Item any](items []Item, key func(Item) string) map[string]Item {
	keyed := make(map[string]Item, len(items))
	for _, item := range items {
		keyed[key(item)] = item
	}
	return keyed
}

// edited returns current without removals and with additions, each item once. It is never nil.
func edited(current, additions, removals []string, same func(a, b string) bool) []string {
	result := make([]string, 0, len(current)+len(additions))
	holds := func(list []string, item string) bool {
		return slices.ContainsFunc(list, func(other string) bool { return same(item, other) })
	}
	for _, item := range current {
		if !holds(removals, item) {
			result = append(result, item)
		}
	}
	for _, item := range additions {
		if !holds(result, item) {
			result = append(result, item)
		}
	}
	return result
}

func sameID(a, b string) bool {
	return a == b
}

var errNoSuchItem = errors.New("no such item")

// pick returns the first item that matches, or else the error with which the list came, if any.
func pick[T any](items []T, err error, matches func(T) bool) (item T, _ error) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], nil
	}
	return item, cmp.Or(err, errNoSuchItem)
}
