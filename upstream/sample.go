package upstream

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// SamplePageSize is a limit that any Coline takes.
	SamplePageSize = 25
	sampleDays     = 45

	madeUpID = "00000000-0000-4000-8000-000000000000"
	// wordsValue and tableValue are values of a sample that are not in a path.
	wordsValue = "words"
	tableValue = "tableId"
)

// Sample holds the values that fill one request, by parameter name.
type Sample map[string]string

// Sampler reads routes without decoding their replies into types, and learns from each reply what to read
// later routes with. It is for one goroutine.
type Sampler struct {
	session   *Session
	workspace string
	// known holds, by parameter, the items seen so far, each with the values that lead to it.
	known map[string][]Sample
	links linkEvidence
}

// Sampler samples a workspace, named by slug or id, or else the person's first team workspace.
func (s *Session) Sampler(workspace string) *Sampler {
	return &Sampler{session: s, workspace: workspace, known: map[string][]Sample{}}
}

// SampleOrder is the table's, in which a list precedes its items. Search goes last, to look for a
// title that has been seen. The routes of sign-in are left out.
func SampleOrder() []*Route {
	// A route that is declared beside its call may have been added before the table, whose lists it needs.
	start := slices.Index(routeTable, routeAuthorize.Route)
	routes := slices.DeleteFunc(slices.Concat(routeTable[start:], routeTable[:start]), func(route *Route) bool { return route.Kind == KindSignIn || route == routeSearch.Route })
	return append(routes, routeSearch.Route)
}

// Workspace is the slug of the workspace that is sampled. It is empty until the person's list has shown it.
func (s *Sampler) Workspace() string {
	if found := s.known["workspaceSlug"]; found != nil {
		return found[0]["workspaceSlug"]
	}
	return ""
}

// Candidates returns the values to try a route with. Where no item is known, a made-up id can still
// show that the route is missing.
func (s *Sampler) Candidates(route *Route) (candidates []Sample, madeUp bool) {
	parameters := route.Parameters()
	if len(parameters) == 0 {
		return []Sample{nil}, false
	}
	last := parameters[len(parameters)-1]
	switch route {
	case routeSearch.Route:
		last = wordsValue
	case routeSheetRows.Route:
		last = tableValue
	}
	if s.known[last] != nil {
		return s.known[last], false
	}
	values := Sample{wordsValue: "team", tableValue: madeUpID}
	for _, name := range parameters {
		values[name] = madeUpID
	}
	values["workspaceSlug"] = s.Workspace()
	return []Sample{values}, route != routeSearch.Route
}

// TakesLimit reports whether a route gives a list whose length the caller can ask for.
func (r *Route) TakesLimit() bool {
	return r == routeTasks.Route || r == routeSheets.Route || r == routeSearch.Route ||
		!r.Mutates && r.reply != nil && slices.ContainsFunc(Fields(r.reply), func(f Field) bool { return f.Name == "page" })
}

// Read returns a route's whole reply as decoded JSON, or nil if it is not meant to be JSON. A limit of 0
// leaves the choice to Coline.
func (s *Sampler) Read(ctx context.Context, route *Route, values Sample, limit int) (reply any, err error) {
	if route == routeExportSheet.Route {
		_, err = s.session.SheetCSV(ctx, values["workspaceSlug"], values["sheetId"])
		return nil, err
	}
	err = s.session.call(ctx, sampleRequest(route, values, limit).request, func(body []byte) bool {
		reply = DecodeAny(body)
		_, isObject := reply.(object)
		return isObject
	})
	if err == nil {
		s.learn(route, values, reply)
	}
	return reply, err
}

// DecodeAny decodes a reply as leniently as the typed calls do. It returns nil for one that is not JSON.
func DecodeAny(body []byte) (reply any) {
	if json.Unmarshal(body, &reply, replyOptions) != nil {
		return nil
	}
	return reply
}

func sampleRequest(route *Route, values Sample, limit int) typedRequest[none, none] {
	r := typedRoute[none, none]{route}.at()
	for _, name := range route.Parameters() {
		r.ids = append(r.ids, values[name])
	}
	if route == routeSearch.Route {
		r.body = struct {
			Words string `json:"query"`
			Limit int    `json:"limit,omitzero"`
		}{values[wordsValue], limit}
	} else if route.TakesLimit() {
		r = r.paged(Paging{Limit: limit})
	}
	switch now := time.Now().UTC(); route {
	case routeResolveTasks.Route:
		r.body = resolveBody{Reference: "team", Limit: 1}
	case routeEvents.Route, routeMySchedule.Route:
		return r.where("start", now.AddDate(0, 0, -sampleDays).Format(time.RFC3339Nano)).where("end", now.AddDate(0, 0, sampleDays).Format(time.RFC3339Nano))
	case routeMailThreads.Route:
		return r.where("filter", AllMail)
	case routeSheetRows.Route:
		return r.where("tableId", values[tableValue])
	case routeSearchCode.Route:
		return r.where("q", "return")
	}
	return r
}

// learn notes the items of a reply that other routes can be tried on.
func (s *Sampler) learn(route *Route, from Sample, reply any) {
	note := func(parameter string, value any, beside Sample) {
		if text, _ := value.(string); text != "" && !slices.ContainsFunc(s.known[parameter], func(v Sample) bool { return v[parameter] == text }) {
			values := Sample{parameter: text}
			maps.Copy(values, from)
			maps.Copy(values, beside)
			s.known[parameter] = append(s.known[parameter], values)
		}
	}
	switch {
	case route == routeWorkspaces.Route:
		s.chooseWorkspace(route.itemsOf(reply))
	case route == routeSheet.Route:
		for _, table := range itemsAt(reply, "data", "sheet", "tables") {
			note(tableValue, table["id"], nil)
		}
	case route == routeSearch.Route:
		s.links.hits = append(s.links.hits, route.itemsOf(reply)...)
	case route.gives != "":
		items := slices.DeleteFunc(route.itemsOf(reply), isTaskInCalendar)
		for _, item := range items[:min(len(items), SamplePageSize)] { // even if Coline sent more
			var beside Sample
			if account, ok := item["accountId"].(string); ok {
				beside = Sample{"accountId": account}
			}
			note(route.gives, item["id"], beside)
			if title, ok := item["title"].(string); ok && route != routeEvents.Route {
				note(wordsValue, title, nil)
			}
			s.links.learn(route, from, item)
		}
	}
}

func (s *Sampler) chooseWorkspace(listed []object) {
	chosen := slices.IndexFunc(listed, func(workspace object) bool {
		slug, _ := workspace["slug"].(string)
		if s.workspace == "" {
			return workspace["type"] == "team"
		}
		return strings.EqualFold(slug, s.workspace) || workspace["id"] == s.workspace
	})
	if len(listed) == 0 || chosen < 0 && s.workspace != "" {
		return
	}
	for _, name := range []string{"id", "slug"} { // a path takes either; the tools send the slug
		if value, ok := listed[max(chosen, 0)][name].(string); ok {
			s.known["workspaceSlug"] = []Sample{{"workspaceSlug": value}}
		}
	}
}

// PageOf counts the items in a decoded reply to a list, and says whether Coline says that more follow.
func (r *Route) PageOf(reply any) (items int, more bool) {
	return len(r.itemsOf(reply)), valueAt(reply, "data", "page", "hasMore") == true || valueAt(reply, "data", "nextCursor") != nil
}

func (r *Route) itemsOf(reply any) []object {
	return itemsAt(reply, "data", Fields(r.reply)[0].Name)
}

func valueAt(value any, path ...string) any {
	for _, name := range path {
		holder, _ := value.(object)
		value = holder[name]
	}
	return value
}

func itemsAt(value any, path ...string) (objects []object) {
	items, _ := valueAt(value, path...).([]any)
	for _, item := range items {
		if found, ok := item.(object); ok {
			objects = append(objects, found)
		}
	}
	return objects
}
