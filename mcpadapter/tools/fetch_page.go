package tools

import (
	"strconv"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/fit"
)

// textPageSize is in characters. A page is shorter in a script that takes many tokens.
const textPageSize = 20_000

func firstPage(text string) string {
	return fit.NewRoom(fit.RoomTokens).Text(words.First(text, textPageSize))
}

func fitsOnePage(text string) bool {
	return len(firstPage(text)) == len(text)
}

// textCursor is a place in an item's text. It is written offset.proof.ref.
type textCursor struct {
	offset int
	// proof covers the offset as well as the text, so that no page can be skipped by editing a cursor.
	proof string
	// ref is the item with what the first page had to look up.
	ref itemRef
}

func cursorInto(text string, offset int, ref itemRef) textCursor {
	return textCursor{offset, fingerprint("page", strconv.Itoa(offset), text), ref}
}

func (c textCursor) String() string {
	return strconv.Itoa(c.offset) + "." + c.proof + "." + c.ref.String()
}

// parseTextCursor returns the start of the item if nothing is written.
func parseTextCursor(written string, of itemRef) (textCursor, error) {
	if written == "" {
		return textCursor{ref: of}, nil
	}
	number, rest, _ := strings.Cut(written, ".")
	proof, id, _ := strings.Cut(rest, ".")
	offset, err := strconv.Atoi(number)
	ref, ok := parseItemRef(id)
	if err != nil || offset <= 0 || !ok || ref.workspace != of.workspace || ref.id != of.id {
		return textCursor{}, toolkit.BadCursor(written)
	}
	return textCursor{offset, proof, ref}, nil
}

// page returns the text at the cursor, and the next cursor if more follows.
func (c textCursor) page(text string, ref itemRef) (part, next string, err error) {
	if c.offset > 0 && (c.offset >= len(text) || c.proof != cursorInto(text, c.offset, ref).proof) {
		return "", "", toolkit.Refuse("cursor: the text has changed since the previous page, so the pages would not fit together. " +
			"Leave cursor out to read it from the start.")
	}
	part = firstPage(text[c.offset:])
	if end := c.offset + len(part); end < len(text) {
		next = cursorInto(text, end, ref).String()
	}
	return part, next, nil
}
