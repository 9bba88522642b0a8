package sandbox

import "cmp"

type note struct {
	fileBasics
	Title  string     `json:"title"`
	Body   string     `json:"body"`
	Blocks []struct{} `json:"blocks,omitzero"` // only on a read, and always empty: their form is not known
}

func (f *file) asNote() note {
	return note{fileBasics: f.basics(), Title: f.name, Body: f.text}
}

func (c *call) createNote() (any, error) {
	var in struct {
		newFileInput
		Body optional[string] `json:"body"`
	}
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	f := &file{fileType: noteType, text: in.Body.value}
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
	n.Blocks = []struct{}{}
	return named[note]{"note": n}, nil
}

// replaceNote blanks a field that is left out, the harsher reading of "replace".
func (c *call) replaceNote() (any, error) {
	var in struct {
		Title optional[string] `json:"title"`
		Body  optional[string] `json:"body"`
	}
	f, err := c.fileOfType(noteType)
	if err = cmp.Or(err, c.decode(&in)); err != nil {
		return nil, err
	}
	f.name, f.text, f.updated = in.Title.value, in.Body.value, c.server.stamp()
	return named[note]{"note": f.asNote()}, nil
}

func (c *call) listNotes() (any, error) {
	return listPage(c, "notes", c.filesOfType(noteType), (*file).asNote)
}

func (c *call) deleteNote() (any, error) { return trash(c.fileOfType(noteType)) }
