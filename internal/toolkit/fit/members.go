package fit

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

// maxDepth is how far into a result it may be cut. Each level reads its bytes again.
const maxDepth = 32

// member is a member of an object, or an item of an array, which has no name.
type member struct {
	name  string
	value jsontext.Value
}

// membersOf takes apart an object or an array that is known to be valid.
func membersOf(value jsontext.Value) (members []member) {
	in := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	opening, _ := in.ReadToken()
	named := opening.Kind() == '{'
	for {
		var m member
		if named {
			name, err := in.ReadValue()
			if err != nil {
				return members
			}
			m.name = unquote(name)
		}
		read, err := in.ReadValue()
		if err != nil {
			return members
		}
		end := int(in.InputOffset())
		m.value = value[end-len(read) : end]
		members = append(members, m)
	}
}

func unquote(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value) // it reports only what it mended
	return string(text)
}

func quote(text string) jsontext.Value {
	return fastjson.AppendString(nil, text)
}

// join reverses membersOf, and leaves out members without a value.
func join(kind jsontext.Kind, members []member) jsontext.Value {
	out := []byte{byte(kind)}
	for _, m := range members {
		if m.value == nil {
			continue
		}
		if len(out) > 1 {
			out = append(out, ',')
		}
		if kind == '{' {
			out = append(fastjson.AppendString(out, m.name), ':')
		}
		out = append(out, m.value...)
	}
	if kind == '{' {
		return append(out, '}')
	}
	return append(out, ']')
}

// remove takes out a member whose value is a string, and returns that.
func remove(members []member, name string) (rest []member, text string) {
	i := slices.IndexFunc(members, func(m member) bool { return m.name == name && m.value.Kind() == '"' })
	if i < 0 {
		return members, ""
	}
	text = unquote(members[i].value)
	return slices.Delete(members, i, i+1), text
}

// withNote encodes an object with a sentence added to its note.
func withNote(members []member, sentence string) jsontext.Value {
	members, note := remove(members, "note")
	if note != "" {
		sentence = note + " " + sentence
	}
	return join('{', append(members, member{"note", quote(sentence)}))
}

// schemaOf describes a member or an item. A nil schema allows anything.
func schemaOf(s *jsonschema.Schema, m member) *jsonschema.Schema {
	switch {
	case s == nil:
		return nil
	case s.Items != nil:
		return s.Items
	}
	return s.Properties[m.name]
}

// leftOut stands for a member that a result does not give: nothing, or the least that its schema requires.
func leftOut(object *jsonschema.Schema, m member) jsontext.Value {
	if object == nil || !slices.Contains(object.Required, m.name) {
		return nil
	}
	switch m.value.Kind() {
	case '"':
		return jsontext.Value(`""`)
	case '[':
		return jsontext.Value(`[]`)
	case '{':
		members := membersOf(m.value)
		for i, inner := range members {
			if !within(inner.value, labelWeight) {
				members[i].value = leftOut(schemaOf(object, m), inner)
			}
		}
		return join('{', members)
	}
	return m.value
}

// place is where a value lies in a result.
type place struct {
	schema *jsonschema.Schema
	path   string
	depth  int
}

func (p place) at(m member, step string) place {
	if p.path != "" && step != "" && step[0] != '[' {
		step = "." + step
	}
	return place{schemaOf(p.schema, m), p.path + step, p.depth + 1}
}

// AddNote adds a sentence to a result's note.
func AddNote(result jsontext.Value, sentence string) jsontext.Value {
	return withNote(membersOf(result), sentence)
}
