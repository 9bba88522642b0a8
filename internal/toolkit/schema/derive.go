// Package schema derives plain JSON Schemas from Go structs, and brings a model's arguments into
// line with them.
package schema

import (
	"reflect"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
)

var deriveOptions = jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[jsontext.Value](): {Type: "object"},
	reflect.TypeFor[AnyObject]():      {Type: "object"},
}}

// traits are the tags that clients are not shown.
type traits struct {
	advice, separator string
	holdsJSON         bool
}

// traitsBySchema is apart because a schema has no field that is kept from clients.
var traitsBySchema sync.Map

func traitsOf(s *jsonschema.Schema) traits {
	stored, _ := traitsBySchema.Load(s)
	found, _ := stored.(traits)
	return found
}

// ObjectText is an argument that holds any object. It is listed as a string of JSON, because OpenAI's strict
// mode has no object with free members, and it takes the object itself too.
type ObjectText string

// AnyObject is a field of a result that holds something which encodes as an object.
type AnyObject any

// For derives the schema of a struct. A field is optional if its json tag has omitempty or omitzero.
// These tags refine it:
//
//	jsonschema:"…"  the description
//	enum:"a,b"      the values of a string, or of an array's items
//	min:"1"         the least value of an integer
//	max:"100"       the greatest integer, string length or array length
//	exact:"…"       for an object in which a near spelling means something else: errors in it
//	                suggest nothing, and end with this advice
//	joins:", "      for a string that lists things: an array is taken too, and joined with this
//
// A [jsontext.Value] is an object with any members.
// Every schema has a single type, because some clients drop a tool that has any other kind. For
// panics on a type that has no schema, since that is a fault in the program.
func For[T any]() *jsonschema.Schema {
	derived, err := jsonschema.For[T](&deriveOptions)
	if err != nil {
		panic(err)
	}
	refine(derived, reflect.TypeFor[T](), "")
	return derived
}

// Open lets the objects in a schema have further properties, so that a result with a new field still
// fits the schema that a client cached.
func Open(s *jsonschema.Schema) *jsonschema.Schema {
	s.AdditionalProperties = nil
	for _, property := range s.Properties {
		Open(property)
	}
	if s.Items != nil {
		Open(s.Items)
	}
	return s
}

func refine(s *jsonschema.Schema, goType reflect.Type, tag reflect.StructTag) {
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if len(s.Types) > 0 {
		s.Type, s.Types = s.Types[len(s.Types)-1], nil // drops the leading "null"
	}
	if hidden := (traits{tag.Get("exact"), tag.Get("joins"), goType == reflect.TypeFor[ObjectText]()}); hidden != (traits{}) {
		traitsBySchema.Store(s, hidden)
	}
	switch s.Type {
	case "object":
		if goType.Kind() != reflect.Struct {
			return
		}
		if s.Properties == nil {
			s.Properties = map[string]*jsonschema.Schema{} // OpenAI refuses an object without them
		}
		for _, field := range reflect.VisibleFields(goType) {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property := s.Properties[name]; property != nil {
				refine(property, field.Type, field.Tag)
			}
		}
	case "array":
		s.MaxItems = number[int](tag, "max")
		refine(s.Items, goType.Elem(), "")
		s.Items.Enum = enum(tag)
	case "string":
		s.MaxLength, s.Enum = number[int](tag, "max"), enum(tag)
	case "integer":
		s.Minimum, s.Maximum = number[float64](tag, "min"), number[float64](tag, "max")
	}
}

func number[N int | float64](tag reflect.StructTag, name string) *N {
	text, ok := tag.Lookup(name)
	if !ok {
		return nil
	}
	value, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return new(N(value))
}

func enum(tag reflect.StructTag) []any {
	var values []any
	if list, ok := tag.Lookup("enum"); ok {
		for value := range strings.SplitSeq(list, ",") {
			values = append(values, value)
		}
	}
	return values
}
