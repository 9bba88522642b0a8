package upstream

import (
	"math/bits"
	"strconv"
)

// Paging asks for one page of a list. Zero fields leave the choice to Coline.
type Paging struct {
	Limit  int
	Cursor string
}

func (r typedRequest[Body, Data]) paged(p Paging) typedRequest[Body, Data] {
	if p.Limit > 0 {
		r = r.where("limit", strconv.Itoa(p.Limit))
	}
	return r.where("cursor", p.Cursor)
}

// Listing is one page of a list.
type Listing[Item any] struct {
	Items      []Item
	NextCursor string
	// MayBeCut means that more may follow, though there is no cursor to it.
	MayBeCut bool
}

// pageEnd is how Coline says where one page of a list ends.
type pageEnd struct {
	HasMore    bool   `json:"hasMore"`
	NextCursor string `json:"nextCursor"`
}

func (p *pageEnd) hasMore() bool {
	return p != nil && p.HasMore
}

// listing keeps a reply that does not say where it ends from passing for the whole list.
func listing[Item any](items []Item, end *pageEnd) Listing[Item] {
	if !end.hasMore() {
		return Listing[Item]{Items: items, MayBeCut: end == nil}
	}
	return Listing[Item]{Items: items, NextCursor: end.NextCursor, MayBeCut: end.NextCursor == ""}
}

// looksLikeCap reports whether a list's length could be a server's silent maximum. Some routes give
// no cursor or total and their maximum is not published, but maximums are round numbers.
func looksLikeCap(length int) bool {
	const smallestLikelyCap = 20
	return length >= smallestLikelyCap && (length%5 == 0 || bits.OnesCount(uint(length)) == 1)
}
