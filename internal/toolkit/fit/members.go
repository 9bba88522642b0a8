package fit

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

// maxDepth is how far into a result it may be cut. Each level reads its bytes again.
const maxDepth = 32

type member = rawjson.Member

// membersOf takes apart an object or an array that is known to be valid.
func membersOf(value jsontext.Value) []member {
	members, _ := rawjson.Split(nil, value, rawjson.NoLimit, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return members
}

// remove takes out a member whose value is a string, and returns that.
func remove(members []member, name string) (rest []member, text string) {
	i := slices.IndexFunc(members, func(m member) bool { return m.Name == name && m.Value.Kind() == '"' })
	if i < 0 {
		return members, ""
	}
	text = rawjson.Text(members[i].Value)
	return slices.Delete(members, i, i+1), text
}

// withNote encodes an object with a sentence added to its note.
func withNote(members []member, sentence string) jsontext.Value {
	members, note := remove(members, "note")
	if note != "" {
		sentence = note + " " + sentence
	}
	return rawjson.Join('{', append(members, member{Name: "note", Value: rawjson.Quote(sentence)}))
}

// schemaOf describes a member or an item. A nil schema allows anything.
func schemaOf(s *jsonschema.Schema, m member) *jsonschema.Schema {
	switch {
	case s == nil:
		return nil
	case s.Items != nil:
		return s.Items
	}
	return s.Properties[m.Name]
}

// leftOut stands for a member that a result does not give: nothing, or the least that its schema requires.
func leftOut(object *jsonschema.Schema, m member) jsontext.Value {
	if object == nil || !slices.Contains(object.Required, m.Name) {
		return nil
	}
	switch m.Value.Kind() {
	case '"':
		return jsontext.Value(`""`)
	case '[':
		return jsontext.Value(`[]`)
	case '{':
		members := membersOf(m.Value)
		for i, inner := range members {
			if !within(inner.Value, labelWeight) {
				members[i].Value = leftOut(schemaOf(object, m), inner)
			}
		}
		return rawjson.Join('{', members)
	}
	return m.Value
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
