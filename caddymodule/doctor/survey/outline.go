package survey

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/upstream"
)

// identifier is what a programmer calls a field or a type of node. Ids and addresses are not like it.
var identifier = regexp.MustCompile(`^[a-z][A-Za-z_]{0,39}\d?$`)

// limitsToTry are none, the only maximum that Coline has published, and one beyond it.
var limitsToTry = []int{0, 100, 1000}

// Outline is what a route's replies looked like. It holds no value of theirs.
type Outline struct {
	Statuses []int `json:"http_statuses,omitempty"`
	// Fields gives, by path, the kinds of value that were seen.
	Fields    map[string]string `json:"fields,omitempty"`
	NodeTypes []string          `json:"node_types,omitempty"`
	Pages     []Page            `json:"pages,omitempty"`
}

// Page is how a list answered one limit.
type Page struct {
	// Limit is 0 where none was sent.
	Limit   int  `json:"limit"`
	Refused bool `json:"refused,omitzero"`
	Items   int  `json:"items"`
	// More means that Coline said that more follow.
	More bool `json:"more"`
}

// Outlines describes every route that has answered, after asking each list for pages of several sizes.
func (s *Survey) Outlines(ctx context.Context) map[*upstream.Route]Outline {
	outlines, declared := map[*upstream.Route]Outline{}, declaredNames()
	for _, route := range upstream.SampleOrder() {
		outline := Outline{Pages: s.pages(ctx, route)}
		fields := fieldOutline{declared: declared, kinds: map[string][]string{}}
		for _, value := range s.successes[route] {
			if route.Shape().Reply != nil { // an exported sheet is content through and through
				fields.add("", replyType(route.Shape()), value)
			}
			outline.NodeTypes = append(outline.NodeTypes, slices.DeleteFunc(route.NodeTypes(value), func(name string) bool { return !identifier.MatchString(name) })...)
		}
		outline.Statuses, outline.NodeTypes, outline.Fields = distinct(s.statuses[route]), distinct(outline.NodeTypes), map[string]string{}
		for path, kinds := range fields.kinds {
			outline.Fields[path] = strings.Join(distinct(kinds), ", ")
		}
		outlines[route] = outline
	}
	return outlines
}

func distinct[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func (s *Survey) pages(ctx context.Context, route *upstream.Route) (pages []Page) {
	for _, limit := range limitsToTry {
		if s.fullest[route] == nil || s.Stopped != nil {
			break
		}
		value, err := s.read(ctx, route, s.fullest[route], limit)
		page := Page{Limit: limit, Refused: upstream.HasStatus(err, http.StatusBadRequest) || upstream.HasStatus(err, http.StatusUnprocessableEntity)}
		if page.Items, page.More = route.PageOf(value); err == nil || page.Refused {
			pages = append(pages, page)
		}
	}
	return pages
}

func replyType(shape upstream.Shape) reflect.Type {
	if shape.Wrapper == "" {
		return shape.Reply
	}
	return reflect.StructOf([]reflect.StructField{{Name: "Wrapper", Type: shape.Reply, Tag: reflect.StructTag(`json:"` + shape.Wrapper + `"`)}})
}

// declaredNames holds the name of every field that the gateway reads anywhere.
func declaredNames() map[string]bool {
	names, visited := map[string]bool{}, map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(t reflect.Type) {
		if t == nil || visited[t] {
			return
		}
		switch visited[t] = true; t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(t.Elem())
		case reflect.Struct:
			for _, field := range upstream.Fields(t) {
				names[field.Name] = true
				visit(field.Type)
			}
		}
	}
	for _, route := range upstream.SampleOrder() {
		visit(route.Shape().Reply)
	}
	return names
}

// fieldOutline gathers the kinds of value at each path. Some objects are keyed by people's text, as a sheet's
// row is by its columns, so a key is written as * unless it is known to be Coline's own.
type fieldOutline struct {
	declared map[string]bool
	kinds    map[string][]string
}

// add takes the type that the gateway reads the value as, or nil.
func (o fieldOutline) add(path string, t reflect.Type, value any) {
	if t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	kind := "null"
	if value != nil {
		kind = string(kindOf(value))
	}
	if path != "" && !slices.Contains(o.kinds[path], kind) {
		o.kinds[path] = append(o.kinds[path], kind)
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			o.add(path+"[]", elementOf(t), item)
		}
	case object:
		_, hasID := value["id"].(string)
		isRecord := t == nil && hasID || t != nil && t.Kind() == reflect.Struct
		isDictionary := t != nil && t.Kind() == reflect.Map
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name := key
			if isDictionary || !o.declared[key] && (!isRecord || !identifier.MatchString(key)) {
				name = "*"
			}
			o.add(strings.TrimPrefix(path+"."+name, "."), typeAt(t, key), value[key])
		}
	}
}

// opaque is the type of what the gateway passes on or edits without reading it as fields.
var opaque = reflect.TypeFor[jsontext.Value]()

func elementOf(t reflect.Type) reflect.Type {
	if t != nil && t != opaque && t.Kind() == reflect.Slice {
		return t.Elem()
	}
	return t
}

func typeAt(t reflect.Type, key string) reflect.Type {
	switch {
	case t == nil:
		return nil
	case t.Kind() != reflect.Struct:
		return opaque
	}
	return fieldType(upstream.Fields(t), key)
}
