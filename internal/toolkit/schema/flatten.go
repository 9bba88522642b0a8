package schema

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on one schema, with its references written out.
const (
	maxPlainWeight = 10_000
	// choiceWeight is high because the validator may try every choice on every item.
	choiceWeight   = 30
	maxPlainDepth  = 40
	maxPatternSize = 1000
	// MaxDescription is the most characters kept of any text that someone else wrote about a tool.
	MaxDescription = 2000
)

// Plain is a decoded JSON Schema, draft 2020-12, without references. Its subschemas have this type too.
type Plain = map[string]any

// Flattener writes out the references of schemas within one document. It fetches nothing.
type Flattener struct {
	// Document is decoded JSON, which references point into.
	Document any
	// Budget is roughly how many more schemas and values may be written, over all calls.
	Budget int

	left int
	open []string
}

// Keywords that hold no schema and are kept as they are. Dropping any other only lets more input
// through to Coline, which checks it again.
var valueKeywords = []string{
	"type", "enum", "const", "default", "required", "format", "readOnly", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum",
	"minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties",
}

var errTooLarge = errors.New("its schema is too large or too deep once its references are written out")

// Flatten returns a schema of OpenAPI 3.0, OpenAPI 3.1 or JSON Schema in plain form: allOf is merged,
// nullable becomes a type, and where a schema contains itself it allows anything of its type.
func (f *Flattener) Flatten(schema any) (Plain, error) {
	allowed := min(f.Budget, maxPlainWeight)
	f.left = allowed
	plain, err := f.flatten(schema, 0)
	f.Budget -= allowed - f.left
	return plain, err
}

// Resolve returns what a reference points at.
func (f *Flattener) Resolve(reference string) (map[string]any, error) {
	fragment, local := strings.CutPrefix(reference, "#")
	if !local {
		return nil, fmt.Errorf("it refers to another document, %.100q, and none is ever fetched", reference)
	}
	pointer, err := url.PathUnescape(fragment)
	found := f.Document
	for token := range jsontext.Pointer(pointer).Tokens() {
		members, _ := found.(map[string]any)
		if index, err := strconv.Atoi(token); err == nil && index >= 0 && index < len(list(found)) {
			found = list(found)[index]
		} else {
			found = members[token]
		}
	}
	target, _ := found.(map[string]any)
	if err != nil || target == nil {
		return nil, fmt.Errorf("its reference %.100q leads nowhere", reference)
	}
	return target, nil
}

func (f *Flattener) flatten(schema any, depth int) (Plain, error) {
	written, _ := schema.(map[string]any)
	plain := keptValues(written)
	f.left -= weight(plain)
	if f.left < 0 || depth > maxPlainDepth {
		return nil, errTooLarge
	}
	if err := f.flattenParts(written, plain, depth+1); err != nil {
		return nil, err
	}
	parts := slices.Clone(list(written["allOf"]))
	if reference, ok := written["$ref"].(string); ok {
		target, err := f.Resolve(reference)
		switch {
		case err != nil:
			return nil, err
		case slices.Contains(f.open, reference):
			target = Plain{"type": target["type"], "description": "The same shape as the object that holds it."}
		}
		f.open = append(f.open, reference)
		defer func() { f.open = f.open[:len(f.open)-1] }()
		parts = append(parts, target)
	}
	for _, part := range parts {
		flat, err := f.flatten(part, depth+1)
		if err != nil {
			return nil, err
		}
		merge(plain, flat)
	}
	if foldNullChoice(plain) || written["nullable"] == true {
		allowNull(plain)
	}
	return plain, nil
}

// weight is what a value takes of a budget: one for each list, object and item, and for each stretch of text.
func weight(value any) int {
	const stretch = 100
	total := 1
	switch value := value.(type) {
	case string:
		return len(value) / stretch
	case []any:
		for _, item := range value {
			total += 1 + weight(item)
		}
	case map[string]any:
		for name, member := range value {
			total += weight(name) + weight(member)
		}
	}
	return total
}

func keptValues(written map[string]any) Plain {
	plain := Plain{}
	for _, keyword := range valueKeywords {
		if value := written[keyword]; value != nil {
			plain[keyword] = value
		}
	}
	if description, ok := written["description"].(string); ok {
		plain["description"] = fmt.Sprintf("%.*s", MaxDescription, description)
	}
	// Go has no lookaround, which JavaScript patterns often use.
	if pattern, ok := written["pattern"].(string); ok && len(pattern) <= maxPatternSize {
		if _, err := regexp.Compile(pattern); err == nil {
			plain["pattern"] = pattern
		}
	}
	// OpenAPI 3.0 writes these two as a flag on the bound.
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if flag, ok := plain[exclusive].(bool); ok {
			delete(plain, exclusive)
			if flag && plain[bound] != nil {
				plain[exclusive] = plain[bound]
			}
		}
	}
	return plain
}

func (f *Flattener) flattenParts(written map[string]any, plain Plain, depth int) (err error) {
	if properties, ok := written["properties"].(map[string]any); ok {
		flat := Plain{}
		for name, property := range properties {
			f.left -= weight(name)
			if flat[name], err = f.flatten(property, depth); err != nil {
				return err
			}
		}
		plain["properties"] = flat
	}
	// Each of these keywords means something else without the one beside it, which is dropped.
	for keyword, dropped := range map[string]string{"items": "prefixItems", "additionalProperties": "patternProperties"} {
		if written[dropped] != nil {
			continue
		}
		switch part := written[keyword].(type) {
		case bool:
			plain[keyword] = part
		case map[string]any:
			if plain[keyword], err = f.flatten(part, depth); err != nil {
				return err
			}
		}
	}
	// oneOf becomes anyOf: with keywords dropped, a value may fit more than one choice.
	for _, choice := range slices.Concat(list(written["anyOf"]), list(written["oneOf"])) {
		f.left -= choiceWeight
		flat, err := f.flatten(choice, depth)
		if err != nil {
			return err
		}
		plain["anyOf"] = append(list(plain["anyOf"]), flat)
	}
	return nil
}

// merge adds to a schema what it does not already say.
func merge(into, from Plain) {
	for keyword, value := range from {
		switch {
		case into[keyword] == nil:
			into[keyword] = value
		case keyword == "required":
			for _, name := range list(value) {
				if _, ok := name.(string); ok && !slices.Contains(list(into[keyword]), name) {
					into[keyword] = append(slices.Clip(list(into[keyword])), name)
				}
			}
		case keyword == "properties":
			properties := Properties(into)
			for name, property := range Properties(from) {
				if existing, ok := properties[name].(Plain); ok {
					merge(existing, property.(Plain))
				} else {
					properties[name] = property
				}
			}
		}
	}
}

// foldNullChoice turns "this or null" into this, and reports whether it did.
func foldNullChoice(plain Plain) bool {
	choices := list(plain["anyOf"])
	null := slices.IndexFunc(choices, func(choice any) bool { return choice.(Plain)["type"] == "null" })
	if len(choices) != 2 || null < 0 {
		return false
	}
	delete(plain, "anyOf")
	merge(plain, choices[1-null].(Plain))
	return true
}

func allowNull(plain Plain) {
	if name, ok := plain["type"].(string); ok && name != "null" {
		plain["type"] = []any{name, "null"}
	}
	if constant, ok := plain["const"]; ok {
		plain["enum"] = []any{constant}
		delete(plain, "const")
	}
	if values := list(plain["enum"]); values != nil && !slices.Contains(values, nil) {
		plain["enum"] = append(slices.Clip(values), nil)
	}
	if choices := list(plain["anyOf"]); choices != nil {
		plain["anyOf"] = append(choices, Plain{"type": "null"})
	}
}

// Properties returns an object schema's properties, each of which is a [Plain].
func Properties(plain Plain) map[string]any {
	properties, _ := plain["properties"].(Plain)
	return properties
}

// Requires reports whether an object must have a property.
func Requires(plain Plain, name string) bool {
	return slices.Contains(list(plain["required"]), any(name))
}

// Allows reports whether a schema names this type, or none.
func Allows(plain Plain, typeName string) bool {
	return plain["type"] == nil || plain["type"] == any(typeName) || slices.Contains(list(plain["type"]), any(typeName))
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}
