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
	cursorMark      = "after:"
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
	if cursor != "" {
		decoded, err := base64.RawURLEncoding.DecodeString(cursor)
		last, marked := strings.CutPrefix(string(decoded), cursorMark)
		if err != nil || !marked {
			return nil, pageInfo{}, invalid("cursor", "not a cursor of this list")
		}
		items = filter(items, func(item T) bool { return item.rank() < last })
	}
	items = slices.SortedFunc(slices.Values(items), byRank)
	info := pageInfo{Limit: min(limit, maxPageSize)}
	if len(items) > info.Limit {
		items = items[:info.Limit]
		next := base64.RawURLEncoding.EncodeToString([]byte(cursorMark + items[info.Limit-1].rank()))
		info.HasMore, info.NextCursor = true, &next
	}
	return items, info, nil
}

// listPage answers with the page that the query string asks for, each item in the given form.
func listPage[T ranked, U any](c *call, name string, items []T, form func(T) U) (any, error) {
	limit, err := c.limit(defaultPageSize)
	if err != nil {
		return nil, err
	}
	items, info, err := paginate(items, limit, c.query.Get("cursor"))
	return named[any]{name: transform(items, form), "page": info}, err
}
