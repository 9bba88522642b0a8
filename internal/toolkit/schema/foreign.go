package schema

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// maxForeignTokens bounds the validator's work, and the errors that it collects: one for every bad item.
const maxForeignTokens = 20_000

// Foreign is the schema of an input that someone else has described.
type Foreign struct {
	Plain Plain

	outline  func() *jsonschema.Schema
	compiled func() (*validator.Schema, error)
}

// NewForeign takes a schema from a [Flattener], and compiles it at its first use.
func NewForeign(plain Plain) *Foreign {
	outlined := sync.OnceValue(func() *jsonschema.Schema { return outline(plain) })
	return &Foreign{Plain: plain, outline: outlined, compiled: sync.OnceValues(func() (*validator.Schema, error) {
		const address = "urn:input"
		compiler := validator.NewCompiler()
		compiler.UseLoader(nil)
		compiler.AssertFormat()
		if err := compiler.AddResource(address, plain); err != nil {
			return nil, err
		}
		return compiler.Compile(address)
	})}
}

// Conform is the package's [Conform] for a foreign schema. It forgives less, since here null, ""
// and [] may be real values: it changes only what the schema would refuse.
func (f *Foreign) Conform(arguments jsontext.Value) (jsontext.Value, error) {
	compiled, err := f.compiled()
	if err != nil {
		return nil, problem("cannot be checked, because the tool's own schema is not valid. Nothing ran.")
	}
	c := conformer{root: f.outline(), foreign: true}
	failure := checkSize(arguments)
	if failure == nil {
		failure = c.arguments(arguments)
	}
	if failure == nil {
		failure = checkSize(c.out) // again, for what strings spelt
	}
	if failure != nil {
		return nil, failure
	}
	clean := c.out
	var value any
	if json.Unmarshal(clean, &value) != nil {
		return nil, problem("is not valid JSON, or has a number that is too large.")
	}
	if invalid, ok := errors.AsType[*validator.ValidationError](compiled.Validate(value)); ok {
		return nil, firstProblem(invalid)
	}
	return clean, nil
}

func checkSize(value jsontext.Value) *Error {
	if len(value) <= maxForeignTokens {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value))
	for range maxForeignTokens + 1 {
		if _, err := decoder.ReadToken(); err != nil {
			return nil //nolint:nilerr // the end, or a fault that the parse reports
		}
	}
	return problem("has more than %d names, values and brackets. Send less at once.", maxForeignTokens)
}

// outline keeps of a schema what the conformer needs: the validator checks the rest.
func outline(plain Plain) *jsonschema.Schema {
	s := &jsonschema.Schema{Enum: list(plain["enum"])}
	s.Type, _ = plain["type"].(string)
	s.Format, _ = plain["format"].(string)
	for _, name := range list(plain["type"]) {
		s.Types = append(s.Types, fmt.Sprint(name))
	}
	if items, ok := plain["items"].(Plain); ok {
		s.Items = outline(items)
	}
	if plain["additionalProperties"] == false {
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	if Properties(plain) != nil {
		s.Properties, s.PropertyOrder = map[string]*jsonschema.Schema{}, slices.Sorted(maps.Keys(Properties(plain)))
	}
	for name, property := range Properties(plain) {
		described, _ := property.(Plain) // true allows anything, as does an empty schema
		s.Properties[name] = outline(described)
		if Requires(plain, name) {
			s.Required = append(s.Required, name)
		}
	}
	return s
}

var english = message.NewPrinter(language.English)

func firstProblem(invalid *validator.ValidationError) *Error {
	for len(invalid.Causes) > 0 {
		// Of the choices in an anyOf, the one that fitted furthest is likely the one that was meant.
		invalid = slices.MaxFunc(invalid.Causes, func(a, b *validator.ValidationError) int {
			return len(a.InstanceLocation) - len(b.InstanceLocation)
		})
	}
	failure := problem("%.300s.", invalid.ErrorKind.LocalizedString(english))
	if required, ok := invalid.ErrorKind.(*kind.Required); ok {
		failure = &Error{Field: required.Missing[0], Problem: "is required."}
	}
	for _, step := range slices.Backward(invalid.InstanceLocation) {
		if _, err := strconv.Atoi(step); err == nil {
			step = "[" + step + "]"
		}
		failure = failure.within(fmt.Sprintf("%.100s", step))
	}
	return failure
}
