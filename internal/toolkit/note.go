package toolkit

import (
	"fmt"
	"strings"
)

// Note is the part of a result that tells a model, in sentences, what the rest leaves out.
type Note string

// Add appends a sentence.
func (n *Note) Add(format string, args ...any) {
	if *n != "" {
		*n += " "
	}
	*n += Note(fmt.Sprintf(format, args...))
}

// AddOnce appends a sentence, unless the note has it already.
func (n *Note) AddOnce(sentence string) {
	if !strings.Contains(string(*n), sentence) {
		n.Add("%s", sentence)
	}
}

// LeftOut says, once, that a part of the result, such as "Tasks", is missing because err is [Forbidden].
func (n *Note) LeftOut(part string, err error) {
	if Forbidden(err) {
		n.AddOnce(part + " are left out, because " + Explain(err).because + ".")
	}
}
