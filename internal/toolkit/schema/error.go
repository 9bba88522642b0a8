package schema

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

var typeName = map[string]string{
	"object": "an object", "array": "an array", "string": "a string", "integer": "an integer", "boolean": "true or false",
}

// Error says which argument is wrong and what would be right.
type Error struct {
	Field   string
	Problem string
	// suggestion is the part of Problem that names the nearest valid spelling.
	suggestion string
}

func (e *Error) Error() string {
	return cmp.Or(e.Field, "arguments") + ": " + e.Problem
}

func problem(format string, args ...any) *Error {
	return &Error{Problem: fmt.Sprintf(format, args...)}
}

// within places an error under a property or an index.
func (e *Error) within(step string) *Error {
	if e.Field != "" && e.Field[0] != '[' {
		step += "."
	}
	e.Field = step + e.Field
	return e
}

func wrongType(s *jsonschema.Schema) *Error {
	if traitsOf(s).holdsJSON {
		return problem("must be an object, or a string that spells one in JSON.")
	}
	if s.Items != nil && s.Items.Type == "string" {
		return problem(`must be an array of strings, like ["…"].`)
	}
	return problem("must be %s.", typeName[s.Type])
}

func notInEnum(s *jsonschema.Schema, text string) *Error {
	valid := make([]string, len(s.Enum))
	for i, value := range s.Enum {
		valid[i] = fmt.Sprint(value)
	}
	return misspelt("%s is not one of: %[3]s.%[2]s", text, valid)
}

// misspelt words a problem from what was typed, a suggestion and the valid spellings.
func misspelt(format, typed string, valid []string) *Error {
	suggestion := suggest.DidYouMean(typed, valid)
	return &Error{Problem: fmt.Sprintf(format, suggest.Quote(typed), suggestion, strings.Join(valid, ", ")), suggestion: suggestion}
}

func unknown(name string, valid []string) *Error {
	if len(valid) == 0 {
		return problem("%s is unknown. This tool takes no arguments.", suggest.Quote(name))
	}
	return misspelt("%s is unknown.%s The valid ones are: %s.", name, valid)
}

func notJSON() *Error {
	return problem("is not valid JSON.")
}
