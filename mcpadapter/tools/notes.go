package tools

import (
	"cmp"
	"context"
	"net/http"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type noteList struct {
	Notes []listedNote `json:"notes"`
	listEnd
}

// listedNote has no version, which would vouch that the whole note was read.
type listedNote struct {
	ID        string `json:"id" jsonschema:"For fetch."`
	NoteID    string `json:"note_id"`
	Title     string `json:"title"`
	Excerpt   string `json:"excerpt,omitzero" jsonschema:"Not the whole text."`
	UpdatedAt string `json:"updated_at,omitzero"`
	URL       string `json:"url"`
}

var listNotes = toolkit.Define(toolkit.Spec{
	Name:        "list_notes",
	Title:       "List notes",
	Description: "Browse the notes that the person can see, with their titles and first words. To read one in full, pass its id to fetch.",
	Scope:       scope.FilesRead,
	Hints:       toolkit.Reads,
	Calls:       1,
}, func(ctx context.Context, call *toolkit.Call, in listWritingsInput) (noteList, error) {
	found, err := call.Coline.Notes(ctx, in.Workspace, in.Query, in.paging())
	return noteList{convert(found.Items, func(n upstream.Note) listedNote {
		return listedNote{
			ID: itemRef{kind: noteItem, workspace: in.Workspace, id: n.ID}.String(), NoteID: n.ID, Title: n.Title,
			Excerpt: excerpt(n.Body), UpdatedAt: n.UpdatedAt, URL: call.Coline.Link(upstream.NoteLink, in.Workspace, n.ID),
		}
	}), endOf(found)}, err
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

type deleteNoteInput struct {
	toolkit.InWorkspace
	NoteID string `json:"note_id" jsonschema:"From list_notes, or the note's id from search."`
}

var deleteNote = toolkit.Define(toolkit.Spec{
	Name:        "delete_note",
	Title:       "Delete note",
	Description: "Delete a note, for everyone. It may not be restorable; trash_file moves it to the trash instead.",
	Scope:       scope.FilesWrite,
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       2,
	Overlaps:    []string{"trash_file"},
}, func(ctx context.Context, call *toolkit.Call, in deleteNoteInput) (deletedWriting, error) {
	noteID, err := bareID("note_id", in.NoteID, in.Workspace, noteItem, fileItem)
	if err != nil {
		return deletedWriting{}, err
	}
	note, err := call.Coline.Note(ctx, in.Workspace, noteID)
	if err == nil {
		err = call.Coline.DeleteNote(ctx, in.Workspace, noteID)
	}
	return deletedFrom(call, in.Workspace, note.Title), err
})
