package doctor

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/colineapp/coline-gateway/caddymodule/doctor/survey"
)

const (
	pageWidth   = 110
	nameWidth   = 24
	statusWidth = 15
	detailWidth = pageWidth - nameWidth - statusWidth - len("  x ")
)

var marks = map[Outcome]string{passed: "✓", warning: "!", fault: "✗", unchecked: "?"}

type page struct {
	strings.Builder
	section string
}

// Text lays the report out for a terminal.
func (r *Report) Text() string {
	var p page
	for _, check := range r.Checks {
		_, name, _ := strings.Cut(check.ID, ".")
		p.heading(strings.TrimSuffix(sections[check.place()].title+" at "+check.Node, " at "))
		lead := fmt.Sprintf("  %s %-*s", marks[check.Status], nameWidth, inWords(name))
		p.wrap(lead, check.Detail)
		p.remedy(blank(lead), check.Remedy)
	}
	for _, tool := range r.Tools {
		p.heading("Tools: " + tool.Area)
		p.feature(tool)
	}
	for _, event := range r.Events {
		p.heading("Events")
		p.feature(event)
	}
	p.routes(r.Routes)
	for _, line := range r.Lines {
		p.heading("Lines to paste into the coline block")
		p.WriteString("  " + line + "\n")
	}
	p.heading("Summary")
	p.tally("Tools", r.Tools)
	p.tally("Events", r.Events)
	fmt.Fprintf(&p.Builder, "  %-8s%d\n", "Faults", r.Faults)
	return strings.TrimPrefix(p.String(), "\n")
}

func (p *page) heading(section string) {
	if section != p.section {
		p.section = section
		p.WriteString("\n" + section + "\n")
	}
}

func blank(lead string) string {
	return strings.Repeat(" ", utf8.RuneCountInString(lead))
}

// wrap writes text after lead, and keeps its further lines under its first.
func (p *page) wrap(lead, text string) {
	line, indent := lead, blank(lead)
	for i, word := range strings.Fields(text) {
		if i > 0 && utf8.RuneCountInString(line+word) > pageWidth {
			p.WriteString(strings.TrimRight(line, " ") + "\n")
			line = indent
		}
		line += word + " "
	}
	p.WriteString(strings.TrimRight(line, " ") + "\n")
}

func (p *page) remedy(indent string, remedy Remedy) {
	if remedy.Advice != "" {
		p.wrap(indent+"→ ", remedy.Advice)
	}
	if remedy.Setting != "" {
		p.WriteString(indent + "    " + remedy.Setting + "\n") // whole, to be copied
	}
}

func markOf(status survey.Verdict, atFault bool) string {
	switch {
	case atFault:
		return marks[fault]
	case status == survey.Works:
		return marks[passed]
	case status == survey.NotChecked:
		return marks[unchecked]
	}
	return marks[warning]
}

// feature keeps to one line where it can: the route's own entry says the rest, once.
func (p *page) feature(f Feature) {
	detail := strings.TrimPrefix(f.Detail, f.Name+": ")
	if route, _, named := strings.Cut(f.Detail, ": "); named && len(detail) > detailWidth {
		detail = "see " + route + " under Routes"
	}
	if f.Hidden {
		detail = "(hidden by policy) " + detail
	}
	p.wrap(fmt.Sprintf("  %s %-*s%-*s", markOf(f.Status, f.Fault), nameWidth, f.Name, statusWidth, inWords(f.Status)), detail)
}

// routes lists those with something to say, faults first, together where the same is to be said of them.
func (p *page) routes(routes []Route) {
	type group struct {
		mark, finding string
		remedy        Remedy
	}
	var groups []group
	names := map[group][]string{}
	for _, route := range routes {
		g := group{markOf(route.Verdict, route.Fault), inWords(route.Verdict) + ": " + route.Reason, route.Remedy}
		emptyLists := slices.DeleteFunc(slices.Clone(route.Unseen), func(path string) bool { return !strings.HasSuffix(path, "[]") })
		switch {
		case route.Verdict == survey.FieldsDiffer:
			g.finding = "fields differ in Coline's " + string(route.Basis) + ":\n" + strings.Join(route.Differences, "\n")
		case route.Verdict != survey.Works:
		case len(emptyLists) > 0:
			g.mark, g.finding = marks[unchecked], "works, but empty lists were not checked: "+strings.Join(emptyLists, ", ")
		default:
			continue
		}
		if names[g] == nil {
			groups = append(groups, g)
		}
		names[g] = append(names[g], route.Name)
	}
	for _, outcome := range []Outcome{fault, warning, unchecked} {
		for _, g := range slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return g.mark != marks[outcome] }) {
			p.heading("Routes")
			p.wrap("  "+g.mark+" ", strings.Join(names[g], ", "))
			for line := range strings.Lines(g.finding) {
				p.wrap("      ", line)
			}
			p.remedy("      ", g.remedy)
		}
	}
}

func (p *page) tally(what string, features []Feature) {
	counts := map[survey.Verdict]int{}
	for _, feature := range features {
		counts[feature.Status]++
	}
	var parts []string
	for _, status := range slices.Backward(worstFirst) {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%s %d", inWords(status), counts[status]))
		}
	}
	if parts != nil {
		fmt.Fprintf(&p.Builder, "  %-8s%s\n", what, strings.Join(parts, ", "))
	}
}
