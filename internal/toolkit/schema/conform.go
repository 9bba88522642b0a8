package schema

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

// Limits on what a schema leaves unbounded.
const (
	// MaxShortString also parts names and ids, which are trimmed, from long text, which is not.
	MaxShortString = 1000
	MaxItems       = 100
	maxInteger     = math.MaxInt32
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Conform checks arguments against a schema from [For] and returns them in clean form, or an [*Error]. It
// forgives what models and their clients get wrong, where only one reading is possible:
//
//   - A name may be in camelCase or the hosted server's, and a client's own keys are dropped.
//   - null, "", [] and {} stand for a value left out, as do false and 0 where they are not valid.
//   - A string may spell a value of another type, and an enum may be in any letter case.
//   - Short strings lose surrounding space, and line ends become \n.
func Conform(s *jsonschema.Schema, arguments jsontext.Value) (jsontext.Value, error) {
	c := conformer{root: s, out: make([]byte, 0, len(arguments))}
	if failure := c.arguments(arguments); failure != nil {
		return nil, failure
	}
	return c.out, nil
}

// conformer brings a value into line with a schema. Each method appends a clean value, or nothing if the
// value counts as left out. It descends only as far as the schema does.
type conformer struct {
	root *jsonschema.Schema
	// foreign is set for someone else's schema, in which null, "" and [] may be real values. Only what it
	// would refuse is changed, and what cannot be mended is left for a full validator.
	foreign bool

	out []byte
}

// slot is where a value belongs.
type slot struct {
	*jsonschema.Schema
	// name is the argument's, also for an item of it.
	name     string
	required bool
}

func (s slot) allows(typeName string) bool {
	return s.Type == typeName || s.Type == "" && (s.Types == nil || slices.Contains(s.Types, typeName))
}

func (c *conformer) arguments(value jsontext.Value) *Error {
	if value = bytes.TrimSpace(value); len(value) > 0 {
		if value.Kind() != '{' && !value.IsValid() { // an object is checked as it is taken apart
			return notJSON()
		}
		if failure := c.value(slot{Schema: c.root, required: true}, value); failure != nil {
			return failure
		}
	}
	if len(c.out) > 0 {
		return nil
	}
	c.out = append(c.out, "{}"...)
	return missing(c.root, nil)
}

func (c *conformer) value(s slot, value jsontext.Value) *Error {
	switch kind := value.Kind(); {
	case kind == 'n' && (!c.foreign || !s.allows("null")):
		return nil
	case kind == '"':
		return c.quoted(s, value)
	case kind == '{' && s.allows("object") && s.Properties != nil:
		return c.object(s, value)
	case kind == '[' && s.allows("array") && s.Items != nil:
		return c.array(s, value)
	case c.foreign && (s.allows(typeOfKind[kind]) || kind == '0' && s.allows("integer")), (kind == 't' || kind == 'f') && s.Type == "boolean", kind == '{' && s.Type == "object":
		c.out = append(c.out, value...)
		return nil
	case kind == '0' && s.Type == "integer":
		return c.integer(s, value)
	case kind == '{' && traitsOf(s.Schema).holdsJSON:
		return c.text(s, string(value))
	case isPlaceholder(value) && (!s.required || kind == '[' || kind == '{'):
		return nil
	case kind == '[' && traitsOf(s.Schema).separator != "":
		return c.joined(s, value)
	}
	return c.refuse(wrongType(s.Schema), value)
}

var typeOfKind = map[jsontext.Kind]string{'{': "object", '[': "array", '0': "number", 'n': "null", 't': "boolean", 'f': "boolean"}

// refuse leaves a foreign value as it is, for the validator to judge.
func (c *conformer) refuse(failure *Error, value jsontext.Value) *Error {
	if !c.foreign {
		return failure
	}
	c.out = append(c.out, value...)
	return nil
}

func (c *conformer) quoted(s slot, value jsontext.Value) *Error {
	text := rawjson.Text(value)
	trimmed := strings.TrimSpace(text)
	switch isText := s.allows("string"); {
	case c.foreign && isText && (s.Enum == nil && (trimmed != "" || s.Format == "") || slices.Contains(s.Enum, any(text))):
		c.out = append(c.out, value...)
		return nil
	case trimmed == "":
		return nil
	case isText && s.Enum != nil:
		return c.choice(s, trimmed, value)
	case isText && !s.required && spellsUnset(trimmed) && (!isFreeText(s.name, trimmed) || traitsOf(s.Schema).holdsJSON):
		return nil
	case isText:
		return c.text(s, text)
	}
	spelt := jsontext.Value(trimmed)
	switch {
	case spelt.Kind() != '"' && spelt.IsValid():
		if failure := checkSize(spelt); failure != nil && c.foreign {
			return failure
		}
		return c.value(s, spelt)
	case !s.required && spellsUnset(trimmed):
		return nil
	}
	return c.refuse(wrongType(s.Schema), value)
}

func (c *conformer) text(s slot, text string) *Error {
	limit := *cmp.Or(s.MaxLength, new(MaxShortString))
	if limit <= MaxShortString {
		text = strings.TrimSpace(text)
	}
	if strings.Contains(text, "\r") {
		text = lineEnds.Replace(text)
	}
	if len(text) > limit && utf8.RuneCountInString(text) > limit {
		return problem("has %d characters; the limit is %d.", utf8.RuneCountInString(text), limit)
	}
	c.out = fastjson.AppendString(c.out, text)
	return nil
}

func (c *conformer) choice(s slot, text string, value jsontext.Value) *Error {
	chosen, matches := "", 0
	for _, option := range s.Enum {
		if valid, ok := option.(string); ok && len(text) <= MaxShortString && suggest.SameWords(text, valid) {
			chosen, matches = valid, matches+1
		}
	}
	switch {
	case matches == 1:
		c.out = fastjson.AppendString(c.out, chosen)
		return nil
	case !s.required && spellsUnset(text):
		return nil
	}
	return c.refuse(notInEnum(s.Schema, text), value)
}

// joined takes an array of strings for a string that lists them.
func (c *conformer) joined(s slot, value jsontext.Value) *Error {
	var items []string
	if json.Unmarshal(value, &items) != nil {
		return problem("must be a string, or an array of strings.")
	}
	items = slices.DeleteFunc(items, func(item string) bool { return strings.TrimSpace(item) == "" })
	return c.text(s, strings.Join(items, traitsOf(s.Schema).separator))
}

func (c *conformer) integer(s slot, literal jsontext.Value) *Error {
	least, most := *cmp.Or(s.Minimum, new(-float64(maxInteger))), *cmp.Or(s.Maximum, new(float64(maxInteger)))
	number, err := strconv.ParseFloat(string(literal), 64)
	switch {
	case err == nil && number == math.Trunc(number) && least <= number && number <= most:
		c.out = strconv.AppendInt(c.out, int64(number), 10)
	case err != nil || number != 0 || s.required:
		return problem("must be an integer from %.0f to %.0f.", least, most)
	}
	return nil
}

func (c *conformer) array(s slot, value jsontext.Value) *Error {
	items, failure := c.takeApart(nil, value, *cmp.Or(s.MaxItems, new(MaxItems)))
	if failure != nil {
		return failure
	}
	start := len(c.out)
	for index, item := range items {
		clean, failure := c.entry("", slot{Schema: s.Items, name: s.name}, item.Value)
		switch {
		case failure != nil:
			return failure.within("[" + strconv.Itoa(index) + "]")
		case clean == nil && c.foreign: // to drop an item would move the others
			c.out = append(append(c.out, ','), item.Value...)
		}
	}
	c.enclose(start, "[]")
	return nil
}

// entry appends a comma, the name if there is one, and the value; or nothing at all. It returns the value.
func (c *conformer) entry(name string, s slot, value jsontext.Value) (clean jsontext.Value, failure *Error) {
	start := len(c.out)
	c.out = append(c.out, ',')
	if name != "" {
		c.out = append(fastjson.AppendString(c.out, name), ':')
	}
	valueStart := len(c.out)
	if failure = c.value(s, value); len(c.out) == valueStart {
		c.out = c.out[:start]
		return nil, failure
	}
	return c.out[valueStart:], failure
}

// enclose puts brackets round the entries written since start.
func (c *conformer) enclose(start int, brackets string) {
	if len(c.out) > start {
		c.out[start] = brackets[0] // in place of the first entry's comma
		c.out = append(c.out, brackets[1])
	} else if c.foreign {
		c.out = append(c.out, brackets...)
	}
}
