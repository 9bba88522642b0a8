package tools

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
	"github.com/colineapp/coline-gateway/upstream/richtext"
)

// contextLength is how many bytes of text a result shows on each side of a change.
const contextLength = 200

// textEdit is the change that edit_doc or edit_note is asked for.
type textEdit struct {
	Append  string `json:"append,omitzero" max:"100000"`
	OldText string `json:"old_text,omitzero" max:"100000"`
	NewText string `json:"new_text,omitzero" max:"100000"`
	Delete  bool   `json:"delete,omitzero"`
}

func (e textEdit) check() error {
	switch {
	case e.Append != "" && (e.OldText != "" || e.NewText != "" || e.Delete):
		return toolkit.Refuse("append: cannot go with old_text, new_text or delete. Make one change in each call.")
	case e.Append != "":
		return nil
	case e.OldText == "":
		return toolkit.Refuse("old_text: is required, unless append is given.")
	case e.Delete && e.NewText != "":
		return toolkit.Refuse("delete: cannot go with new_text. Pass one of them.")
	case !e.Delete && e.NewText == "":
		return toolkit.Refuse("new_text: is required with old_text. To remove the text, pass delete: true.")
	}
	return nil
}

// splice is a change to a text: inserted takes the place of text[start:end].
type splice struct {
	text       string
	start, end int
	inserted   string
}

// locate finds where in a text the edit falls. What is appended begins on a line of its own.
func (e textEdit) locate(kind itemKind, text string) (splice, error) {
	if e.Append != "" {
		added := e.Append
		if text != "" && !strings.HasSuffix(text, "\n") && !strings.HasPrefix(added, "\n") {
			added = "\n" + added
		}
		return splice{text, len(text), len(text), added}, nil
	}
	old, inserted := e.OldText, e.NewText
	if !strings.Contains(text, old) && strings.Contains(text, "\r\n") { // arguments arrive with \n alone
		old, inserted = strings.ReplaceAll(old, "\n", "\r\n"), strings.ReplaceAll(inserted, "\n", "\r\n")
	}
	switch start := strings.Index(text, old); {
	case start < 0:
		return splice{}, toolkit.Refuse("old_text: is not in the %s. Nothing was changed. Fetch it and copy the text exactly; "+
			"a short piece of one line, without a mention or image, is safest.", kind)
	case strings.Contains(text[start+1:], old):
		return splice{}, ambiguousOldText(kind, max(2, strings.Count(text, old)))
	default:
		return splice{text, start, start + len(old), inserted}, nil
	}
}

func ambiguousOldText(kind itemKind, count int) error {
	return toolkit.Refuse("old_text: occurs %d times in the %s, and must match once. Nothing was changed. Include more of the text around it.", count, kind)
}

func (s splice) result() string {
	return s.text[:s.start] + s.inserted + s.text[s.end:]
}

// changeInContext is embedded in the result of an edit.
type changeInContext struct {
	Context string `json:"context" jsonschema:"The text around the change, as it now reads. Not the whole text."`
}

// shownTo gives the text around the change only to a connection that may read it.
func (s splice) shownTo(call *toolkit.Call) changeInContext {
	before, inserted, after := s.text[:s.start], s.inserted, s.text[s.end:]
	if !call.Scopes.Has(scope.FilesRead) {
		before, after = "", ""
	}
	if utf8.RuneCountInString(inserted) > 3*contextLength {
		inserted = words.First(inserted, contextLength) + lastPart(inserted)
	}
	return changeInContext{lastPart(before) + inserted + words.Shorten(after, contextLength)}
}

func lastPart(text string) string {
	if len(text) <= contextLength {
		return text
	}
	return "…" + text[words.Boundary(text, len(text)-contextLength):]
}

var editsText = toolkit.Hints{Destructive: true}

type editDocInput struct {
	onDoc
	textEdit
}

type editedDoc struct {
	writtenDoc
	changeInContext
}

var _ = define(toolkit.Spec{
	Name: "edit_doc",
	Description: "Change part of a doc and keep its formatting: append lines at the end, or replace old_text with new_text, or delete it. " +
		"Text is literal; old_text must match once. To append, you need not read it.",
	Hints:  editsText,
	Listed: toolkit.AtMCP,
	Calls:  2,
	Does:   toolkit.Does(upstream.Update, upstream.KindDoc),
	Examples: []string{
		"add a paragraph to a doc", "append text to the end of a document", "fix a typo in the doc", "replace one sentence in the spec",
		"insert a section in the handbook", "find and replace a word on a page", "correct a figure in the proposal",
		"remove a line from a document", "tweak the wording of a passage", "put a summary at the bottom of the doc", "edit part of a doc",
	},
}, locking(func(ctx context.Context, call *toolkit.Call, in editDocInput) (editedDoc, error) {
	if err := in.check(); err != nil {
		return editedDoc{}, err
	}
	doc, err := in.read(ctx, call)
	if err != nil {
		return editedDoc{}, err
	}
	content, change, err := in.applyTo(doc)
	switch link := call.Coline.Link(upstream.DocLink, in.Workspace, doc.ID); {
	case errors.Is(err, richtext.ErrUnreadable):
		return editedDoc{}, toolkit.Fail("This doc's content is in a form that the gateway does not know. Nothing was changed. The person can edit it in Coline: %s", link)
	case errors.Is(err, richtext.ErrStructure):
		return editedDoc{}, toolkit.Refuse("old_text: this would remove, join or split a table cell, an image or another special block. Nothing was changed. "+
			"Edit one line at a time and leave the line breaks, or the person can do it in Coline: %s", link)
	case err != nil:
		return editedDoc{}, err
	}
	if change.result() != change.text {
		stored, err := call.Coline.UpdateDoc(ctx, in.Workspace, doc.ID, "", content)
		if err != nil {
			return editedDoc{}, err
		}
		itemText{docItem, doc.ID, doc.Text}.markEdited(ctx, call, stored.Text)
	}
	return editedDoc{asWrittenDoc(call, in.Workspace, doc), change.shownTo(call)}, nil
}))

func (in editDocInput) applyTo(doc upstream.Doc) (content []byte, change splice, err error) {
	tree, err := richtext.Open(doc.Content)
	if err != nil {
		return nil, change, err
	}
	text, edit := tree.Text(), in.textEdit
	if edit.Append != "" {
		lines := strings.TrimSuffix(strings.TrimPrefix(edit.Append, "\n"), "\n")
		content, err = tree.Append(lines)
		change, _ = textEdit{Append: lines}.locate(docItem, text) // an append always has a place
		return content, change, err
	}
	// What the agent read is Coline's own rendering, which may show more, or leave a line between blocks.
	switch count := strings.Count(doc.Text, edit.OldText); {
	case count > 1:
		return nil, change, ambiguousOldText(docItem, count)
	case count == 1 && !strings.Contains(text, edit.OldText):
		edit.OldText, edit.NewText = strings.ReplaceAll(edit.OldText, "\n\n", "\n"), strings.ReplaceAll(edit.NewText, "\n\n", "\n")
	}
	if change, err = edit.locate(docItem, text); err != nil {
		return nil, change, err
	}
	content, err = tree.Replace(change.start, change.end, change.inserted)
	return content, change, err
}

type editNoteInput struct {
	onNote
	textEdit
}

type editedNote struct {
	writtenNote
	changeInContext
}

var _ = define(toolkit.Spec{
	Name:        "edit_note",
	Description: "Change part of a note: append lines at the end, or replace old_text with new_text, or delete it. Text is literal; old_text must match once.",
	Hints:       editsText,
	Listed:      toolkit.AtMCP,
	Calls:       2,
	Does:        toolkit.Does(upstream.Update, upstream.KindNote),
	Examples: []string{
		"add a line to my note", "append to the meeting notes", "fix a typo in a note", "add an item to my shopping list note",
		"replace a word in the memo", "remove a bullet from a note", "tack something onto the end of a note", "edit part of a note",
	},
}, locking(func(ctx context.Context, call *toolkit.Call, in editNoteInput) (editedNote, error) {
	if err := in.check(); err != nil {
		return editedNote{}, err
	}
	note, err := in.read(ctx, call)
	if err != nil {
		return editedNote{}, err
	}
	if note.Formatted {
		return editedNote{}, toolkit.Refuse("note_id: this note has more than plain text, such as images, tables or styles, which any edit here would erase. "+
			"Nothing was changed. The person can edit it in Coline: %s", call.Coline.Link(upstream.NoteLink, in.Workspace, note.ID))
	}
	change, err := in.locate(noteItem, note.Body)
	if err != nil {
		return editedNote{}, err
	}
	if body := change.result(); body != note.Body {
		stored, err := call.Coline.ReplaceNote(ctx, in.Workspace, note.ID, upstream.NoteText{Title: note.Title, Body: body})
		if err != nil {
			return editedNote{}, err
		}
		itemText{noteItem, note.ID, note.Body}.markEdited(ctx, call, stored.Body)
	}
	return editedNote{asWrittenNote(call, in.Workspace, note.ID, note.Title), change.shownTo(call)}, nil
}))
