package upstream

import (
	"reflect"
	"slices"
	"strings"
)

// DescriptionPath follows the API prefix in the address of Coline's OpenAPI description.
const DescriptionPath = "/openapi/app-platform"

// object is a decoded JSON object whose form is in question.
type object = map[string]any

// Shape is the JSON that the gateway sends to a route, and reads from it.
type Shape struct {
	// Body and Reply are nil where there is no JSON. The first field of Reply is the payload.
	Body, Reply reflect.Type
	// Wrapper is the field that Reply comes in, or "".
	Wrapper string
	// AnyReply means that the reply's form is not relied on.
	AnyReply bool
	// Absent names the fields that Reply's types have for the sake of other routes.
	Absent []string
}

// Shape describes the route's JSON.
func (r *Route) Shape() Shape {
	shape := Shape{Body: r.body, Reply: r.reply, AnyReply: r.anyReply, Absent: r.absent}
	if !r.bare {
		shape.Wrapper = "data"
	}
	return shape
}

// Parameters are the names in the route's path.
func (r *Route) Parameters() []string {
	return parameterNames(r.Path)
}

// SendsTo reports whether a method and a whole path, whatever it calls its parameters, are where the route is called.
func (c *Client) SendsTo(route *Route, method, path string) bool {
	at := c.endpoints[route]
	return at.method == method && slices.Equal(at.path.literals, parameterPattern.Split(path, -1))
}

// Prerequisites returns the reads without which a route is of no use: those that list the ids in its
// path, and for a write the read at the same path.
func (r *Route) Prerequisites() (routes []*Route) {
	for _, other := range routeTable {
		lists := slices.Contains(r.Parameters(), other.gives)
		if lists || r.Mutates && !other.Mutates && other.Path == r.Path {
			routes = append(routes, other)
		}
	}
	return routes
}

// Field is one field of a type in a [Shape].
type Field struct {
	Name string
	Type reflect.Type
	// Optional is the tag coline:"optional", on a field that a sound Coline may leave out. Any other
	// must be there, if only as null.
	Optional bool
}

// Fields lists a struct's fields as JSON has them.
func Fields(t reflect.Type) (fields []Field) {
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous:
			fields = append(fields, Fields(f.Type)...)
		case name != "-":
			fields = slices.DeleteFunc(fields, func(embedded Field) bool { return embedded.Name == name })
			fields = append(fields, Field{name, f.Type, f.Tag.Get("coline") == "optional"})
		}
	}
	return fields
}

// InForm is for the types that come in several forms. It returns the objects that the gateway reads
// as t, and the fields that their form does not have.
func InForm(t reflect.Type, objects []map[string]any) (read []map[string]any, absent []string) {
	has := func(name string) bool {
		return slices.ContainsFunc(objects, func(o object) bool { _, present := o[name]; return present })
	}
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
		shows := func(kind string) bool {
			return slices.ContainsFunc(objects, func(part object) bool { return part["type"] == kind })
		}
		either(shows(TextPart), "", "text")
		either(shows(MentionPart), "", "userId displayName")
	}
	return objects, absent
}

func isTaskInCalendar(item object) bool {
	return item["kind"] == "task"
}

// NodeTypes lists, with repeats, the types of the editor's nodes, marks and message parts in a decoded reply.
func (r *Route) NodeTypes(reply any) (types []string) {
	if !slices.Contains([]Kind{KindDoc, KindNote, KindTask, KindMessage}, r.Kind) {
		return nil
	}
	var walk func(value any, isNode bool)
	walk = func(value any, isNode bool) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(item, isNode)
			}
		case object:
			if name, ok := value["type"].(string); ok && isNode {
				types = append(types, name)
			}
			for field, inner := range value {
				// A node's other fields hold what its author chose.
				if nodes := slices.Contains([]string{"content", "blocks", "descriptionBlocks", "children", "marks"}, field); nodes || !isNode {
					walk(inner, nodes)
				}
			}
		}
	}
	walk(reply, false)
	return types
}
