package tools

import (
	"slices"
	"strconv"

	"github.com/colineapp/coline-gateway/internal/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

const maxOffset = 100_000

// page is a part of a list that Coline gives only whole.
type page struct {
	start, end int
}

func pageAt(cursor string, limit int) (page, error) {
	if cursor == "" {
		return page{end: limit}, nil
	}
	start, err := strconv.Atoi(cursor)
	if err != nil || start < 0 || start > maxOffset {
		return page{}, badCursor(cursor)
	}
	return page{start: start, end: start + limit}, nil
}

func badCursor(cursor string) error {
	return toolkit.Refuse("cursor: %s is not a next_cursor that this tool gave. Leave it out to start again.", suggest.Quote(cursor))
}

// cut returns the page's items, and the cursor of the next page if there is one.
func cut[Item any](items []Item, p page) (part []Item, nextCursor string) {
	if len(items) > p.end {
		nextCursor = strconv.Itoa(p.end)
	}
	return items[min(p.start, len(items)):min(p.end, len(items))], nextCursor
}

// convert maps a slice. The result is never nil.
func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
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
