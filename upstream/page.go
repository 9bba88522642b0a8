package upstream

import "strconv"

// Paging asks for one page of a list. Zero fields leave the choice to Coline.
type Paging struct {
	Limit  int
	Cursor string
}

// Page says where one page of a list ends.
type Page struct {
	HasMore    bool   `json:"hasMore"`
	NextCursor string `json:"nextCursor"`
}

// Next is the cursor of the following page, or "" after the last.
func (p Page) Next() string {
	if !p.HasMore {
		return ""
	}
	return p.NextCursor
}

func (r request) paged(p Paging) request {
	if p.Limit > 0 {
		r = r.where("limit", strconv.Itoa(p.Limit))
	}
	return r.where("cursor", p.Cursor)
}
