package tools

import (
	"cmp"
	"strings"

	"github.com/colineapp/coline-gateway/upstream"
)

const excerptLength = 300

// pagedInput is embedded in the input of a list that Coline gives in pages.
type pagedInput struct {
	Limit  int    `json:"limit,omitzero" min:"1" max:"50" jsonschema:"Default 25."`
	Cursor string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page. Keep the other arguments the same."`
}

func (in pagedInput) paging() upstream.Paging {
	return upstream.Paging{Limit: cmp.Or(in.Limit, 25), Cursor: in.Cursor}
}

// listEnd is embedded in a list, to say whether more follows.
type listEnd struct {
	Complete   bool   `json:"complete" jsonschema:"False if more may follow."`
	NextCursor string `json:"next_cursor,omitzero"`
	Note       string `json:"note,omitzero"`
}

func endOf[Item any](found upstream.Listing[Item]) listEnd {
	end := listEnd{Complete: found.NextCursor == "" && !found.MayBeCut, NextCursor: found.NextCursor}
	if found.MayBeCut {
		end.Note = "More may follow, but Coline gave no cursor to it."
	}
	return end
}

func (e *listEnd) addNote(sentence string) {
	e.Note = strings.TrimSpace(e.Note + " " + sentence)
}

// excerpt is the start of a text, marked if it is cut.
func excerpt(text string) string {
	if start := firstCharacters(text, excerptLength); len(start) < len(text) {
		return start + "…"
	}
	return text
}
