package survey

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/upstream"
)

// object is a decoded JSON object whose form is in question.
type object = map[string]any

// comparison holds samples of JSON against the type that they are decoded into. The decoder itself
// passes over a field that has been renamed. What it reports names fields and never their values.
type comparison struct {
	absent []string
	// abridged samples may leave out fields of an item without that being a difference. omitted says
	// that they did.
	abridged, omitted bool

	differences []string
	// unseen are the fields that had no value in any sample.
	unseen []string
}

func (c *comparison) differ(path, format string, args ...any) {
	c.differences = append(c.differences, strings.TrimPrefix(path, ".")+" "+fmt.Sprintf(format, args...))
}

func (c *comparison) compare(path string, t reflect.Type, samples []any) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	samples = slices.DeleteFunc(slices.Clone(samples), func(sample any) bool { return sample == nil })
	if len(samples) == 0 {
		c.unseen = append(c.unseen, strings.TrimPrefix(path, "."))
		return
	}
	if t == reflect.TypeFor[jsontext.Value]() {
		return
	}
	want := kindWanted(t)
	for _, sample := range samples {
		if got := kindOf(sample); got != want && widerKind[got] != want {
			c.differ(path, "is %s, not %s", got, want)
			return
		}
	}
	var inner []any
	switch {
	case want == aList:
		for _, sample := range samples {
			inner = append(inner, sample.([]any)...)
		}
		c.compare(path+"[]", t.Elem(), inner)
	case t.Kind() == reflect.Map: // its keys are people's text
		for _, sample := range objectsAmong(samples) {
			inner = slices.AppendSeq(inner, maps.Values(sample))
		}
		c.compare(path+".*", t.Elem(), inner)
	case want == anObject:
		c.compareFields(path, t, objectsAmong(samples))
	}
}

func (c *comparison) compareFields(path string, t reflect.Type, objects []object) {
	objects, absent := upstream.InForm(t, objects)
	if len(objects) == 0 {
		c.compare(path, t, nil)
		return
	}
	fields := upstream.Fields(t)
	var others []string
	for _, sample := range objects {
		others = slices.AppendSeq(others, maps.Keys(sample))
	}
	others = slices.DeleteFunc(distinct(others), func(name string) bool { return fieldType(fields, name) != nil })
	for _, f := range fields {
		at, values := path+"."+f.Name, valuesOf(objects, f.Name)
		respelt := slices.IndexFunc(others, func(other string) bool { return suggest.SameWords(other, f.Name) })
		switch {
		case len(values) > 0:
			c.compare(at, f.Type, values)
		case respelt >= 0:
			c.differ(at, "is spelt %s", suggest.Quote(others[respelt]))
		case slices.Contains(absent, f.Name) || slices.Contains(c.absent, f.Name):
		case f.Optional:
			c.compare(at, f.Type, nil)
		case c.abridged && path != "data":
			c.omitted = true
		case suggest.Nearest(f.Name, others) != "":
			c.differ(at, "is missing; there is %s", suggest.Quote(suggest.Nearest(f.Name, others)))
		default:
			c.differ(at, "is missing")
		}
	}
}

// fieldType is nil if there is no such field.
func fieldType(fields []upstream.Field, name string) reflect.Type {
	if i := slices.IndexFunc(fields, func(f upstream.Field) bool { return f.Name == name }); i >= 0 {
		return fields[i].Type
	}
	return nil
}

func valuesOf(objects []object, name string) (values []any) {
	for _, sample := range objects {
		if value, present := sample[name]; present {
			values = append(values, value)
		}
	}
	return values
}

func objectsAmong(samples []any) (objects []object) {
	for _, sample := range samples {
		if found, ok := sample.(object); ok {
			objects = append(objects, found)
		}
	}
	return objects
}

// jsonKind is a kind of value, as a sentence names it.
type jsonKind string

const (
	aText        jsonKind = "text"
	aTime        jsonKind = "an RFC 3339 time"
	aNumber      jsonKind = "a number"
	aWholeNumber jsonKind = "a whole number"
	aBoolean     jsonKind = "a boolean"
	aList        jsonKind = "a list"
	anObject     jsonKind = "an object"
)

var widerKind = map[jsonKind]jsonKind{aTime: aText, aWholeNumber: aNumber}

func kindOf(value any) jsonKind {
	switch value := value.(type) {
	case string:
		if _, err := time.Parse(time.RFC3339, value); err == nil {
			return aTime
		}
		return aText
	case float64:
		if value == math.Trunc(value) {
			return aWholeNumber
		}
		return aNumber
	case bool:
		return aBoolean
	case []any:
		return aList
	}
	return anObject
}

func kindWanted(t reflect.Type) jsonKind {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Time]():
		return aTime
	case t == reflect.TypeFor[upstream.Clearable]() || t.Kind() == reflect.String:
		return aText
	case zero.CanInt():
		return aWholeNumber
	case zero.CanFloat():
		return aNumber
	case t.Kind() == reflect.Bool:
		return aBoolean
	case t.Kind() == reflect.Slice:
		return aList
	}
	return anObject
}
