package schema

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/fastjson"
	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

type member = rawjson.Member

// takeApart appends the members of an object or an array. limit is that of the gateway's own schemas.
func (c *conformer) takeApart(members []member, value jsontext.Value, limit int) ([]member, *Error) {
	if c.foreign {
		limit = maxForeignTokens
	}
	members, err := rawjson.Split(members, value, limit)
	switch {
	case errors.Is(err, rawjson.ErrTooMany):
		return nil, problem("has more than %d items.", limit)
	case err != nil:
		return nil, notJSON()
	}
	return members, nil
}

// given is a property that has a value, with the name that it came under.
type given struct {
	property, spelling string
	clean              jsontext.Value
}

func (c *conformer) object(s slot, value jsontext.Value) *Error {
	members, failure := c.takeApart(make([]member, 0, 8), value, MaxItems)
	if failure != nil {
		return failure
	}
	if c.foreign {
		slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.Name, b.Name) })
	} else if s.Schema == c.root && s.Properties[clearArgument] != nil {
		members = withNullsCleared(c.root, members)
	}
	start, seen := len(c.out), make([]given, 0, 8)
	for _, m := range members {
		property := propertyFor(s.Schema, m.Name)
		if c.foreign && s.AdditionalProperties == nil && property != m.Name {
			c.out = append(append(fastjson.AppendString(append(c.out, ','), m.Name), ':'), m.Value...)
			continue
		}
		if property == "" {
			if failure := c.unknownMember(s.Schema, m); failure != nil {
				return failure
			}
			continue
		}
		if s.Schema != c.root && !c.foreign && isDataForText(s.Properties[property], m.Value) {
			return wrongType(s.Properties[property]).within(m.Name)
		}
		before := len(c.out)
		clean, failure := c.entry(property, slot{s.Properties[property], property, slices.Contains(s.Required, property)}, m.Value)
		if failure != nil {
			if advice := traitsOf(s.Properties[property]).advice; advice != "" {
				failure.Problem = strings.Replace(failure.Problem, failure.suggestion, "", 1) + " " + advice
			}
			return failure.within(m.Name)
		}
		switch earlier := slices.IndexFunc(seen, func(g given) bool { return g.property == property }); {
		case clean == nil:
		case earlier < 0:
			seen = append(seen, given{property, m.Name, clean})
		case bytes.Equal(seen[earlier].clean, clean):
			c.out = c.out[:before]
		default:
			return problem("%s and %s are two spellings of one argument, and they disagree. Give only %s.", seen[earlier].spelling, m.Name, property)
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

// unknownMember drops or refuses a member that is no property.
func (c *conformer) unknownMember(s *jsonschema.Schema, m member) *Error {
	advice, isHosted := unservable[snakeCase(m.Name)]
	switch isArgument := s == c.root && !c.foreign; {
	case s == c.root && isClientKey(s, m), isArgument && isHosted && isPlaceholder(m.Value):
		return nil
	case isArgument && isHosted:
		return &Error{Field: m.Name, Problem: "this tool cannot serve that argument. Nothing ran. " + advice + " The valid ones are: " + strings.Join(s.PropertyOrder, ", ") + "."}
	}
	return unknown(m.Name, s.PropertyOrder)
}

func missing(s *jsonschema.Schema, seen []given) *Error {
	for _, name := range s.Required {
		if !slices.ContainsFunc(seen, func(g given) bool { return g.property == name }) {
			return &Error{Field: name, Problem: strings.TrimSpace("is required. " + s.Properties[name].Description)}
		}
	}
	return nil
}
