package upstream

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// maxTries is how many items one route is tried on, until its replies have shown every field.
	maxTries       = 3
	surveyPageSize = 25
	surveyDays     = 45
	probeTimeout   = 10 * time.Second

	madeUpID = "00000000-0000-4000-8000-000000000000"
	// wordsValue and tableValue are values of a probe that are not in a path.
	wordsValue = "words"
	tableValue = "tableId"
)

// ErrNoSuchWorkspace means that the person is not in the workspace that was to be surveyed.
var ErrNoSuchWorkspace = errors.New("the person is in no such workspace")

// Survey is what was learnt about each route that tools and events use.
type Survey struct {
	Findings map[*Route]Finding
	// Requests is how many were sent with the token.
	Requests int
	// Stopped is why the reads ended early, if they did.
	Stopped error
}

// probeValues fill one request, by parameter name.
type probeValues map[string]string

type surveyor struct {
	Survey
	session *Session
	// known holds, by parameter, the items seen so far, each with the values that lead to it.
	known     map[string][]probeValues
	workspace string
}

// Survey tries each read with a person's token, in a workspace or else in their first team workspace.
// It sends no write: those, and the reads that showed nothing, are held against the description.
// The token may be empty, and the description nil.
func (c *Client) Survey(ctx context.Context, token, workspace string, description *APIDescription) Survey {
	s := surveyor{Survey: Survey{Findings: map[*Route]Finding{}}, known: map[string][]probeValues{}, workspace: workspace}
	s.session = c.As("", FixedToken(token)).Observing(func(header http.Header) {
		if _, low := BudgetRunsLow(header); low {
			s.Stopped = ErrBudgetLow
		}
	})
	for _, route := range surveyOrder() {
		finding := Finding{Verdict: NotChecked}
		switch {
		case route.Mutates:
			finding.Reason = "a write that Coline does not describe"
		case token == "":
			finding.Reason = "no token was given"
		case s.Stopped != nil:
			finding.Reason = "the reads stopped before it"
		default:
			finding = s.probe(ctx, route)
		}
		if description != nil && finding.Verdict == RouteMissing {
			finding.NewAddress = description.newAddress(route)
		}
		if description != nil && finding.Verdict == NotChecked && !finding.Failed && !finding.LacksScope {
			if described, ok := description.judge(route); ok {
				finding = described
			} else if route.Mutates && description.covered[route] != nil {
				finding.Reason = "a write that Coline describes only in part"
			}
		}
		s.Findings[route] = finding
	}
	return s.Survey
}

// ErrBudgetLow means that the person has little left of their rate limit at Coline.
var ErrBudgetLow = errors.New("the person is near their rate limit")

// surveyOrder is the table's, in which a list precedes its items. Search goes last, to look for a
// title that has been seen. Sign-in is checked apart.
func surveyOrder() []*Route {
	routes := slices.DeleteFunc(Routes(), func(route *Route) bool {
		return slices.Contains([]*Route{routeAuthorize.Route, routeToken.Route, routeRevoke.Route, routeSearch.Route}, route)
	})
	return append(routes, routeSearch.Route)
}

func (s *surveyor) probe(ctx context.Context, route *Route) (finding Finding) {
	var replies []any
	candidates, madeUp := s.candidates(route)
	for _, values := range candidates[:min(len(candidates), maxTries)] {
		reply, err := s.read(ctx, route, values)
		switch {
		case err == nil:
			replies = append(replies, reply)
			finding = judgeReplies(route, replies, ByReply)
			s.learn(route, values, reply)
		case replies == nil || judgeFailure(err, madeUp).Failed:
			finding = judgeFailure(err, madeUp)
		}
		if errors.Is(err, ErrSignedOut) || HasStatus(err, http.StatusTooManyRequests) || ctx.Err() != nil {
			s.Stopped = errors.Join(err, ctx.Err())
			return Finding{Verdict: NotChecked, Reason: "the reads stopped at it"}
		}
		if s.Stopped != nil || finding.Failed || finding.LacksScope || finding.Verdict != NotChecked && finding.Unseen == nil {
			break
		}
	}
	if route == routeMailSend.Route && finding.Reason == ReasonEmpty {
		finding.Reason = "only sending mail gives an id to try"
	}
	if route == routeWorkspaces.Route && s.Stopped == nil && s.known["workspaceSlug"] == nil {
		s.Stopped = ErrNoSuchWorkspace
	}
	return finding
}

// candidates returns the values to try a route with. Where no item is known, a made-up id can still
// show that the route is missing.
func (s *surveyor) candidates(route *Route) (candidates []probeValues, madeUp bool) {
	parameters := parameterNames(route.Path)
	if len(parameters) == 0 {
		return []probeValues{nil}, false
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
	values := probeValues{wordsValue: "team", tableValue: madeUpID}
	for _, name := range parameters {
		values[name] = madeUpID
	}
	maps.Copy(values, s.known["workspaceSlug"][0])
	return []probeValues{values}, route != routeSearch.Route
}

func (s *surveyor) read(ctx context.Context, route *Route, values probeValues) (reply any, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	s.Requests++
	if route == routeExportSheet.Route {
		_, err = s.session.SheetCSV(ctx, values["workspaceSlug"], values["sheetId"])
		return nil, err
	}
	err = s.session.call(ctx, probeRequest(route, values).request, func(body []byte) bool {
		return json.Unmarshal(body, &reply, replyOptions) == nil && kindOf(reply) == anObject && reply != nil
	})
	return reply, err
}

func probeRequest(route *Route, values probeValues) typedRequest[none, none] {
	r := typedRoute[none, none]{route}.at()
	for _, name := range parameterNames(route.Path) {
		r.ids = append(r.ids, values[name])
	}
	if route == routeTasks.Route || route == routeSheets.Route || slices.ContainsFunc(jsonFields(route.reply), func(f jsonField) bool { return f.name == "page" }) {
		r = r.paged(Paging{Limit: surveyPageSize})
	}
	switch now := time.Now().UTC(); route {
	case routeSearch.Route:
		r.body = SearchQuery{Words: values[wordsValue], Limit: surveyPageSize}
	case routeResolveTasks.Route:
		r.body = resolveBody{Reference: "team", Limit: 1}
	case routeEvents.Route, routeMySchedule.Route:
		return r.where("start", now.AddDate(0, 0, -surveyDays).Format(time.RFC3339Nano)).where("end", now.AddDate(0, 0, surveyDays).Format(time.RFC3339Nano))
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
func (s *surveyor) learn(route *Route, from probeValues, reply any) {
	note := func(parameter string, value any, beside probeValues) {
		if text, _ := value.(string); text != "" && !slices.ContainsFunc(s.known[parameter], func(v probeValues) bool { return v[parameter] == text }) {
			values := probeValues{parameter: text}
			maps.Copy(values, from)
			maps.Copy(values, beside)
			s.known[parameter] = append(s.known[parameter], values)
		}
	}
	switch {
	case route == routeWorkspaces.Route:
		s.chooseWorkspace(itemsAt(reply, "data", "workspaces"))
	case route == routeSheet.Route:
		for _, table := range itemsAt(reply, "data", "sheet", "tables") {
			note(tableValue, table["id"], nil)
		}
	case route.gives != "":
		for _, item := range slices.DeleteFunc(itemsAt(reply, "data", jsonFields(route.reply)[0].name), isTaskInCalendar) {
			var beside probeValues
			if account, ok := item["accountId"].(string); ok {
				beside = probeValues{"accountId": account}
			}
			note(route.gives, item["id"], beside)
			if title, ok := item["title"].(string); ok && route != routeEvents.Route {
				note(wordsValue, title, nil)
			}
		}
	}
}

func (s *surveyor) chooseWorkspace(listed []object) {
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
			s.known["workspaceSlug"] = []probeValues{{"workspaceSlug": value}}
		}
	}
}

// itemsAt returns the first page's worth of objects in a list, even if Coline sent more.
func itemsAt(value any, path ...string) []object {
	for _, name := range path {
		holder, _ := value.(object)
		value = holder[name]
	}
	items, _ := value.([]any)
	return objectsAmong(items[:min(len(items), surveyPageSize)])
}
