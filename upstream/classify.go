package upstream

import (
	"net/http"
	"slices"
	"strings"
)

// areaOfSegment holds the path segments that, directly after a workspace, leave no doubt about the area.
var areaOfSegment = map[string]Area{
	"members": AreaWorkspace, "mail": AreaMail, "taskboards": AreaTasks, "tasks": AreaTasks, "calendar": AreaCalendar,
	"channels": AreaMessages, "dms": AreaMessages, "messages": AreaMessages, "docs": AreaDocs, "notes": AreaNotes,
	"sheets": AreaSheets, "drives": AreaDrive, "files": AreaDrive, "uploads": AreaDrive, "code": AreaCode, "upstream": AreaUpstream,
}

var (
	verbOfBatch      = map[string]Verb{"batch-create": Create, "batch-update": Update, "batch-delete": Delete}
	verbOnItem       = map[string]Verb{http.MethodGet: Get, http.MethodPut: Update, http.MethodPatch: Update, http.MethodDelete: Delete}
	verbOnCollection = map[string]Verb{http.MethodGet: List, http.MethodPost: Create, http.MethodDelete: Delete}
)

func isParameter(segment string) bool {
	return strings.Contains(segment, "{")
}

func kindOfCollection(segment string) Kind {
	for kind, facts := range kinds {
		if facts.collection == segment && segment != "" {
			return kind
		}
	}
	return ""
}

// parameterKinds gives the kind of item that each parameter of a path names, by the segment before it.
func parameterKinds(path string) (named []Kind) {
	previous := ""
	for segment := range strings.SplitSeq(path, "/") {
		for _, name := range parameterNames(segment) {
			kind := kindOfCollection(previous)
			if strings.HasPrefix(strings.ToLower(name), "workspace") {
				kind = KindWorkspace
			}
			named = append(named, kind)
		}
		previous = segment
	}
	return named
}

// operationOf tells what an imported route does, as far as its path has the form of Coline's known
// routes. It never guesses from words: what the path does not show is left empty.
func operationOf(method, path string) (op Operation) {
	segments := strings.Split(strings.Trim(path, "/"), "/")
	at := slices.Index(segments, "workspaces")
	if at < 0 || len(segments) < at+3 || !isParameter(segments[at+1]) {
		return op
	}
	segments = segments[at+2:]
	if op.Area = areaOfSegment[segments[0]]; op.Area == "" {
		return op
	}
	for _, segment := range segments[1:] {
		if other := areaOfSegment[segment]; other != "" && other != op.Area && other != AreaWorkspace {
			return Operation{} // as in a task's messages
		}
	}
	last := len(segments) - 1
	collection, verb := segments[last], verbOnCollection[method]
	switch batch := verbOfBatch[collection]; {
	case isParameter(collection):
		collection, verb = segments[last-1], verbOnItem[method]
	case batch != "":
		collection, verb = segments[last-1], batch
	}
	switch kind := kindOfCollection(collection); {
	case kinds[kind].area != op.Area:
	case verb == Create && (kind == KindMessage || kind == KindMail):
		return Send.On(kind)
	case verb == List && kind == KindMessage:
		return Get.On(kind)
	default:
		op.Kind, op.Verb = kind, verb
	}
	return op
}

// MatchWrite finds the published route that a request to Coline uses in order to change something. The
// path is as it was sent, escaped, and the request that is returned has no Body.
func (c *Client) MatchWrite(method, escapedPath string) (r Request, ok bool) {
	for _, route := range routeTable {
		served := c.endpoints[route]
		if served.method != method || !route.Mutates || route.Evidence != Published || route.Kind == KindSignIn {
			continue
		}
		if ids, ok := served.path.read(strings.TrimSuffix(escapedPath, "/"), len(route.parameters)); ok {
			return Request{Route: route, IDs: ids}, true
		}
	}
	return Request{}, false
}
