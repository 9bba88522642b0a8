package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type deletedWriting struct {
	Title   string `json:"title"`
	Deleted bool   `json:"deleted"`
	URL     string `json:"url" jsonschema:"The workspace that it was in."`
}

func deletedFrom(call *toolkit.Call, workspace, title string) deletedWriting {
	return deletedWriting{Title: title, Deleted: true, URL: call.Coline.Link(upstream.WorkspaceLink, workspace)}
}

var deleteDoc = toolkit.Define(toolkit.Spec{
	Name:        "delete_doc",
	Title:       "Delete doc",
	Description: "Delete a doc (document), for everyone. It may not be restorable; trash_file moves it to the trash instead.",
	Scope:       scope.FilesWrite,
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       2,
	Overlaps:    []string{"trash_file"},
}, func(ctx context.Context, call *toolkit.Call, in onDoc) (deletedWriting, error) {
	docID, err := in.id()
	if err != nil {
		return deletedWriting{}, err
	}
	doc, err := call.Coline.Doc(ctx, in.Workspace, docID)
	if err == nil {
		err = call.Coline.DeleteDoc(ctx, in.Workspace, docID)
	}
	return deletedFrom(call, in.Workspace, doc.Title), err
})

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
