package sandbox

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

const (
	defaultPageSize = 25
	maxPageSize     = 50
	// The only figures that Coline has published, which [Options.Unkind] enforces.
	publishedDefaultLimit, publishedMaxLimit = 50, 100

	cursorMark = "after:"
)

type pageInfo struct {
	Limit      int     `json:"limit"`
	HasMore    bool    `json:"hasMore"`
	NextCursor *string `json:"nextCursor"`
}

// ranked is an item of a paged list. Ranks are unique, and the highest comes first.
type ranked interface{ rank() string }

func newestFirst(at time.Time, id string) string {
	return fmt.Sprintf("%015d/%s", at.UnixMilli(), id)
}

// inOrder ranks the items of a list that is read from its start.
func inOrder(position int) string { return fmt.Sprintf("%010d", math.MaxInt32-position) }

func byRank[T ranked](a, b T) int { return strings.Compare(b.rank(), a.rank()) }

// paginate returns one page. A cursor holds a rank and not an offset, so it survives new arrivals.
func paginate[T ranked](items []T, limit int, cursor string) ([]T, pageInfo, error) {
	decoded, err := base64.RawURLEncoding.DecodeString(cursor)
	last, marked := strings.CutPrefix(string(decoded), cursorMark)
	if cursor != "" && (err != nil || !marked) {
		return nil, pageInfo{}, invalid("cursor", "not a cursor of this list")
	}
	type entry struct {
		rank string
		item *T
	}
	var entries []entry
	for i, item := range items {
		if rank := item.rank(); cursor == "" || rank < last {
			entries = append(entries, entry{rank, &items[i]})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(b.rank, a.rank) })
	info := pageInfo{Limit: min(limit, maxPageSize)}
	if len(entries) > info.Limit {
		entries = entries[:info.Limit]
		next := base64.RawURLEncoding.EncodeToString([]byte(cursorMark + entries[info.Limit-1].rank))
		info.HasMore, info.NextCursor = true, &next
	}
	return transform(entries, func(e entry) T { return *e.item }), info, nil
}

// listPage answers with the page that the query string asks for, each item in the given form.
func listPage[T ranked, U any](c *call, name string, items []T, form func(T) U) (any, error) {
	items, info, err := requestedPage(c, items)
	return named[any]{name: transform(items, form), "page": info}, err
}

func requestedPage[T ranked](c *call, items []T) ([]T, pageInfo, error) {
	limit, err := c.limit(defaultPageSize)
	if err != nil {
		return nil, pageInfo{}, err
	}
	return paginate(items, limit, c.query.Get("cursor"))
}
