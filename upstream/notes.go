package upstream

import (
	"context"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/upstream/richtext"
)

// Note is a note.
type Note struct {
	ID string `json:"id"`
	NoteText
	UpdatedAt string `json:"updatedAt"`
}

// NoteDetail is a note as it is read alone.
type NoteDetail struct {
	Note
	// Formatted means that its blocks hold more than its body shows, which a new body would erase.
	Formatted bool
}

// NoteText is all that a write replaces. Both fields are always sent, because Coline does not say
// what becomes of one that is left out.
type NoteText struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// NoteSummary is a note in a list.
type NoteSummary struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Start     NoteStart `json:"body"`
	UpdatedAt string    `json:"updatedAt"`
}

// NoteStartLength is in characters.
const NoteStartLength = 400

// NoteStart is the first [NoteStartLength] characters of a body. Coline lists every note in full, and
// decoding all of that would be most of a list's cost.
type NoteStart string

// UnmarshalJSON implements json.Unmarshaler.
func (s *NoteStart) UnmarshalJSON(quoted []byte) error {
	end := len(`"`)
	// A step is a byte or an escape, so no character takes more than four.
	for steps := 0; steps < utf8.UTFMax*NoteStartLength && end < len(quoted); steps++ {
		switch {
		case quoted[end] != '\\':
			end++
		case quoted[end+1] == 'u':
			end += len(`\u0000`)
		default:
			end += len(`\n`)
		}
	}
	if end < len(quoted) {
		quoted = append(quoted[:end:end], '"')
	}
	var text string
	err := fastjson.Unmarshal(quoted, &text)
	*s = NoteStart(words.First(text, NoteStartLength))
	return err
}

// Notes lists the notes that match a query, or all of them.
func (s *Session) Notes(ctx context.Context, workspace, query string, paging Paging) (Listing[NoteSummary], error) {
	return fetchPage(ctx, s, routeNotes.at(workspace).where("q", query), paging)
}

// wholeNote tells a body that is missing from one that is empty.
type wholeNote struct {
	Note
	Body   *string        `json:"body"`
	Blocks jsontext.Value `json:"blocks" coline:"optional"`
}

// Note reads a note.
func (s *Session) Note(ctx context.Context, workspace, noteID string) (NoteDetail, error) {
	read, err := fetch(ctx, s, routeNote.at(workspace, noteID))
	if err == nil {
		read.Note.Body, err = reported(routeNote.Route, read.Body)
	}
	return NoteDetail{read.Note, !richtext.IsPlain(read.Blocks)}, err
}

type newNoteBody struct {
	NewFile
	Body string `json:"body"`
}

// CreateNote adds a note.
func (s *Session) CreateNote(ctx context.Context, workspace string, file NewFile, body string) (Note, error) {
	return fetch(ctx, s, routeCreateNote.at(workspace).sending(newNoteBody{file, body}))
}

// ReplaceNote overwrites a note.
func (s *Session) ReplaceNote(ctx context.Context, workspace, noteID string, text NoteText) (Note, error) {
	return fetch(ctx, s, routeUpdateNote.at(workspace, noteID).sending(text))
}

// DeleteNote removes a note. Coline does not say whether it can be restored.
func (s *Session) DeleteNote(ctx context.Context, workspace, noteID string) error {
	return s.perform(ctx, routeDeleteNote.at(workspace, noteID))
}
