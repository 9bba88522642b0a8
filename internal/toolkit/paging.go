package toolkit

import (
	"cmp"
	"strconv"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

const maxOffset = 100_000

// Page is a part of a list that is at hand whole.
type Page struct {
	Start, End int
}

// PageAt returns the page that a cursor from [Cut] leads to, or the first.
func PageAt(cursor string, limit int) (Page, error) {
	start, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || start < 0 || start > maxOffset {
		return Page{}, BadCursor(cursor)
	}
	return Page{Start: start, End: start + limit}, nil
}

// BadCursor refuses a cursor of any kind.
func BadCursor(cursor string) error {
	return Refuse("cursor: %s is not a next_cursor that this tool gave. Leave it out to start again.", suggest.Quote(cursor))
}

// Cut returns the page's items, and the cursor of the next page if there is one.
func Cut[Item any](items []Item, p Page) (part []Item, nextCursor string) {
	if len(items) > p.End {
		nextCursor = strconv.Itoa(p.End)
	}
	return items[min(p.Start, len(items)):min(p.End, len(items))], nextCursor
}
