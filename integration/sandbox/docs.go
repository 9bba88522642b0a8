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

type docSummary struct {
	docBasics
	Excerpt string `json:"excerpt"`
}

// docInput is what the bodies that create and change a doc share.
type docInput struct {
	Content optional[docNode] `json:"content"`
	Layout  struct {
		Orientation     optional[string]  `json:"orientation"`
		Margins         optional[string]  `json:"margins"`
		ShowPageNumbers optional[bool]    `json:"showPageNumbers"`
		BackgroundColor optional[*string] `json:"backgroundColor"`
	} `json:"layout"`
}

func newDoc(blocks []docNode) file {
	return file{
		fileType: docType, content: docNode{Type: "doc", Content: blocks},
		layout: docLayout{Mode: "pages", PageSize: "letter", Orientation: "portrait", Margins: "normal"},
	}
}

func (f *file) asDoc() docBasics { return docBasics{f.basics(), f.name, f.layout} }

func (f *file) asDocSummary() docSummary { return docSummary{f.asDoc(), excerpt(f.text)} }

func (n docNode) isInline() bool {
	return n.Type == "text" || n.Type == "hardBreak" || n.Type == "mention"
}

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

// edited applies the input to a copy, so that a refused request changes nothing.
func (in docInput) edited(f file) (*file, error) {
	in.Content.applyTo(&f.content)
	in.Layout.Orientation.applyTo(&f.layout.Orientation)
	in.Layout.Margins.applyTo(&f.layout.Margins)
	in.Layout.ShowPageNumbers.applyTo(&f.layout.ShowPageNumbers)
	in.Layout.BackgroundColor.applyTo(&f.layout.BackgroundColor)
	f.text = f.content.plainText()
	return &f, cmp.Or(
		oneOf("content.type", f.content.Type, "doc"), f.content.check(),
		oneOf("layout.orientation", f.layout.Orientation, "portrait", "landscape"),
		oneOf("layout.margins", f.layout.Margins, "normal", "narrow", "wide"))
}

func (c *call) listDocs() (any, error) {
	return listPage(c, "docs", c.filesOfType(docType), (*file).asDocSummary)
}

func (c *call) createDoc() (any, error) {
	var in struct {
		newFileInput
		docInput
	}
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	f, err := in.edited(newDoc([]docNode{}))
	if err != nil {
		return nil, err
	}
	if err := c.addFile(f, in.newFileInput); err != nil {
		return nil, err
	}
	return created{named[docSummary]{"doc": f.asDocSummary()}}, nil
}

func (c *call) updateDoc() (any, error) {
	var in struct {
		docInput
		Title optional[string] `json:"title"`
	}
	f, err := c.fileOfType(docType)
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	edited, err := in.edited(*f)
	if err != nil {
		return nil, err
	}
	in.Title.applyTo(&edited.name)
	edited.updated = c.server.stamp()
	*f = *edited
	c.record("file.updated", f.id, "")
	return c.getDoc()
}

func (c *call) deleteDoc() (any, error) { return c.trash(c.fileOfType(docType)) }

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
