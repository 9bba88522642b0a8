package upstream

import "context"

// Doc is a doc. Coline's reply to a create has no text.
type Doc struct {
	ID        string `json:"id"`
	Title     string `json:"title"`
	Text      string `json:"plainText"`
	UpdatedAt string `json:"updatedAt"`
}

// Note is a note.
type Note struct {
	ID string `json:"id"`
	NoteText
	UpdatedAt string `json:"updatedAt"`
}

// NoteText is all that a write replaces. Both fields are always sent, because Coline does not say
// what becomes of one that is left out.
type NoteText struct {
	Title string `json:"title"`
	Body  string `json:"body"`
}

// NewFile names and places a new doc or note. Coline has a default for each field.
type NewFile struct {
	Title    string `json:"title,omitzero"`
	DriveID  string `json:"driveId,omitzero"`
	ParentID string `json:"parentId,omitzero"`
}

// editorNode is a node of a doc's content. Only doc, paragraph and text are known to be accepted.
type editorNode struct {
	Type    string       `json:"type"`
	Text    string       `json:"text,omitzero"`
	Content []editorNode `json:"content,omitzero"`
}

func editorTree(paragraphs []string) editorNode {
	nodes := make([]editorNode, len(paragraphs))
	for i, text := range paragraphs {
		nodes[i].Type = "paragraph"
		if text != "" { // editors refuse an empty leaf
			nodes[i].Content = []editorNode{{Type: "text", Text: text}}
		}
	}
	return editorNode{Type: "doc", Content: nodes}
}

type docReply struct {
	Doc Doc `json:"doc"`
}

type noteReply struct {
	Note Note `json:"note"`
}

// Doc reads a doc.
func (s *Session) Doc(ctx context.Context, workspace, docID string) (Doc, error) {
	data, err := fetch[struct {
		Doc struct {
			Doc
			Text *string `json:"plainText"`
		} `json:"doc"`
	}](ctx, s, routeDoc.at(workspace, docID))
	if err == nil {
		data.Doc.Doc.Text, err = reported(routeDoc, data.Doc.Text)
	}
	return data.Doc.Doc, err
}

// CreateDoc adds a doc made of paragraphs of plain text.
func (s *Session) CreateDoc(ctx context.Context, workspace string, file NewFile, paragraphs []string) (Doc, error) {
	data, err := fetch[docReply](ctx, s, routeCreateDoc.at(workspace).sending(struct {
		NewFile
		Content editorNode `json:"content"`
	}{file, editorTree(paragraphs)}))
	return data.Doc, err
}

// Note reads a note.
func (s *Session) Note(ctx context.Context, workspace, noteID string) (Note, error) {
	data, err := fetch[struct {
		Note struct {
			Note
			Body *string `json:"body"`
		} `json:"note"`
	}](ctx, s, routeNote.at(workspace, noteID))
	if err == nil {
		data.Note.Note.Body, err = reported(routeNote, data.Note.Body)
	}
	return data.Note.Note, err
}

// reported keeps text that is missing from a reply from passing for empty, and being written back so.
func reported(route *Route, text *string) (string, error) {
	if text == nil {
		return "", &Error{Route: route, Fault: Unreadable}
	}
	return *text, nil
}

// CreateNote adds a note.
func (s *Session) CreateNote(ctx context.Context, workspace string, file NewFile, body string) (Note, error) {
	data, err := fetch[noteReply](ctx, s, routeCreateNote.at(workspace).sending(struct {
		NewFile
		Body string `json:"body"`
	}{file, body}))
	return data.Note, err
}

// ReplaceNote overwrites a note.
func (s *Session) ReplaceNote(ctx context.Context, workspace, noteID string, text NoteText) (Note, error) {
	data, err := fetch[noteReply](ctx, s, routeUpdateNote.at(workspace, noteID).sending(text))
	return data.Note, err
}
