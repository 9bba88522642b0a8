package schema

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	validator "github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
)

// maxForeignTokens bounds the validator's work, and the errors that it collects: one for every bad item.
const maxForeignTokens = 20_000

// Foreign is the schema of an input that someone else has described.
type Foreign struct {
	Plain Plain

	compiled func() (*validator.Schema, error)
}

// NewForeign takes a schema from a [Flattener], and compiles it at its first use.
func NewForeign(plain Plain) *Foreign {
	return &Foreign{Plain: plain, compiled: sync.OnceValues(func() (*validator.Schema, error) {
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
	clean, failure := forgiveDocument(f.Plain, arguments)
	if failure == nil {
		failure = checkSize(clean) // again, for what strings spelt
	}
	if failure != nil {
		return nil, failure
	}
	if clean == nil {
		clean = jsontext.Value("{}")
	}
	var value any
	if json.Unmarshal(clean, &value) != nil {
		return nil, problem("is not valid JSON, or has a number that is too large.")
	}
	if invalid, ok := errors.AsType[*validator.ValidationError](compiled.Validate(value)); ok {
		return nil, firstProblem(invalid)
	}
	return clean, nil
}

func forgiveDocument(s Plain, value jsontext.Value) (jsontext.Value, *Error) {
	if failure := checkSize(value); failure != nil {
		return nil, failure
	}
	return forgive(s, value)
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

// forgive returns a value in clean form, or nil if it counts as left out. Numbers keep their digits.
func forgive(s Plain, value jsontext.Value) (jsontext.Value, *Error) {
	switch value.Kind() {
	case 0:
		return nil, nil
	case 'n':
		if !Allows(s, "null") {
			return nil, nil
		}
	case '"':
		return forgiveString(s, value)
	case '{':
		if Properties(s) != nil {
			return forgiveObject(s, value)
		}
	case '[':
		if items, ok := s["items"].(Plain); ok {
			return forgiveArray(items, value)
		}
	}
	return value, nil
}

func forgiveString(s Plain, value jsontext.Value) (jsontext.Value, *Error) {
	unquoted, _ := jsontext.AppendUnquote(nil, value) // the validator reports what does not decode
	text, values := strings.TrimSpace(string(unquoted)), list(s["enum"])
	switch spelled := jsontext.Value(text); {
	case slices.Contains(values, any(string(unquoted))):
	case text == "" && (!Allows(s, "string") || values != nil || s["format"] != nil):
		return nil, nil
	case !Allows(s, "string") && spelled.Kind() != '"' && spelled.IsValid():
		return forgiveDocument(s, spelled)
	case values != nil:
		same := slices.DeleteFunc(slices.Clone(values), func(value any) bool {
			valid, ok := value.(string)
			return !ok || !suggest.SameWords(text, valid)
		})
		if len(same) == 1 {
			return encode(same[0])
		}
	}
	return value, nil
}

func forgiveObject(s Plain, value jsontext.Value) (jsontext.Value, *Error) {
	var members map[string]jsontext.Value
	if json.Unmarshal(value, &members) != nil {
		return nil, problem("is not valid JSON.")
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		property, known := Properties(s)[name].(Plain)
		if !known {
			if s["additionalProperties"] == false {
				return nil, unknown(name, propertyNames(s))
			}
			continue
		}
		clean, failure := forgive(property, members[name])
		if failure != nil {
			return nil, failure.within(name)
		}
		if members[name] = clean; clean == nil {
			delete(members, name)
		}
	}
	return encode(members)
}

func forgiveArray(s Plain, value jsontext.Value) (jsontext.Value, *Error) {
	var items []jsontext.Value
	if json.Unmarshal(value, &items) != nil {
		return nil, problem("is not valid JSON.")
	}
	for i, item := range items {
		clean, failure := forgive(s, item)
		if failure != nil {
			return nil, failure.within("[" + strconv.Itoa(i) + "]")
		}
		if clean != nil { // to drop an item would move the others
			items[i] = clean
		}
	}
	return encode(items)
}

func encode(value any) (jsontext.Value, *Error) {
	encoded, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return nil, problem("is not valid JSON.")
	}
	return encoded, nil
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
