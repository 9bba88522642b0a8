package toolkit

import "fmt"

// Note is the part of a result that tells a model, in sentences, what the rest leaves out.
type Note string

// Add appends a sentence.
func (n *Note) Add(format string, args ...any) {
	if *n != "" {
		*n += " "
	}
	*n += Note(fmt.Sprintf(format, args...))
}
