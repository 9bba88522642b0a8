package upstream

import (
	"context"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// DocSummary is a doc in a list.
type DocSummary struct {
	Doc
	Excerpt string `json:"excerpt"`
}

// Docs lists the docs that match words, or all of them.
func (s *Session) Docs(ctx context.Context, workspace, words string, paging Paging) (Listing[DocSummary], error) {
	data, err := fetch[struct {
		Docs []DocSummary `json:"docs"`
		Page *Page        `json:"page"`
	}](ctx, s, routeDocs.at(workspace).where("q", words).paged(paging))
	return listing(data.Docs, data.Page), err
}

// Notes lists the notes that match words, or all of them.
func (s *Session) Notes(ctx context.Context, workspace, words string, paging Paging) (Listing[Note], error) {
	data, err := fetch[struct {
		Notes []Note `json:"notes"`
		Page  *Page  `json:"page"`
	}](ctx, s, routeNotes.at(workspace).where("q", words).paged(paging))
	return listing(data.Notes, data.Page), err
}

// EditableDoc is a doc with what a writer must know before replacing its text.
type EditableDoc struct {
	Doc
	// IsPlain means that the doc holds nothing but paragraphs of unstyled text.
	IsPlain bool
}

// storedNode is as much of an editor tree as tells plain text from anything else.
type storedNode struct {
	Type       string                    `json:"type"`
	Marks      []jsontext.Value          `json:"marks"`
	Attributes map[string]jsontext.Value `json:"attrs"`
	Content    []storedNode              `json:"content"`
}

// isPlain reports whether the node is bare and of the first type, with only the next type inside it.
func (n storedNode) isPlain(types ...string) bool {
	if len(types) == 0 || n.Type != types[0] || len(n.Marks) > 0 {
		return false
	}
	for _, value := range n.Attributes {
		if value.Kind() != 'n' {
			return false
		}
	}
	return !slices.ContainsFunc(n.Content, func(child storedNode) bool { return !child.isPlain(types[1:]...) })
}

// EditableDoc reads a doc. Content in a form that is not understood counts as not plain.
func (s *Session) EditableDoc(ctx context.Context, workspace, docID string) (EditableDoc, error) {
	data, err := fetch[struct {
		Doc struct {
			Doc
			Text    *string        `json:"plainText"`
			Content jsontext.Value `json:"content"`
		} `json:"doc"`
	}](ctx, s, routeDoc.at(workspace, docID))
	if err != nil {
		return EditableDoc{}, err
	}
	var tree storedNode
	doc := EditableDoc{data.Doc.Doc, decodeInto(&tree, &tree)(data.Doc.Content) && tree.isPlain("doc", "paragraph", "text")}
	doc.Text, err = reported(routeDoc, data.Doc.Text)
	return doc, err
}

// UpdateDoc sets a doc's title unless it is empty, and replaces all of its content unless paragraphs
// is nil.
func (s *Session) UpdateDoc(ctx context.Context, workspace, docID, title string, paragraphs []string) (Doc, error) {
	input := struct {
		Title   string     `json:"title,omitzero"`
		Content editorNode `json:"content,omitzero"`
	}{Title: title}
	if paragraphs != nil {
		input.Content = editorTree(paragraphs)
	}
	data, err := fetch[docReply](ctx, s, routeUpdateDoc.at(workspace, docID).sending(input))
	return data.Doc, err
}

// DeleteDoc removes a doc. Coline does not say whether it can be restored.
func (s *Session) DeleteDoc(ctx context.Context, workspace, docID string) error {
	return s.perform(ctx, routeDeleteDoc.at(workspace, docID))
}

// DeleteNote removes a note. Coline does not say whether it can be restored.
func (s *Session) DeleteNote(ctx context.Context, workspace, noteID string) error {
	return s.perform(ctx, routeDeleteNote.at(workspace, noteID))
}
