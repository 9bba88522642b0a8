package tools

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// eventCursor names the first occurrence of a page. An offset would not do: the workspaces that answer
// may differ from one page to the next.
type eventCursor struct {
	startMillis int64
	eventID     string
	// afterGap means that an earlier page lacked a workspace.
	afterGap bool
}

func parseEventCursor(text string) (eventCursor, error) {
	if text == "" {
		return eventCursor{startMillis: math.MinInt64}, nil
	}
	start, rest, _ := strings.Cut(text, ":")
	gap, id, _ := strings.Cut(rest, ":")
	startMillis, startErr := strconv.ParseInt(start, 10, 64)
	afterGap, gapErr := strconv.ParseBool(gap)
	if startErr != nil || gapErr != nil {
		return eventCursor{}, toolkit.BadCursor(text)
	}
	return eventCursor{startMillis, id, afterGap}, nil
}

func positionOf(o *upstream.Occurrence) eventCursor {
	return eventCursor{startMillis: o.StartsAt.UnixMilli(), eventID: o.ID}
}

func (c eventCursor) compare(other eventCursor) int {
	return cmp.Or(cmp.Compare(c.startMillis, other.startMillis), strings.Compare(c.eventID, other.eventID))
}

// cut returns the page of a sorted list that begins here, and the cursor of the next if there is one.
func (c eventCursor) cut(sorted []upstream.Occurrence, limit int, hasGap bool) (page []upstream.Occurrence, next string) {
	first, _ := slices.BinarySearchFunc(sorted, c, func(o upstream.Occurrence, c eventCursor) int { return positionOf(&o).compare(c) })
	page = sorted[first:]
	// A cursor cannot part occurrences with one position, so they stay together.
	for limit < len(page) && positionOf(&page[limit]) == positionOf(&page[limit-1]) {
		limit++
	}
	if limit >= len(page) {
		return page, ""
	}
	following := positionOf(&page[limit])
	return page[:limit], fmt.Sprintf("%d:%t:%s", following.startMillis, hasGap, following.eventID)
}
