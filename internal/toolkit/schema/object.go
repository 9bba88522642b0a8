package schema

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/fastjson"
)

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// member is a member of an object, or an item of an array, which has no name.
type member struct {
	name  string
	value jsontext.Value
}

// takeApart appends the members of an object or an array, of which there may be up to limit.
func takeApart(value jsontext.Value, limit int, members []member) ([]member, *Error) {
	in := decoders.Get().(*jsontext.Decoder)
	in.Reset(bytes.NewBuffer(value))
	defer func() {
		in.Reset(bytes.NewBuffer(nil))
		decoders.Put(in)
	}()
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != '}' && in.PeekKind() != ']' {
		if len(members) == limit {
			return nil, problem("has more than %d items.", limit)
		}
		var m member
		if value.Kind() == '{' {
			name, err := in.ReadToken()
			if err != nil {
				return nil, notJSON()
			}
			m.name = name.String()
		}
		m.value, err = in.ReadValue()
		end := int(in.InputOffset())
		m.value = value[end-len(m.value) : end]
		members = append(members, m)
	}
	if _, closing := in.ReadToken(); err != nil || closing != nil {
		return nil, notJSON()
	}
	return members, nil
}

func unquote(value jsontext.Value) string {
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, value) // it has been parsed
	return string(text)
}

// given is a property that has a value, with the name that it came under.
type given struct {
	property, spelling string
	clean              jsontext.Value
}

func (c *conformer) object(s slot, value jsontext.Value) *Error {
	limit := MaxItems
	if c.foreign {
		limit = maxForeignTokens
	}
	members, failure := takeApart(value, limit, make([]member, 0, 8))
	if failure != nil {
		return failure
	}
	if c.foreign {
		slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	} else if s.Schema == c.root && s.Properties[clearArgument] != nil {
		members = withNullsCleared(c.root, members)
	}
	start, seen := len(c.out), make([]given, 0, 8)
	for _, m := range members {
		property := propertyFor(s.Schema, m.name)
		if c.foreign && s.AdditionalProperties == nil && property != m.name {
			c.out = append(append(fastjson.AppendString(append(c.out, ','), m.name), ':'), m.value...)
			continue
		}
		if property == "" {
			if failure := c.stranger(s.Schema, m); failure != nil {
				return failure
			}
			continue
		}
		if s.Schema != c.root && !c.foreign && isDataForText(s.Properties[property], m.value) {
			return wrongType(s.Properties[property]).within(m.name)
		}
		before := len(c.out)
		clean, failure := c.entry(property, slot{s.Properties[property], property, slices.Contains(s.Required, property)}, m.value)
		if failure != nil {
			if advice := traitsOf(s.Properties[property]).advice; advice != "" {
				failure.Problem = strings.Replace(failure.Problem, failure.suggestion, "", 1) + " " + advice
			}
			return failure.within(m.name)
		}
		switch earlier := slices.IndexFunc(seen, func(g given) bool { return g.property == property }); {
		case clean == nil:
		case earlier < 0:
			seen = append(seen, given{property, m.name, clean})
		case bytes.Equal(seen[earlier].clean, clean):
			c.out = c.out[:before]
		default:
			return problem("%s and %s are two spellings of one argument, and they disagree. Give only %s.", seen[earlier].spelling, m.name, property)
		}
	}
	if len(seen) > 0 {
		if failure := missing(s.Schema, seen); failure != nil {
			return failure
		}
	}
	c.enclose(start, "{}")
	return nil
}

// isDataForText reports whether a long text, such as a sheet's cell, is given as a number or as false. Inside
// an argument, 0 and false are then no placeholders, and to drop them would lose them.
func isDataForText(s *jsonschema.Schema, value jsontext.Value) bool {
	return s.MaxLength != nil && *s.MaxLength > MaxShortString && (value.Kind() == '0' || value.Kind() == 'f')
}

// stranger drops or refuses a member that is no property.
func (c *conformer) stranger(s *jsonschema.Schema, m member) *Error {
	advice, isHosted := unservable[snakeCase(m.name)]
	switch isArgument := s == c.root && !c.foreign; {
	case s == c.root && isClientKey(s, m), isArgument && isHosted && isPlaceholder(m.value):
		return nil
	case isArgument && isHosted:
		return &Error{Field: m.name, Problem: "this tool cannot serve that argument. Nothing ran. " + advice + " The valid ones are: " + strings.Join(s.PropertyOrder, ", ") + "."}
	}
	return unknown(m.name, s.PropertyOrder)
}

func missing(s *jsonschema.Schema, seen []given) *Error {
	for _, name := range s.Required {
		if !slices.ContainsFunc(seen, func(g given) bool { return g.property == name }) {
			return &Error{Field: name, Problem: strings.TrimSpace("is required. " + s.Properties[name].Description)}
		}
	}
	return nil
}
