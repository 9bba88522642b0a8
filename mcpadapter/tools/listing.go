package tools

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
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
	Complete   bool         `json:"complete" jsonschema:"False if there may be more: see next_cursor and note."`
	NextCursor string       `json:"next_cursor,omitzero"`
	Note       toolkit.Note `json:"note,omitzero"`
}

// endAt ends a page of a list that is known whole.
func endAt(nextCursor string) listEnd {
	return listEnd{Complete: nextCursor == "", NextCursor: nextCursor}
}

func endOf[Item any](found upstream.Listing[Item]) listEnd {
	end := endAt(found.NextCursor)
	if found.MayBeCut {
		end.leaveOut("More may follow, but Coline gave no cursor to it.")
	}
	return end
}

// leaveOut tells of a gap in the list.
func (e *listEnd) leaveOut(format string, args ...any) {
	e.Complete = false
	e.Note.Add(format, args...)
}

// withhold tells of a gap that the operator's rules make. The part is as in [toolkit.Note.LeftOut].
func (e *listEnd) withhold(part string, err error) {
	e.Complete = false
	e.Note.LeftOut(part, err)
}

// encodeCursor is for a cursor that holds a struct.
func encodeCursor(progress any) (string, error) {
	encoded, err := json.Marshal(progress)
	return base64.RawURLEncoding.EncodeToString(encoded), err
}

func decodeCursor(cursor string, progress any) (ok bool) {
	decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimSpace(cursor))
	return err == nil && json.Unmarshal(decoded, progress) == nil
}

// excerpt is the start of a text, marked if it is cut.
func excerpt(text string) string {
	return words.Shorten(text, excerptLength)
}
