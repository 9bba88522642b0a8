package tools

import (
	"cmp"
	"context"
	"net/http"

	"github.com/colineapp/coline-gateway/internal/markdown"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type newFileInput struct {
	toolkit.InWorkspace
	Title    string `json:"title,omitzero"`
	DriveID  string `json:"drive_id,omitzero" jsonschema:"Default: the person's usual drive."`
	ParentID string `json:"parent_id,omitzero" jsonschema:"A folder in that drive."`
}

// file refuses to make a file with neither title nor text.
func (in newFileInput) file(textField, text string) (upstream.NewFile, error) {
	if in.Title == "" && text == "" {
		return upstream.NewFile{}, toolkit.Refuse("%s: is required unless a title is given.", textField)
	}
	parentID, err := bareID("parent_id", in.ParentID, in.Workspace, fileItem)
	return upstream.NewFile{Title: in.Title, DriveID: in.DriveID, ParentID: parentID}, err
}

type createDocInput struct {
	newFileInput
	Content string `json:"content,omitzero" max:"500000" jsonschema:"Markdown."`
}

type writtenDoc struct {
	ID    string `json:"id" jsonschema:"For fetch."`
	DocID string `json:"doc_id"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

func asWrittenDoc(call *toolkit.Call, workspace string, doc upstream.Doc) writtenDoc {
	return writtenDoc{
		ID: itemRef{kind: docItem, workspace: workspace, id: doc.ID}.String(), DocID: doc.ID, Title: doc.Title,
		URL: call.Coline.Link(upstream.DocLink, workspace, doc.ID),
	}
}

var createDoc = toolkit.Define(toolkit.Spec{
	Name:  "create_doc",
	Title: "Create doc",
	Description: "Write a new doc. It keeps all of the Markdown's text, as plain paragraphs without styling. " +
		"Each call makes a new doc: after a timeout, search before you retry.",
	Scope:  scope.FilesWrite,
	Hints:  toolkit.Hints{},
	Listed: toolkit.AtMCP,
	Calls:  1,
}, func(ctx context.Context, call *toolkit.Call, in createDocInput) (writtenDoc, error) {
	file, err := in.file("content", in.Content)
	if err != nil {
		return writtenDoc{}, err
	}
	doc, err := call.Coline.CreateDoc(ctx, in.Workspace, file, markdown.Paragraphs(in.Content))
	return asWrittenDoc(call, in.Workspace, doc), err
})

type createNoteInput struct {
	newFileInput
	Body string `json:"body,omitzero" max:"500000" jsonschema:"Markdown."`
}

type writtenNote struct {
	ID      string `json:"id" jsonschema:"For fetch."`
	NoteID  string `json:"note_id"`
	Title   string `json:"title"`
	Version string `json:"version,omitzero" jsonschema:"For the next update_note."`
	URL     string `json:"url"`
}

func asWrittenNote(call *toolkit.Call, workspace string, note upstream.Note) writtenNote {
	return writtenNote{
		ID: itemRef{kind: noteItem, workspace: workspace, id: note.ID}.String(), NoteID: note.ID, Title: note.Title,
		Version: noteVersion(note.NoteText), URL: call.Coline.Link(upstream.NoteLink, workspace, note.ID),
	}
}

var createNote = toolkit.Define(toolkit.Spec{
	Name:        "create_note",
	Title:       "Create note",
	Description: "Write a new note. Each call makes a new note: after a timeout, search before you retry.",
	Scope:       scope.FilesWrite,
	Hints:       toolkit.Hints{},
	Listed:      toolkit.AtMCP,
	Calls:       1,
}, func(ctx context.Context, call *toolkit.Call, in createNoteInput) (writtenNote, error) {
	file, err := in.file("body", in.Body)
	if err != nil {
		return writtenNote{}, err
	}
	note, err := call.Coline.CreateNote(ctx, in.Workspace, file, in.Body)
	return asWrittenNote(call, in.Workspace, note), err
})

type updateNoteInput struct {
	toolkit.InWorkspace
	NoteID  string    `json:"note_id" jsonschema:"Or the note's id from search."`
	Title   string    `json:"title,omitzero"`
	Body    string    `json:"body,omitzero" max:"500000" jsonschema:"All of the new text, in Markdown."`
	Version string    `json:"version,omitzero" jsonschema:"From fetch's last page. Refuses if the note has changed since. Needed to replace a note of several pages."`
	Clear   clearList `json:"clear,omitzero" enum:"title,body" jsonschema:"Fields to empty."`
}

var updateNote = toolkit.Define(toolkit.Spec{
	Name:        "update_note",
	Title:       "Update note",
	Description: "Replace a note's whole body, its title or both. Fetch it first and keep what should stay. A field left out or empty stays as it is.",
	Scope:       scope.FilesWrite,
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Listed:      toolkit.AtMCP,
	Calls:       2,
	MoreCalls:   "One more for a title alone.",
}, func(ctx context.Context, call *toolkit.Call, in updateNoteInput) (writtenNote, error) {
	noteID, err := bareID("note_id", in.NoteID, in.Workspace, noteItem, fileItem)
	if err = cmp.Or(err, in.check()); err != nil {
		return writtenNote{}, err
	}
	// Coline has no conditional write, so two updates could both pass the check.
	unlock, err := call.Store.Lock(ctx, "note "+noteID)
	if err != nil {
		return writtenNote{}, err
	}
	defer unlock()
	note, err := call.Coline.Note(ctx, in.Workspace, noteID)
	if err != nil {
		return writtenNote{}, err
	}
	version := checkVersion(noteItem, in.Version, noteVersion(note.NoteText), note.Body)
	switch wanted, refusal := in.applyTo(note.NoteText), version.refusal(in.replacesBody()); {
	case wanted == note.NoteText: // as when a call is repeated
	case refusal != nil:
		err = refusal
	case !in.replacesBody():
		note, err = renameNote(ctx, call, in.Workspace, note, in.Title)
	default:
		note, err = call.Coline.ReplaceNote(ctx, in.Workspace, noteID, wanted)
	}
	written := asWrittenNote(call, in.Workspace, note)
	if version.mayBeUnread && !in.replacesBody() {
		written.Version = ""
	}
	return written, err
})

// renameNote goes by the file's route, because the note's own takes the body back as text, which may
// flatten its blocks. Coline does not say that a note's title is its file's name, so it reads back.
func renameNote(ctx context.Context, call *toolkit.Call, workspace string, note upstream.Note, title string) (upstream.Note, error) {
	const otherWay = " To change the title, pass body too; the note may then lose its formatting."
	if title == "" {
		return note, toolkit.Refuse("clear: Coline cannot empty a title alone. Nothing was changed." + otherWay)
	}
	file, err := call.Coline.UpdateFile(ctx, workspace, note.ID, upstream.FileInput{Name: title})
	switch {
	case upstream.HasStatus(err, http.StatusNotFound):
		return note, toolkit.Refuse("title: Coline cannot rename this note as a file. Nothing was changed." + otherWay)
	case err != nil:
		return note, err
	}
	switch renamed, err := call.Coline.Note(ctx, workspace, note.ID); {
	case err != nil: // the write stands
		note.Title = file.Name
	case renamed.Title == note.Title:
		return note, toolkit.Unsure(nil, "title: Coline renamed the note's file, but the note kept its title."+otherWay)
	default:
		note.Title = renamed.Title // not its body, which the version would vouch for unread
	}
	return note, nil
}

func (in updateNoteInput) check() error {
	if in.Title == "" && in.Body == "" && len(in.Clear) == 0 {
		return nothingToChange()
	}
	return in.Clear.check(map[string]bool{"title": in.Title != "", "body": in.Body != ""})
}

func (in updateNoteInput) replacesBody() bool {
	return in.Body != "" || in.Clear.has("body")
}

func (in updateNoteInput) applyTo(note upstream.NoteText) upstream.NoteText {
	if in.Title != "" || in.Clear.has("title") {
		note.Title = in.Title
	}
	if in.replacesBody() {
		note.Body = in.Body
	}
	return note
}
