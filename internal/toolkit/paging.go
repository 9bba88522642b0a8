package toolkit

import (
	"cmp"
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

const maxOffset = 100_000

// Page is a part of a list that is at hand whole.
type Page struct {
	Start, End int
	// before is the checksum of the items on earlier pages, in a cursor from [CutChecked].
	before string
}

// PageAt returns the page that a cursor from [Cut] leads to, or the first.
func PageAt(cursor string, limit int) (Page, error) {
	offset, before, _ := strings.Cut(cmp.Or(cursor, "0"), ".")
	start, err := strconv.Atoi(offset)
	if err != nil || start < 0 || start > maxOffset {
		return Page{}, BadCursor(cursor)
	}
	return Page{Start: start, End: start + limit, before: before}, nil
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

// CutChecked is [Cut] for a list that can change between pages, as the open tasks do when the caller closes
// those of the first. It refuses rather than skip or repeat items.
func CutChecked[Item any](items []Item, p Page, id func(*Item) string) (part []Item, nextCursor string, err error) {
	checksum := func(count int) string {
		var sum uint32 // the order among earlier pages does not matter
		for i := range min(count, len(items)) {
			sum += crc32.ChecksumIEEE([]byte(id(&items[i])))
		}
		return strconv.FormatUint(uint64(sum), 36)
	}
	if p.Start > 0 && p.before != checksum(p.Start) {
		return nil, "", Refuse("cursor: the list has changed since the previous page, or the other arguments have, so items would be missed or repeated. " +
			"Leave cursor out to start again.")
	}
	if part, nextCursor = Cut(items, p); nextCursor != "" {
		nextCursor += "." + checksum(p.End)
	}
	return part, nextCursor, nil
}
