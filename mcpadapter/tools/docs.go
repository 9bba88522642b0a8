package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools/markdown"
	"github.com/colineapp/coline-gateway/upstream"
)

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
