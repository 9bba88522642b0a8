package upstream

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/upstream/richtext"
)

// Doc is a doc. In a list, and in Coline's reply to a create, it has no text or content.
type Doc struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Text      string `json:"plainText"`
	UpdatedAt string `json:"updatedAt"`
	// Content is the editor's tree, which is decoded only if it is asked about.
	Content jsontext.Value `json:"content"`
}

// IsFormatted reports whether the doc holds more than its text shows. Content that is missing may.
func (d Doc) IsFormatted() bool {
	return d.Content.Kind() != '{' || !richtext.IsPlain(d.Content)
}

// DocSummary is a doc in a list.
type DocSummary struct {
	Doc
	Excerpt string `json:"excerpt"`
}

// Docs lists the docs that match words, or all of them.
func (s *Session) Docs(ctx context.Context, workspace, words string, paging Paging) (Listing[DocSummary], error) {
	return fetchPage(ctx, s, routeDocs.at(workspace).where("q", words), paging)
}

// wholeDoc tells text that is missing from text that is empty.
type wholeDoc struct {
	Doc
	Text *string `json:"plainText"`
}

// Doc reads a doc.
func (s *Session) Doc(ctx context.Context, workspace, docID string) (Doc, error) {
	read, err := fetch(ctx, s, routeDoc.at(workspace, docID))
	if err == nil {
		read.Doc.Text, err = reported(routeDoc.Route, read.Text)
	}
	return read.Doc, err
}

// reported keeps text that is missing from a reply from passing for empty, and being written back so.
func reported(route *Route, text *string) (string, error) {
	if text == nil {
		return "", &Error{Route: route, Fault: Unreadable}
	}
	return *text, nil
}

// NewFile names and places a new doc or note. Coline has a default for each field.
type NewFile struct {
	Title    string `json:"title,omitzero"`
	DriveID  string `json:"driveId,omitzero"`
	ParentID string `json:"parentId,omitzero"`
}

type newDocBody struct {
	NewFile
	Content jsontext.Value `json:"content"`
}

// CreateDoc adds a doc with a plain paragraph for each line of text.
func (s *Session) CreateDoc(ctx context.Context, workspace string, file NewFile, text string) (Doc, error) {
	return fetch(ctx, s, routeCreateDoc.at(workspace).sending(newDocBody{file, richtext.FromText(text)}))
}

type docChangeBody struct {
	Title   string         `json:"title,omitzero"`
	Content jsontext.Value `json:"content,omitzero"`
}

// UpdateDoc sets a doc's title unless it is empty, and replaces all of its content unless that is nil.
func (s *Session) UpdateDoc(ctx context.Context, workspace, docID, title string, content jsontext.Value) (Doc, error) {
	return fetch(ctx, s, routeUpdateDoc.at(workspace, docID).sending(docChangeBody{title, content}))
}

// DeleteDoc removes a doc. Coline does not say whether it can be restored.
func (s *Session) DeleteDoc(ctx context.Context, workspace, docID string) error {
	return s.perform(ctx, routeDeleteDoc.at(workspace, docID))
}
