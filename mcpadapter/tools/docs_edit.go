package tools

import (
	"cmp"
	"context"
	"strings"

	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools/markdown"
	"github.com/colineapp/coline-gateway/upstream"
)

type onDoc struct {
	toolkit.InWorkspace
	DocID string `json:"doc_id" jsonschema:"From list_docs, or the doc's id from search."`
}

func (on onDoc) id() (string, error) {
	return bareID("doc_id", on.DocID, on.Workspace, docItem, fileItem)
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

var readDoc = toolkit.Define(toolkit.Spec{
	Name:        "read_doc",
	Title:       "Read doc",
	Description: "Open a doc (document) and read its text. If next_cursor is set, more follows. The last page has the version for update_doc.",
	Scope:       scope.FilesRead,
	Hints:       toolkit.Reads,
	Calls:       1,
}, func(ctx context.Context, call *toolkit.Call, in readDocInput) (docPage, error) {
	docID, idErr := in.id()
	ref := itemRef{kind: docItem, workspace: in.Workspace, id: docID}
	cursor, err := parseTextCursor(in.Cursor, ref)
	if err = cmp.Or(idErr, err); err != nil {
		return docPage{}, err
	}
	doc, err := call.Coline.Doc(ctx, in.Workspace, docID)
	if err != nil {
		return docPage{}, err
	}
	result := docPage{writtenDoc: asWrittenDoc(call, in.Workspace, doc), Formatted: !doc.IsPlain()}
	if result.Text, result.NextCursor, err = cursor.page(doc.Text, ref); result.NextCursor == "" {
		result.Version = docVersion(doc)
	}
	return result, err
})

type updateDocInput struct {
	onDoc
	Title             string    `json:"title,omitzero"`
	Content           string    `json:"content,omitzero" max:"500000" jsonschema:"All of the new text, in Markdown. It is kept as plain paragraphs."`
	Version           string    `json:"version,omitzero" jsonschema:"From the last page of read_doc or fetch. Refuses if the doc has changed since. Needed to replace a doc of several pages."`
	DiscardFormatting bool      `json:"discard_formatting,omitzero" jsonschema:"Only if the person agrees to lose the doc's styles, links, tables and images."`
	Clear             clearList `json:"clear,omitzero" enum:"content" jsonschema:"Fields to empty."`
}

type updatedDoc struct {
	writtenDoc
	Version string `json:"version,omitzero" jsonschema:"For the next update_doc."`
}

var updateDoc = toolkit.Define(toolkit.Spec{
	Name:  "update_doc",
	Title: "Update doc",
	Description: "Edit or rewrite a doc (document): replace its whole text, its title or both. Read it first with read_doc and keep what should stay. " +
		"New text replaces all formatting too. A field left out or empty stays as it is.",
	Scope: scope.FilesWrite,
	Hints: toolkit.Hints{Destructive: true, Idempotent: true},
	Calls: 2,
}, func(ctx context.Context, call *toolkit.Call, in updateDocInput) (updatedDoc, error) {
	docID, err := in.id()
	if in.Title == "" && !in.replacesText() {
		return updatedDoc{}, nothingToChange()
	}
	if err = cmp.Or(err, in.Clear.check(map[string]bool{"content": in.Content != ""})); err != nil {
		return updatedDoc{}, err
	}
	// Coline has no conditional write, so two updates could both pass the checks.
	unlock, err := call.Store.Lock(ctx, "doc "+docID)
	if err != nil {
		return updatedDoc{}, err
	}
	defer unlock()
	current, err := call.Coline.Doc(ctx, in.Workspace, docID)
	if err != nil {
		return updatedDoc{}, err
	}
	doc, paragraphs := current, in.paragraphs(current)
	version := checkVersion(docItem, in.Version, docVersion(doc), doc.Text)
	switch refusal := version.refusal(paragraphs != nil); {
	case paragraphs == nil && cmp.Or(in.Title, doc.Title) == doc.Title: // as when a call is repeated
	case refusal != nil:
		err = refusal
	case paragraphs != nil && !current.IsPlain() && !in.DiscardFormatting:
		err = toolkit.Refuse("discard_formatting: this doc has more than plain text, such as styles, links, tables or images, and new content would erase all of that. "+
			"Nothing was changed. Pass discard_formatting: true only if the person agrees. Otherwise they can edit it in Coline: %s",
			call.Coline.Link(upstream.DocLink, in.Workspace, docID))
	default:
		doc, err = call.Coline.UpdateDoc(ctx, in.Workspace, docID, in.Title, paragraphs)
	}
	result := updatedDoc{writtenDoc: asWrittenDoc(call, in.Workspace, doc)}
	if in.replacesText() || !version.mayBeUnread {
		result.Version = docVersion(doc)
	}
	return result, err
})

func (in updateDocInput) replacesText() bool {
	return in.Content != "" || in.Clear.has("content")
}

// paragraphs returns the new text, or nil if the doc's content is to stay. A line that the doc already
// has is not read as Markdown, or "__init__" would lose its underscores when another line is edited.
func (in updateDocInput) paragraphs(current upstream.Doc) []string {
	if !in.replacesText() {
		return nil
	}
	existing := map[string]bool{}
	for line := range strings.SplitSeq(current.Text, "\n") {
		existing[line] = true
	}
	paragraphs := markdown.Paragraphs(in.Content)
	if lines := strings.Split(strings.Trim(in.Content, "\n"), "\n"); len(lines) == len(paragraphs) {
		for i, line := range lines {
			if existing[line] {
				paragraphs[i] = line
			}
		}
	}
	sameText := strings.Join(paragraphs, "\n") == strings.Trim(current.Text, "\n")
	if sameText && (current.IsPlain() || in.Content != "") { // a doc of images alone can still be cleared
		return nil
	}
	return paragraphs
}
