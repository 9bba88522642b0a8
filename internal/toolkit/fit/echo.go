package fit

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/toolkit/rawjson"
)

// MaxEcho is the longest text, in characters, that the result of a write repeats.
const MaxEcho = 2000

// WithoutEcho leaves out of a write's result each text that is longer than [MaxEcho] and that isEcho
// accepts, and names them in its note. The start of a text is not given: it could be taken for the whole.
func WithoutEcho(result jsontext.Value, s *jsonschema.Schema, isEcho func(text string) bool) jsontext.Value {
	if len(result) <= MaxEcho {
		return result
	}
	var omitted []string
	var strip func(value jsontext.Value, in place) []member
	strip = func(value jsontext.Value, in place) []member {
		members := membersOf(value)
		for i, m := range members {
			if len(m.Value) <= MaxEcho || in.depth > maxDepth || in.depth == 0 && m.Name == "note" {
				continue
			}
			inner := in.at(m, m.Name)
			if value.Kind() == '[' {
				inner = in.at(m, "["+strconv.Itoa(i)+"]")
			}
			switch kind := m.Value.Kind(); kind {
			case '{', '[':
				members[i].Value = rawjson.Join(kind, strip(m.Value, inner))
			case '"':
				text := rawjson.Text(m.Value)
				if length := utf8.RuneCountInString(text); length > MaxEcho && isEcho(text) {
					omitted = append(omitted, fmt.Sprintf("%.100s (%d characters)", inner.path, length))
					if members[i].Value = leftOut(in.schema, m); value.Kind() == '[' {
						members[i].Value = rawjson.Quote("")
					}
				}
			}
		}
		return members
	}
	members := strip(result, place{schema: s})
	if omitted == nil {
		return result
	}
	const maxNamed = 5
	if len(omitted) > maxNamed {
		omitted = append(omitted[:maxNamed], fmt.Sprintf("and %d more", len(omitted)-maxNamed))
	}
	return withNote(members, "Long text is not repeated here: "+strings.Join(omitted, ", ")+".")
}
