package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

type listWritingsInput struct {
	toolkit.InWorkspace
	Query string `json:"query,omitzero" jsonschema:"Words to look for."`
	pagedInput
}

type docList struct {
	Docs []listedDoc `json:"docs"`
	listEnd
}

type listedDoc struct {
	writtenDoc
	Excerpt   string `json:"excerpt,omitzero" jsonschema:"Not the whole text."`
	UpdatedAt string `json:"updated_at,omitzero"`
}

var listDocs = toolkit.Define(toolkit.Spec{
	Name:        "list_docs",
	Title:       "List docs",
	Description: "Browse the docs (documents) that the person can see, with their titles and first words. read_doc gives the text of one.",
	Scope:       scope.FilesRead,
	Hints:       toolkit.Reads,
	Calls:       1,
}, func(ctx context.Context, call *toolkit.Call, in listWritingsInput) (docList, error) {
	found, err := call.Coline.Docs(ctx, in.Workspace, in.Query, in.paging())
	return docList{convert(found.Items, func(d upstream.DocSummary) listedDoc {
		return listedDoc{asWrittenDoc(call, in.Workspace, d.Doc), excerpt(d.Excerpt), d.UpdatedAt}
	}), endOf(found)}, err
})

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
