package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
	"github.com/colineapp/coline-gateway/upstream/richtext"
)

type onDoc struct {
	toolkit.InWorkspace
	DocID string `json:"doc_id" jsonschema:"Its id from search, or its link."`
}

func (on *onDoc) resolve(ctx context.Context, call *toolkit.Call) (err error) {
	on.DocID, err = itemID(ctx, call, "doc_id", on.DocID, on.Workspace, docItem, fileItem)
	return err
}

func (on onDoc) item() (itemKind, string) { return docItem, on.DocID }

func (on onDoc) read(ctx context.Context, call *toolkit.Call) (upstream.Doc, error) {
	doc, err := call.Coline.Doc(ctx, on.Workspace, on.DocID)
	doc.ID = on.DocID
	return doc, explainWrongType(ctx, call, err, on.Workspace, docItem, on.DocID)
}

type readDocInput struct {
	onDoc
	Cursor string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type docPage struct {
	writtenDoc
	Text       string `json:"text"`
	Formatted  bool   `json:"formatted,omitzero" jsonschema:"The doc has more than text shows, such as styles, links, tables or images."`
	NextCursor string `json:"next_cursor,omitzero" jsonschema:"Set if more text follows."`
	Version    string `json:"version,omitzero" jsonschema:"For update_doc. Only on the last page."`
}

var _ = define(toolkit.Spec{
	Name:        "read_doc",
	Description: "Open a doc (document) and read its text. If next_cursor is set, more follows.",
	Does:        toolkit.Does(upstream.Get, upstream.KindDoc),
	Calls:       1,
	Examples: []string{
		"read a doc", "open the design document", "what does the handbook say", "show the contents of this page", "summarize the spec",
		"get the text of a document", "pull up the proposal", "view a wiki page", "what is written in the onboarding guide",
	},
}, func(ctx context.Context, call *toolkit.Call, in readDocInput) (docPage, error) {
	doc, err := in.read(ctx, call)
	if err != nil {
		return docPage{}, err
	}
	ref := itemRef{kind: docItem, workspace: in.Workspace, id: doc.ID}
	cursor, err := parseTextCursor(in.Cursor, ref)
	if err != nil {
		return docPage{}, err
	}
	result := docPage{writtenDoc: asWrittenDoc(call, in.Workspace, doc), Formatted: doc.IsFormatted()}
	if result.Text, result.NextCursor, err = cursor.page(doc.Text, ref); err == nil && result.NextCursor == "" {
		result.Version = docVersion(doc)
		markRead(ctx, call, itemText{docItem, doc.ID, doc.Text})
	}
	return result, err
})

type updateDocInput struct {
	onDoc
	Title             string    `json:"title,omitzero"`
	Content           string    `json:"content,omitzero" max:"500000" jsonschema:"All of the new text. Each line becomes a plain paragraph, exactly as written."`
	Version           string    `json:"version,omitzero" jsonschema:"From the last page of read_doc or fetch. Refuses if the doc has changed since."`
	DiscardFormatting bool      `json:"discard_formatting,omitzero" jsonschema:"Only if the person agrees to lose the doc's styles, links, tables and images."`
	Clear             clearList `json:"clear,omitzero" enum:"content" jsonschema:"Fields to empty."`
}

type updatedDoc struct {
	writtenDoc
	Version string `json:"version,omitzero" jsonschema:"For the next update_doc."`
}

var _ = define(toolkit.Spec{
	Name: "update_doc",
	Description: "Rewrite or rename a doc (document): replace its whole text, its title or both. Read it first with read_doc and keep what should stay. " +
		"New text replaces all formatting too; edit_doc changes a part and keeps it. A field left out or empty stays as it is.",
	Hints: toolkit.Hints{Destructive: true, Idempotent: true},
	Calls: 2,
	Examples: []string{
		"rewrite the whole document", "rename a doc", "replace a doc's content", "overwrite the page with a new version", "retitle the spec",
		"update a document", "give the doc a different title",
	},
}, locking(func(ctx context.Context, call *toolkit.Call, in updateDocInput) (updatedDoc, error) {
	if in.Title == "" && !in.replacesText() {
		return updatedDoc{}, nothingToChange()
	}
	if err := in.Clear.check(map[string]bool{"content": in.Content != ""}); err != nil {
		return updatedDoc{}, err
	}
	doc, err := in.read(ctx, call)
	if err != nil {
		return updatedDoc{}, err
	}
	current, knowsText := itemText{docItem, doc.ID, doc.Text}, in.replacesText() || in.Version == docVersion(doc)
	text, changesText := in.newText(doc)
	if changesText || cmp.Or(in.Title, doc.Title) != doc.Title { // neither, when a call is repeated
		var content []byte
		if err = checkVersion(docItem, in.Version, docVersion(doc)); err == nil && changesText {
			content, err = richtext.FromText(text), checkOverwrite(ctx, call, current, in.Version, "content", text)
		}
		if err == nil && changesText && doc.IsFormatted() && !in.DiscardFormatting {
			err = refuseFormattingLoss("content", docItem, call.Coline.Link(upstream.DocLink, in.Workspace, doc.ID))
		}
		if err == nil {
			doc, err = call.Coline.UpdateDoc(ctx, in.Workspace, current.id, in.Title, content)
		}
		if err != nil {
			return updatedDoc{}, err
		}
	}
	if !changesText {
		doc.Text = current.text // the reply's may hold a colleague's edit, which the caller has not read
	}
	stored := itemText{docItem, current.id, doc.Text}
	if in.replacesText() {
		markRead(ctx, call, stored)
	}
	return updatedDoc{asWrittenDoc(call, in.Workspace, doc), versionIfRead(ctx, call, stored, knowsText, docVersion(doc))}, nil
}))

func (in updateDocInput) replacesText() bool {
	return in.Content != "" || in.Clear.has("content")
}

func (in updateDocInput) newText(current upstream.Doc) (text string, changes bool) {
	text = strings.Trim(in.Content, "\n")
	sameText := text == strings.Trim(current.Text, "\n")
	// A doc of images alone can still be cleared.
	return text, in.replacesText() && (!sameText || text == "" && current.IsFormatted())
}
