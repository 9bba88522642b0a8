package tools

import (
	"context"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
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

var _ = define(toolkit.Spec{
	Name:        "list_docs",
	Description: "Browse the docs (documents) that the person can see, with their titles and first words. read_doc gives the text of one.",
	Calls:       1,
	Examples: []string{
		"show all docs", "which documents do we have", "browse the wiki pages", "list recent documents", "find a doc by title",
		"what specs are there",
	},
}, func(ctx context.Context, call *toolkit.Call, in listTextFilesInput) (docList, error) {
	found, err := call.Coline.Docs(ctx, in.Workspace, words.Query(in.Query), in.paging())
	return docList{convert(found.Items, func(d upstream.DocSummary) listedDoc {
		return listedDoc{asWrittenDoc(call, in.Workspace, d.Doc), excerpt(d.Excerpt), d.UpdatedAt}
	}), endOf(found)}, err
})

type createDocInput struct {
	newFileInput
	Content string `json:"content,omitzero" max:"500000" jsonschema:"Plain text."`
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

type createdDoc struct {
	writtenDoc
	repeated
}

var _ = define(toolkit.Spec{
	Name:        "create_doc",
	Description: "Write a new doc. Each line becomes a paragraph exactly as written; Markdown is not rendered.",
	Listed:      toolkit.AtMCP,
	Calls:       1,
	Examples: []string{
		"create a document", "write up a proposal", "start a new doc", "draft a spec", "make a wiki page", "save this report as a doc",
		"put together a project brief", "new blank document",
	},
}, func(ctx context.Context, call *toolkit.Call, in createDocInput) (createdDoc, error) {
	file, err := in.file(ctx, call, "content", in.Content)
	if err != nil {
		return createdDoc{}, err
	}
	var doc upstream.Doc
	text := strings.Trim(in.Content, "\n")
	repeat, err := in.createOnce(ctx, call, "doc", in, func(ctx context.Context) (_ string, err error) {
		doc, err = call.Coline.CreateDoc(ctx, in.Workspace, file, text)
		return doc.ID, err
	}, func(id string) (err error) {
		doc, err = call.Coline.Doc(ctx, in.Workspace, id)
		return err
	})
	if err == nil && !repeat.Repeat {
		markRead(ctx, call, itemText{docItem, doc.ID, text})
	}
	return createdDoc{asWrittenDoc(call, in.Workspace, doc), repeat}, err
})

var _ = define(toolkit.Spec{
	Name:        "delete_doc",
	Description: "Delete a doc (document), for everyone. It may not be restorable; trash_file moves it to the trash instead.",
	Hints:       toolkit.Hints{Destructive: true, Idempotent: true},
	Calls:       2,
	Examples: []string{
		"delete a document", "remove this doc permanently", "get rid of the outdated page", "erase the draft spec", "throw out an old doc",
	},
}, func(ctx context.Context, call *toolkit.Call, in onDoc) (deletedFile, error) {
	doc, err := in.read(ctx, call)
	if err == nil {
		err = call.Coline.DeleteDoc(ctx, in.Workspace, doc.ID)
	}
	return deletedFrom(call, in.Workspace, doc.Title), err
})
