package sandbox

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// docNode is a node of a ProseMirror tree. Coline's node names are not known, so any is taken.
type docNode struct {
	Type    string         `json:"type"`
	Text    string         `json:"text,omitzero"`
	Content []docNode      `json:"content,omitzero"`
	Attrs   jsontext.Value `json:"attrs,omitzero"`
	Marks   jsontext.Value `json:"marks,omitzero"`
}

type docLayout struct {
	Mode            string  `json:"mode"`
	PageSize        string  `json:"pageSize"`
	Orientation     string  `json:"orientation"`
	Margins         string  `json:"margins"`
	ShowPageNumbers bool    `json:"showPageNumbers"`
	BackgroundColor *string `json:"backgroundColor"`
}

type docBasics struct {
	fileBasics
	Title  string    `json:"title"`
	Layout docLayout `json:"layout"`
}

func (f *file) asDoc() docBasics {
	return docBasics{f.basics(), f.name, docLayout{Mode: "pages", PageSize: "letter", Orientation: "portrait", Margins: "normal"}}
}

func (n docNode) isInline() bool { return n.Type == "text" || n.Type == "hardBreak" }

func (n docNode) check() error {
	switch {
	case n.Type == "":
		return invalid("content", "every node needs a type")
	case n.Type == "text" && n.Text == "":
		return invalid("content", "empty text nodes are not allowed")
	case n.Type != "text" && n.Text != "":
		return invalid("content", "only a text node can have text")
	}
	return cmp.Or(transform(n.Content, docNode.check)...)
}

// plainText puts each block on a line of its own.
func (n docNode) plainText() string {
	if n.Type == "hardBreak" {
		return "\n"
	}
	separator := "\n"
	if len(n.Content) > 0 && n.Content[0].isInline() {
		separator = ""
	}
	return n.Text + strings.Join(transform(n.Content, docNode.plainText), separator)
}

func (c *call) createDoc() (any, error) {
	var in struct {
		newFileInput
		Content optional[docNode] `json:"content"`
	}
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	content := docNode{Type: "doc", Content: []docNode{}}
	in.Content.applyTo(&content)
	if err := cmp.Or(oneOf("content.type", content.Type, "doc"), content.check()); err != nil {
		return nil, err
	}
	f := &file{fileType: docType, content: content, text: content.plainText()}
	if err := c.addFile(f, in.newFileInput); err != nil {
		return nil, err
	}
	type summary struct {
		docBasics
		Excerpt string `json:"excerpt"`
	}
	return created{named[summary]{"doc": {f.asDoc(), excerpt(f.text)}}}, nil
}

func (c *call) getDoc() (any, error) {
	f, err := c.fileOfType(docType)
	if err != nil {
		return nil, err
	}
	type detail struct {
		docBasics
		Content   docNode `json:"content"`
		PlainText string  `json:"plainText"`
	}
	return named[detail]{"doc": {f.asDoc(), f.content, f.text}}, nil
}
