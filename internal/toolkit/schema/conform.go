package schema

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

// Limits on what a schema leaves unbounded.
const (
	// MaxShortString also parts names and ids, which are trimmed, from long text, which is not.
	MaxShortString = 1000
	MaxItems       = 100
	maxInteger     = math.MaxInt32
)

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

var (
	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	typeName = map[string]string{
		"object": "an object", "array": "an array", "string": "a string", "integer": "an integer", "boolean": "true or false",
	}
)

// Conform checks arguments against a schema from [For] and returns them in clean form, or an
// [*Error]. It forgives what models and their clients get wrong, where only one reading is possible:
// null, "", [] and {} stand for a value left out; a string may spell a value of another type; an
// enum may be in any letter case; short strings lose surrounding space; line ends become \n.
func Conform(s *jsonschema.Schema, arguments jsontext.Value) (jsontext.Value, error) {
	c := conformer{out: make([]byte, 0, len(arguments))}
	if len(arguments) > 0 {
		if failure := c.document(s, arguments); failure != nil {
			return nil, failure
		}
	}
	if len(c.out) == 0 {
		if failure := missing(s, nil); failure != nil {
			return nil, failure
		}
		return jsontext.Value("{}"), nil
	}
	return c.out, nil
}

// conformer reads and writes in one pass. Each method appends a clean value, or nothing if the value
// counts as left out. It descends only as far as the schema does.
type conformer struct {
	in  *jsontext.Decoder
	out []byte
}

func (c *conformer) document(s *jsonschema.Schema, value jsontext.Value) *Error {
	outer := c.in
	c.in = decoders.Get().(*jsontext.Decoder)
	c.in.Reset(bytes.NewBuffer(value))
	failure := c.value(s)
	c.in.Reset(bytes.NewBuffer(nil))
	decoders.Put(c.in)
	c.in = outer
	return failure
}

func (c *conformer) token() (jsontext.Token, *Error) {
	token, err := c.in.ReadToken()
	if err != nil {
		return token, problem("is not valid JSON.")
	}
	return token, nil
}

func (c *conformer) value(s *jsonschema.Schema) *Error {
	if s.Type == "object" && s.Properties == nil && s.AdditionalProperties == nil && c.in.PeekKind() == '{' {
		return c.verbatim()
	}
	token, failure := c.token()
	switch kind := token.Kind(); {
	case failure != nil, kind == 'n':
		return failure
	case kind == '[' && c.in.PeekKind() == ']', kind == '{' && c.in.PeekKind() == '}':
		_, failure = c.token()
		return failure
	case kind == '"' && s.Type == "string":
		return c.text(s, token.String())
	case kind == '"':
		return c.spelledInString(s, token.String())
	case kind == '{' && s.Type == "object":
		return c.object(s)
	case kind == '[' && s.Type == "array":
		return c.array(s)
	case kind == '0' && s.Type == "integer":
		return c.integer(s, token.String())
	case (kind == 't' || kind == 'f') && s.Type == "boolean":
		c.out = strconv.AppendBool(c.out, token.Bool())
		return nil
	}
	return wrongType(s)
}

func (c *conformer) verbatim() *Error {
	value, err := c.in.ReadValue()
	if err != nil {
		return problem("is not valid JSON.")
	}
	c.out = append(c.out, value...)
	return nil
}

func wrongType(s *jsonschema.Schema) *Error {
	if s.Items != nil && s.Items.Type == "string" {
		return problem(`must be an array of strings, like ["…"].`)
	}
	return problem("must be %s.", typeName[s.Type])
}

func (c *conformer) spelledInString(s *jsonschema.Schema, text string) *Error {
	value := jsontext.Value(strings.TrimSpace(text))
	switch {
	case len(value) == 0:
		return nil
	case value.Kind() == '"' || !value.IsValid():
		return wrongType(s)
	}
	return c.document(s, value)
}

func (c *conformer) text(s *jsonschema.Schema, text string) *Error {
	limit := *cmp.Or(s.MaxLength, new(MaxShortString))
	trimmed := strings.TrimSpace(text)
	switch {
	case trimmed == "":
		return nil
	case limit <= MaxShortString:
		text = trimmed
	}
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	if len(text) > limit && utf8.RuneCountInString(text) > limit {
		return problem("has %d characters; the limit is %d.", utf8.RuneCountInString(text), limit)
	}
	if s.Enum != nil {
		index := slices.IndexFunc(s.Enum, func(value any) bool { return suggest.SameWords(text, value.(string)) })
		if index < 0 {
			return notInEnum(s, text)
		}
		text = s.Enum[index].(string)
	}
	c.out = fastjson.AppendString(c.out, text)
	return nil
}

func notInEnum(s *jsonschema.Schema, text string) *Error {
	valid := make([]string, len(s.Enum))
	for i, value := range s.Enum {
		valid[i] = value.(string)
	}
	return misspelt("%s is not one of: %[3]s.%[2]s", text, valid)
}

// misspelt words a problem from what was typed, a suggestion and the valid spellings.
func misspelt(format, typed string, valid []string) *Error {
	suggestion := suggest.DidYouMean(typed, valid)
	return &Error{Problem: fmt.Sprintf(format, suggest.Quote(typed), suggestion, strings.Join(valid, ", ")), suggestion: suggestion}
}

func (c *conformer) integer(s *jsonschema.Schema, literal string) *Error {
	least, most := *cmp.Or(s.Minimum, new(-float64(maxInteger))), *cmp.Or(s.Maximum, new(float64(maxInteger)))
	number, err := strconv.ParseFloat(literal, 64)
	if err != nil || number != math.Trunc(number) || number < least || number > most {
		return problem("must be an integer from %.0f to %.0f.", least, most)
	}
	c.out = strconv.AppendInt(c.out, int64(number), 10)
	return nil
}

func (c *conformer) array(s *jsonschema.Schema) *Error {
	limit := *cmp.Or(s.MaxItems, new(MaxItems))
	start := len(c.out)
	for index := 0; c.in.PeekKind() != ']'; index++ {
		if index == limit {
			return problem("has more than %d items.", limit)
		}
		if _, failure := c.entry("", s.Items); failure != nil {
			return failure.within("[" + strconv.Itoa(index) + "]")
		}
	}
	return c.enclose(start, '[', ']')
}

func (c *conformer) object(s *jsonschema.Schema) *Error {
	start := len(c.out)
	given := make([]string, 0, 8)
	for c.in.PeekKind() != '}' {
		token, failure := c.token()
		if failure != nil {
			return failure
		}
		name := token.String()
		property := s.Properties[name]
		if property == nil {
			return unknown(name, s.PropertyOrder)
		}
		present, failure := c.entry(name, property)
		if failure != nil {
			if advice, exact := exactAdvice.Load(property); exact {
				failure.Problem = strings.Replace(failure.Problem, failure.suggestion, "", 1) + " " + advice.(string)
			}
			return failure.within(name)
		}
		if present {
			given = append(given, name)
		}
	}
	if len(given) > 0 {
		if failure := missing(s, given); failure != nil {
			return failure
		}
	}
	return c.enclose(start, '{', '}')
}

// entry appends a comma, the name if there is one, and the value; or nothing at all.
func (c *conformer) entry(name string, s *jsonschema.Schema) (present bool, failure *Error) {
	start := len(c.out)
	c.out = append(c.out, ',')
	if name != "" {
		c.out = append(append(append(c.out, '"'), name...), '"', ':')
	}
	valueStart := len(c.out)
	failure = c.value(s)
	if present = len(c.out) > valueStart; !present {
		c.out = c.out[:start]
	}
	return present, failure
}

// enclose reads the closing bracket, and puts brackets round the entries written since start.
func (c *conformer) enclose(start int, opening, closing byte) *Error {
	if len(c.out) > start {
		c.out[start] = opening // in place of the first entry's comma
		c.out = append(c.out, closing)
	}
	_, failure := c.token()
	return failure
}

func unknown(name string, valid []string) *Error {
	if len(valid) == 0 {
		return problem("%s is unknown. This tool takes no arguments.", suggest.Quote(name))
	}
	return misspelt("%s is unknown.%s The valid ones are: %s.", name, valid)
}

func missing(s *jsonschema.Schema, given []string) *Error {
	for _, name := range s.Required {
		if !slices.Contains(given, name) {
			return &Error{Field: name, Problem: strings.TrimSpace("is required. " + s.Properties[name].Description)}
		}
	}
	return nil
}
