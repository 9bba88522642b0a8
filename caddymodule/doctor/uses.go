package doctor

import (
	"slices"

	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// namingPeople are the kinds of item whose people Coline gives by id, and the gateway by email.
var namingPeople = []upstream.Kind{upstream.KindTask, upstream.KindEvent, upstream.KindResponse, upstream.KindMessage}

// routesOfTool names the routes that a plain use of a tool needs, by what it declares.
func routesOfTool(tool *toolkit.Tool) []string {
	if namesake := routesWhere(func(r *upstream.Route) bool { return r.Name == tool.Name }); len(namesake) > 0 {
		return withSupport(namesake)
	}
	return routesFor(tool.Assumed, tool.Does...)
}

// routesOfEvent names the routes with which a kind of item is watched.
func routesOfEvent(kind upstream.Kind) []string {
	return routesFor(false, upstream.List.On(kind), upstream.Get.On(kind))
}

// routesFor chooses between a published and an assumed route where an operation has both.
func routesFor(assumed bool, operations ...upstream.Operation) []string {
	var routes []*upstream.Route
	for _, operation := range operations {
		all := routesWhere(func(r *upstream.Route) bool { return r.Operation == operation && (r.Mutates || !r.Shape().AnyReply) })
		preferred := slices.DeleteFunc(slices.Clone(all), func(r *upstream.Route) bool { return (r.Evidence == upstream.Assumed) != assumed })
		if len(preferred) == 0 {
			preferred = all
		}
		routes = append(routes, preferred...)
	}
	return withSupport(routes)
}

// withSupport adds the read that goes before a change, and the members where people are named.
func withSupport(routes []*upstream.Route) (names []string) {
	for _, route := range routes {
		changes := route.Verb == upstream.Update || route.Verb == upstream.Delete
		for _, needed := range routesWhere(func(r *upstream.Route) bool {
			return r == route || changes && !r.Mutates && r.Path == route.Path ||
				r.Kind == upstream.KindMember && route.Verb != upstream.Delete && slices.Contains(namingPeople, route.Kind)
		}) {
			names = append(names, needed.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func routesWhere(matches func(*upstream.Route) bool) []*upstream.Route {
	return slices.DeleteFunc(upstream.Routes(), func(r *upstream.Route) bool { return !matches(r) })
}
