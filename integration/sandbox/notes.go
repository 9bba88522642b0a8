package sandbox

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type note struct {
	fileBasics
	Title  string    `json:"title"`
	Body   string    `json:"body"`
	Blocks []docNode `json:"blocks,omitzero"` // only on a read
}

// noteInput takes blocks, as Coline's SDK sends them, and keeps those that are not paragraphs.
type noteInput struct {
	Body   optional[string]           `json:"body"`
	Blocks optional[[]jsontext.Value] `json:"blocks"`
}

func (in noteInput) applyTo(f *file) {
	f.text, f.embeds = in.Body.value, nil
	var lines []string
	for _, raw := range in.Blocks.value {
		var block docNode
		if json.Unmarshal(raw, &block) == nil && block.Type == "paragraph" {
			lines = append(lines, block.plainText())
		} else {
			f.embeds = append(f.embeds, block)
		}
	}
	if !in.Body.given {
		f.text = strings.Join(lines, "\n")
	}
}

// blocks gives a text in a made-up form, since Coline's is not known. Plain text has none unless
// the sandbox is unkind.
func (c *call) blocks(text string, embeds []docNode) []docNode {
	blocks := []docNode{}
	if c.unkind() || len(embeds) > 0 {
		for line := range strings.Lines(text) {
			blocks = append(blocks, paragraph(strings.TrimSuffix(line, "\n")))
		}
	}
	return append(blocks, embeds...)
}

func (f *file) asNote() note {
	return note{fileBasics: f.basics(), Title: f.name, Body: f.text}
}

func (c *call) createNote() (any, error) {
	var in struct {
		newFileInput
		noteInput
	}
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	f := &file{fileType: noteType}
	in.applyTo(f)
	if err := c.addFile(f, in.newFileInput); err != nil {
		return nil, err
	}
	return created{named[note]{"note": f.asNote()}}, nil
}

func (c *call) getNote() (any, error) {
	f, err := c.fileOfType(noteType)
	if err != nil {
		return nil, err
	}
	n := f.asNote()
	n.Blocks = c.blocks(f.text, f.embeds)
	return named[note]{"note": n}, nil
}

// replaceNote blanks a field that is left out, the harsher reading of "replace".
func (c *call) replaceNote() (any, error) {
	var in struct {
		Title optional[string] `json:"title"`
		noteInput
	}
	f, err := c.fileOfType(noteType)
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	in.applyTo(f)
	f.name, f.updated = in.Title.value, c.server.stamp()
	c.record("file.updated", f.id, "")
	return named[note]{"note": f.asNote()}, nil
}

func (c *call) listNotes() (any, error) {
	return listPage(c, "notes", c.filesOfType(noteType), (*file).asNote)
}

func (c *call) deleteNote() (any, error) { return c.trash(c.fileOfType(noteType)) }
