package upstream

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
	objects, absent := inForm(t, objects)
	if len(objects) == 0 {
		c.compare(path, t, nil)
		return
	}
	fields := jsonFields(t)
	strangers := map[string]bool{}
	for _, sample := range objects {
		for name := range sample {
			strangers[name] = true
		}
	}
	for _, f := range fields {
		delete(strangers, f.name)
	}
	others := slices.Sorted(maps.Keys(strangers))
	for _, f := range fields {
		at, values := path+"."+f.name, valuesOf(objects, f.name)
		respelt := slices.IndexFunc(others, func(other string) bool { return suggest.SameWords(other, f.name) })
		switch {
		case len(values) > 0:
			c.compare(at, f.t, values)
		case respelt >= 0:
			c.differ(at, "is spelt %s", suggest.Quote(others[respelt]))
		case slices.Contains(absent, f.name) || slices.Contains(c.absent, f.name):
		case f.optional:
			c.compare(at, f.t, nil)
		case c.abridged && path != "data":
			c.omitted = true
		case suggest.Nearest(f.name, others) != "":
			c.differ(at, "is missing; there is %s", suggest.Quote(suggest.Nearest(f.name, others)))
		default:
			c.differ(at, "is missing")
		}
	}
}

type jsonField struct {
	name string
	t    reflect.Type
	// optional is the tag coline:"optional", on a field that a sound Coline may leave out. Any other
	// must be there, if only as null.
	optional bool
}

func jsonFields(t reflect.Type) (fields []jsonField) {
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous:
			fields = append(fields, jsonFields(f.Type)...)
		case name != "-":
			fields = slices.DeleteFunc(fields, func(embedded jsonField) bool { return embedded.name == name })
			fields = append(fields, jsonField{name, f.Type, f.Tag.Get("coline") == "optional"})
		}
	}
	return fields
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
	case t == reflect.TypeFor[Clearable]() || t.Kind() == reflect.String:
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

// inForm is for the types that come in several forms. It returns the objects that the gateway reads
// as t, and the fields that their form does not have.
func inForm(t reflect.Type, objects []object) (read []object, absent []string) {
	has := func(name string) bool { return len(valuesOf(objects, name)) > 0 }
	either := func(condition bool, then, otherwise string) {
		if !condition {
			then = otherwise
		}
		absent = append(absent, strings.Fields(then)...)
	}
	switch t {
	case reflect.TypeFor[TaskDetail]():
		either(has("statusName") && !has("status"), "status taskNumber identifier createdByUserId", "statusId statusName")
		either(has("assigneeUserIds") && !has("assignees"), "assignees", "assigneeUserIds")
	case reflect.TypeFor[Recurrence]():
		objects = slices.DeleteFunc(objects, func(rule object) bool { return len(rule) == 0 })
	case reflect.TypeFor[Occurrence]():
		objects = slices.DeleteFunc(objects, isTaskInCalendar)
		// Events need not say their kind, but a task that does not would pass for one.
		either(slices.ContainsFunc(objects, func(item object) bool { return item["taskboardId"] != nil }), "", "kind")
	case reflect.TypeFor[Part]():
		objects = slices.DeleteFunc(objects, func(part object) bool {
			kind, named := part["type"].(string)
			return named && kind != TextPart && kind != MentionPart
		})
		kinds := valuesOf(objects, "type")
		either(slices.Contains(kinds, any(TextPart)), "", "text")
		either(slices.Contains(kinds, any(MentionPart)), "", "userId displayName")
	}
	return objects, absent
}

func isTaskInCalendar(item object) bool {
	return item["kind"] == "task"
}
