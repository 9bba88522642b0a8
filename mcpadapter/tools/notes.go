package tools

import (
	"context"
	"net/http"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type onNote struct {
	toolkit.InWorkspace
	NoteID string `json:"note_id" jsonschema:"Its id from search, or its link."`
}

func (on *onNote) resolve(ctx context.Context, call *toolkit.Call) (err error) {
	on.NoteID, err = itemID(ctx, call, "note_id", on.NoteID, on.Workspace, noteItem, fileItem)
	return err
}

func (on onNote) item() (itemKind, string) { return noteItem, on.NoteID }

func (on onNote) read(ctx context.Context, call *toolkit.Call) (upstream.NoteDetail, error) {
	note, err := call.Coline.Note(ctx, on.Workspace, on.NoteID)
	note.ID = on.NoteID
	return note, explainWrongType(ctx, call, err, on.Workspace, noteItem, on.NoteID)
}

type noteList struct {
	Notes []listedNote `json:"notes"`
	listEnd
}

// listedNote has no version, which would vouch that the whole note was read.
type listedNote struct {
	writtenNote
	Excerpt   string `json:"excerpt,omitzero" jsonschema:"Not the whole text."`
	UpdatedAt string `json:"updated_at,omitzero"`
}

var _ = define(toolkit.Spec{
	Name:        "list_notes",
	Description: "Browse the notes that the person can see, with their titles and first words. To read one in full, pass its id to fetch.",
	Calls:       1,
	Examples: []string{
		"show my notes", "which notes do I have", "browse recent notes", "find a note by title", "list all memos", "what have I jotted down",
	},
}, func(ctx context.Context, call *toolkit.Call, in listTextFilesInput) (noteList, error) {
	found, err := call.Coline.Notes(ctx, in.Workspace, words.Query(in.Query), in.paging())
	return noteList{convert(found.Items, func(n upstream.NoteSummary) listedNote {
		return listedNote{asWrittenNote(call, in.Workspace, n.ID, n.Title), excerpt(string(n.Start)), n.UpdatedAt}
	}), endOf(found)}, err
})

type createNoteInput struct {
	newFileInput
	Body string `json:"body,omitzero" max:"500000" jsonschema:"Markdown."`
}

type writtenNote struct {
	ID     string `json:"id" jsonschema:"For fetch."`
	NoteID string `json:"note_id"`
	Title  string `json:"title"`
	URL    string `json:"url"`
}

func asWrittenNote(call *toolkit.Call, workspace, id, title string) writtenNote {
	return writtenNote{ID: itemRef{kind: noteItem, workspace: workspace, id: id}.String(), NoteID: id, Title: title, URL: call.Coline.Link(upstream.NoteLink, workspace, id)}
}

// versionedNote is a note all of whose text the caller knows.
type versionedNote struct {
	writtenNote
	Version string `json:"version,omitzero" jsonschema:"For the next update_note."`
}

type createdNote struct {
	versionedNote
	repeated
}

var _ = define(toolkit.Spec{
	Name:        "create_note",
	Description: "Write a new note.",
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"take a note", "write this down for later", "save these meeting minutes as a note", "make a new memo", "jot an idea",
		"capture a quick thought", "note to self", "start a scratchpad", "remember this for me", "create a note",
	},
}, func(ctx context.Context, call *toolkit.Call, in createNoteInput) (createdNote, error) {
	file, err := in.file(ctx, call, "body", in.Body)
	if err != nil {
		return createdNote{}, err
	}
	var note upstream.Note
	repeat, err := in.createOnce(ctx, call, "note", in, func(ctx context.Context) (_ string, err error) {
		note, err = call.Coline.CreateNote(ctx, in.Workspace, file, in.Body)
		return note.ID, err
	}, func(id string) error {
		found, err := call.Coline.Note(ctx, in.Workspace, id)
		note = found.Note
		return err
	})
	result := createdNote{versionedNote{writtenNote: asWrittenNote(call, in.Workspace, note.ID, note.Title)}, repeat}
	if err == nil && !repeat.Repeat { // an earlier call's note may have changed since
		markRead(ctx, call, itemText{noteItem, note.ID, note.Body})
		result.Version = noteVersion(note.NoteText)
	}
	return result, err
})

type updateNoteInput struct {
	onNote
	Title             string    `json:"title,omitzero"`
	Body              string    `json:"body,omitzero" max:"500000" jsonschema:"All of the new text, in Markdown."`
	Version           string    `json:"version,omitzero" jsonschema:"From fetch's last page."`
	DiscardFormatting bool      `json:"discard_formatting,omitzero" jsonschema:"Only if the person agrees to lose images, tables and styles."`
	Clear             clearList `json:"clear,omitzero" enum:"title,body" jsonschema:"Fields to empty."`
}

var _ = define(toolkit.Spec{
	Name:        "update_note",
	Description: "Replace a note's whole body, its title or both. Fetch it first and keep what should stay, or use edit_note. A field left out or empty stays as it is.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Listed:      toolkit.AtMCP,
	Calls:       2,
	MoreCalls:   "One more for a title alone.",
	Examples: []string{
		"rewrite a note", "rename my note", "replace the body of a note", "overwrite the memo", "change a note's title",
		"update a note with a new version",
	},
}, locking(func(ctx context.Context, call *toolkit.Call, in updateNoteInput) (versionedNote, error) {
	if err := in.check(); err != nil {
		return versionedNote{}, err
	}
	current, err := in.read(ctx, call)
	if err != nil {
		return versionedNote{}, err
	}
	note, wanted := current.Note, in.applyTo(current.NoteText)
	knowsText := in.replacesBody() || in.Version == noteVersion(note.NoteText)
	// With the same body, a formatted note is only renamed, unless that is meant to clear it.
	writesBody := in.replacesBody() && (!current.Formatted || wanted.Body != note.Body || wanted.Body == "")
	switch stale := checkVersion(noteItem, in.Version, noteVersion(note.NoteText)); {
	case wanted == note.NoteText && (!writesBody || !current.Formatted): // as when a call is repeated
	case stale != nil:
		err = stale
	case !writesBody:
		note, err = renameNote(ctx, call, in.Workspace, note, in.Title)
	case current.Formatted && !in.DiscardFormatting:
		err = refuseFormattingLoss("body", noteItem, call.Coline.Link(upstream.NoteLink, in.Workspace, note.ID))
	default:
		if err = checkOverwrite(ctx, call, itemText{noteItem, note.ID, note.Body}, in.Version, "body", wanted.Body); err == nil {
			note, err = call.Coline.ReplaceNote(ctx, in.Workspace, note.ID, wanted)
		}
	}
	if err != nil {
		return versionedNote{}, err
	}
	stored := itemText{noteItem, current.ID, note.Body}
	if in.replacesBody() {
		markRead(ctx, call, stored)
	}
	return versionedNote{asWrittenNote(call, in.Workspace, note.ID, note.Title), versionIfRead(ctx, call, stored, knowsText, noteVersion(note.NoteText))}, nil
}))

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

var _ = define(toolkit.Spec{
	Name:        "delete_note",
	Description: "Delete a note, for everyone. It may not be restorable; trash_file moves it to the trash instead.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       2,
	Examples: []string{
		"delete a note", "remove this memo", "get rid of my scratch note", "discard notes I no longer need", "erase a note permanently",
	},
}, func(ctx context.Context, call *toolkit.Call, in onNote) (deletedFile, error) {
	note, err := in.read(ctx, call)
	if err == nil {
		err = call.Coline.DeleteNote(ctx, in.Workspace, note.ID)
	}
	return deletedFrom(call, in.Workspace, note.Title), err
})
