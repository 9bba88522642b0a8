package upstream

import (
	"context"
	"reflect"
)

// Most replies hold their payload in one field of data, as in {"data":{"doc":…}}. A route names that field,
// and the structs around the payload are made here, since a tag cannot be a type parameter.

// in says that the reply's payload, Data, is in the field of this name.
func (r typedRoute[Body, Data]) in(field string, beside ...reflect.StructField) typedRoute[Body, Data] {
	r.reply = reflect.StructOf(append([]reflect.StructField{jsonField("Payload", field, r.reply)}, beside...))
	r.envelope = reflect.StructOf([]reflect.StructField{jsonField("Data", "data", r.reply)})
	return r
}

func jsonField(goName, jsonName string, t reflect.Type) reflect.StructField {
	return reflect.StructField{Name: goName, Type: t, Tag: reflect.StructTag(`json:"` + jsonName + `"`)}
}

// paged is the payload of a route that gives a list page by page. It is read with [fetchPage].
type paged[Item any] []Item

// withPage is the field that goes beside a [paged] payload.
var withPage = jsonField("Page", "page", reflect.TypeFor[*pageEnd]())

// fetchFields returns the payload of a route that names its field, and all of the reply's data.
func fetchFields[Data any](ctx context.Context, s *Session, r typedRequest[none, Data]) (Data, reflect.Value, error) {
	envelope := reflect.New(r.route.envelope)
	data := envelope.Elem().Field(0)
	err := s.call(ctx, r.request, decodeInto(envelope.Interface(), data.Addr().Interface()))
	payload, _ := reflect.TypeAssert[Data](data.Field(0)) // it was made of this type
	return payload, data, err
}

func fetchPage[Item any](ctx context.Context, s *Session, r typedRequest[none, paged[Item]], paging Paging) (Listing[Item], error) {
	items, data, err := fetchFields(ctx, s, r.paged(paging))
	return listing(items, data.FieldByName(withPage.Name).Interface().(*pageEnd)), err
}
