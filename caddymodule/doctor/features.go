package doctor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/caddymodule/doctor/survey"
	"github.com/colineapp/coline-gateway/internal/events/watch"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

// appTools stands for the tools of installed apps, which differ by workspace.
const appTools = "app_tools"

// worstFirst is the order in which routes decide a feature's status.
var worstFirst = []survey.Verdict{survey.RouteMissing, survey.FieldsDiffer, survey.NotChecked, survey.Works}

// atFault spares an assumed route that this Coline never had. One that it has in another form gives
// wrong results.
func (r *Route) atFault() bool {
	return r.Verdict == survey.FieldsDiffer && !r.definition.FieldsAreGuessed || r.expected && (r.Failed || r.Verdict == survey.RouteMissing)
}

func (e *examination) judge() {
	for _, route := range upstream.Routes() {
		if finding, surveyed := e.survey.Findings[route]; surveyed {
			e.Routes = append(e.Routes, e.routeEntry(route, finding))
		}
	}
	routes, rules := map[string]*Route{}, e.gateway.Admin().Policy.General()
	for i, route := range e.Routes {
		if routes[route.Name] = &e.Routes[i]; route.NewAddress != "" {
			e.Lines = append(e.Lines, route.Setting)
		}
	}
	for _, area := range tools.Areas() {
		for _, tool := range area.Tools {
			feature := Feature{Name: tool.Name, Area: area.Name, Hidden: rules.Decide(policy.Subject{Tool: tool}.Prepare()).Access == policy.Hidden, Routes: routesOfTool(tool)}
			e.Tools = append(e.Tools, e.withTrial(judgeFeature(feature, tool.Assumed, routes)))
		}
	}
	apps := routesFor(true, upstream.List.On(upstream.KindAppTool), upstream.Update.On(upstream.KindAppTool))
	e.Tools = append(e.Tools, judgeFeature(Feature{Name: appTools, Area: "apps", Routes: apps}, true, routes))
	for _, event := range watch.Definitions {
		e.Events = append(e.Events, judgeFeature(Feature{Name: event.Name, Hidden: !rules.Permits(event.Operation()), Routes: routesOfEvent(event.Operation().Kind)}, true, routes))
	}
	for name, route := range routes {
		// Tools fall back on some routes, or take a short cut by them, without declaring it.
		if !slices.ContainsFunc(slices.Concat(e.Tools, e.Events), func(f Feature) bool { return slices.Contains(f.Routes, name) }) {
			route.Fault = route.atFault()
		}
		if route.Fault {
			e.Faults++
		}
	}
}

// withTrial keeps a tool that failed on its scratch item from passing because its routes look right.
func (e *examination) withTrial(f Feature) Feature {
	i := slices.IndexFunc(e.Checks, func(c Check) bool { return c.ID == "write."+f.Name && c.Status == fault })
	if i >= 0 && !f.Fault {
		f.Status, f.Basis, f.Fault, f.Detail = survey.NotChecked, "", true, "it failed; see Writes"
	}
	return f
}

// judgeFeature gives a feature the status of its worst route, and marks the routes that are at fault.
// A route that only hidden tools use is never at fault.
func judgeFeature(f Feature, needsAssumed bool, routes map[string]*Route) Feature {
	var deciding []*Route
	var lacking []string
	for _, name := range f.Routes {
		route := routes[name]
		if route.atFault() && !f.Hidden {
			f.Fault, route.Fault = true, true
		}
		if route.Evidence == upstream.Assumed && !needsAssumed && route.Verdict != survey.Works && !route.atFault() {
			lacking = append(lacking, name+" ("+inWords(route.Verdict)+")")
			continue
		}
		deciding = append(deciding, route)
		for _, before := range route.definition.Prerequisites() {
			if needed := routes[before.Name]; route.Verdict == survey.NotChecked && needed.Verdict == survey.RouteMissing {
				deciding = append(deciding, needed)
			}
		}
	}
	if deciding == nil {
		f.Status, f.Detail = survey.NotChecked, "its routes are not known"
		return f
	}
	worst := slices.MinFunc(deciding, func(a, b *Route) int {
		// Between equals: one that was only described, then the feature's namesake.
		return cmp.Or(cmp.Compare(slices.Index(worstFirst, a.Verdict), slices.Index(worstFirst, b.Verdict)),
			cmp.Compare(a.Basis, b.Basis), cmp.Compare(strings.TrimPrefix(a.Name, f.Name), strings.TrimPrefix(b.Name, f.Name)))
	})
	f.Status, f.Basis, f.Remedy = worst.Verdict, worst.Basis, worst.Remedy
	switch {
	case f.Status == survey.FieldsDiffer:
		f.Detail = worst.Name + ": " + strings.Join(worst.Differences, "; ")
	case f.Status != survey.Works:
		f.Detail = worst.Name + ": " + worst.Reason
	case lacking != nil:
		f.Detail = "apart from " + strings.Join(lacking, ", ")
	case f.Basis == survey.ByDescription:
		f.Detail = worst.Name + ": by Coline's description; not tried"
	}
	return f
}

func (e *examination) routeEntry(route *upstream.Route, finding survey.Finding) Route {
	entry := Route{
		Name: route.Name, Address: cmp.Or(e.Config.Routes[route.Name], route.Method+" "+route.Path), Evidence: route.Evidence,
		Finding: finding, definition: route, expected: route.Evidence == upstream.Published || e.Config.Routes[route.Name] != "",
	}
	unasked := without(route.ExtraScopes(), e.coline.Scopes())
	askFor := "extra_scopes " + strings.Join(slices.Concat(e.Config.ExtraScopes, unasked), " ")
	switch {
	case finding.NewAddress != "":
		entry.Remedy = Remedy{"Coline describes a route much like it. If that is the one, add:", "route " + route.Name + " " + finding.NewAddress}
	case finding.Verdict == survey.RouteMissing && !entry.expected:
		entry.Advice = "Nothing to do: the gateway stops offering what needs these unpublished routes, and offers it again once " +
			"Coline serves them. docs/assumed-routes.openapi.json describes them."
	case finding.Verdict == survey.RouteMissing:
		entry.Remedy = Remedy{"Find where Coline serves it, and put that method and path in this line:", "route " + route.Name + " " + entry.Address}
	case finding.Verdict == survey.FieldsDiffer && route.FieldsAreGuessed:
		entry.Advice = "Coline has not published these fields; docs/assumed-routes.openapi.json says what the gateway reads. Results will lack them."
	case finding.Verdict == survey.FieldsDiffer:
		entry.Advice = "No setting maps fields: Coline or the gateway must change. Until then, take its tools off the list with policy { hide … }."
	case len(unasked) > 0 && (finding.Basis == survey.ByReply || finding.LacksScope):
		entry.Verdict, entry.Basis, entry.Reason = survey.NotChecked, "", "the gateway does not ask Coline for "+strings.Join(unasked, " ")
		entry.Remedy = Remedy{"Set this, and have people connect again:", askFor}
	case finding.LacksScope:
		entry.Advice = "Use a token with all of the gateway's scopes: " + strings.Join(e.coline.Scopes(), " ")
	case finding.Failed:
		entry.Advice = "Look in Coline's logs, and run this again."
	case finding.Reason == survey.ReasonEmpty:
		entry.Advice = "Add an item of the kind in Coline, or choose a fuller workspace with --workspace."
	case route.Mutates && finding.Verdict == survey.NotChecked:
		entry.Advice = "--write tries those of tasks, events, notes and docs. Try the others once in a workspace that you can spare."
	}
	return entry
}

// inWords turns an identifier into words.
func inWords[Text ~string](identifier Text) string {
	return strings.ReplaceAll(string(identifier), "_", " ")
}
