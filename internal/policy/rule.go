package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// effect is the setting that a rule was written with.
type effect string

const (
	readOnly        effect = "read_only"
	hide            effect = "hide"
	requireApproval effect = "require_approval"
	limit           effect = "limit"
	allow           effect = "allow"
)

// rule is one name in a setting.
type rule struct {
	effect  effect
	section *section
	// name is written, folded.
	written, name string
	perMinute     int

	// area is set for area.action and area.*, of which the second has no action.
	area   upstream.Area
	action upstream.Action
	// operations are those of the built-in tool that the rule names.
	operations []upstream.Operation
}

// String is the rule as an operator would look for it.
func (r *rule) String() string {
	text := strings.TrimSpace(string(r.effect) + " " + r.written)
	if r.effect == limit {
		text += fmt.Sprint(" ", r.perMinute)
	}
	return r.section.within(text)
}

func (s *section) within(text string) string {
	if s.label == "" {
		return text
	}
	return s.label + " { " + text + " }"
}

// AreaNamed reads an area's name in any letter case. It returns "" for any other word.
func AreaNamed(name string) upstream.Area {
	switch area := upstream.Area(words.Fold(name)); {
	case area == "taskboards": // the catalog's word for it
		return upstream.AreaTasks
	case slices.Contains(upstream.Areas, area):
		return area
	}
	return ""
}

func (p *Policy) parseRule(s *section, effect effect, written string) (*rule, error) {
	r := &rule{effect: effect, section: s, written: written, name: words.Fold(written)}
	setting := strings.Join(strings.Fields("policy "+s.label+" "+string(effect)), " ")
	prefix, suffix, dotted := strings.Cut(written, ".")
	switch tool := p.toolNamed(written); {
	case dotted && (prefix == "" || suffix == "" || strings.Contains(prefix, "*") || suffix != "*" && strings.Contains(suffix, "*")):
		return r, fmt.Errorf("%s: %s will not do; write an area like mail.send or mail.*, an app's tool like crm.add_contact, or all of them like crm.*",
			setting, suggest.Quote(written))
	case dotted:
		if action := upstream.Action(words.Fold(suffix)); suffix == "*" || slices.Contains(upstream.Actions, action) {
			r.area, r.action = AreaNamed(prefix), upstream.Action(strings.TrimSuffix(string(action), "*"))
		}
		p.warnIfUnmatched(r)
	case strings.HasPrefix(strings.ToLower(written), ImportedPrefix):
		p.named[r.name] = append(p.named[r.name], r)
	case tool != nil:
		r.operations = reachOf(tool)
	case AreaNamed(written) != "":
		return r, fmt.Errorf("%s: %s is an area; write %s.* for all of it, or one action like %[3]s.read", setting, suggest.Quote(written), AreaNamed(written))
	default:
		names := make([]string, len(p.builtIn))
		for i, tool := range p.builtIn {
			names[i] = tool.Name
		}
		return r, fmt.Errorf("%s: there is no tool %s.%s An area is written like mail.*, an imported operation's name begins with %s, and an app's tool is written app.tool",
			setting, suggest.Quote(written), suggest.DidYouMean(written, names), ImportedPrefix)
	}
	return r, nil
}

// reachOf lists what a rule on a tool covers. A tool that spans areas is more than any one of its parts,
// so a rule on it leaves their tools alone.
func reachOf(tool *toolkit.Tool) (reach []upstream.Operation) {
	if tool.Spans {
		return nil
	}
	for _, op := range tool.Does {
		if reach = append(reach, op); op.Verb == upstream.Delete {
			reach = append(reach, op.Includes()...) // to delete a doc is to trash its file
		}
	}
	return reach
}

// warnIfUnmatched cannot refuse: any name with a dot may be that of an app which is installed later.
func (p *Policy) warnIfUnmatched(r *rule) {
	if r.area != "" {
		if !slices.ContainsFunc(p.builtIn, func(t *toolkit.Tool) bool { return slices.ContainsFunc(t.Does, r.covers) }) {
			p.warnings = append(p.warnings, fmt.Sprintf("%s: none of the gateway's tools has the action %s in the area %s.", r, r.action, r.area))
		}
		return
	}
	var known []string
	for _, area := range upstream.Areas {
		known = append(known, string(area)+".*")
		for _, action := range upstream.Actions {
			known = append(known, string(area)+"."+string(action))
		}
	}
	for _, tool := range p.builtIn {
		if _, suffix, _ := strings.Cut(r.name, "."); suffix == words.Fold(tool.Name) {
			known = []string{tool.Name}
		}
	}
	app, _, _ := strings.Cut(r.written, ".")
	p.warnings = append(p.warnings, fmt.Sprintf("%s: this is not an area with an action, so it holds only for an installed app named %s.%s",
		r, app, suggest.DidYouMean(r.written, known)))
}

// covers reports whether the rule is about an operation.
func (r *rule) covers(op upstream.Operation) bool {
	if r.area != "" {
		return r.area == op.Area && (r.action == "" || r.action == op.Action())
	}
	return slices.Contains(r.operations, op)
}

// mayCover also counts what an operation can amount to, as trashing a file can delete a doc.
func (r *rule) mayCover(op upstream.Operation) bool {
	return r.covers(op) || slices.ContainsFunc(op.Includes(), r.covers)
}

// coversAny reports whether the rule is about some read, or about some change.
func (r *rule) coversAny(reads bool) bool {
	if r.area != "" {
		return r.action == "" || reads == (r.action == upstream.ActionRead)
	}
	return slices.ContainsFunc(r.operations, func(op upstream.Operation) bool { return reads == (op.Action() == upstream.ActionRead) })
}

// names reports whether the rule names a tool itself, the tool that runs it, or its app.
func (r *rule) names(s *Subject) bool {
	switch {
	case r.name == s.via:
		return true
	case r.area == "" || s.app == "":
		return r.name == s.name || s.app != "" && r.name == s.app+".*"
	}
	// An app that has an area's name shares its restrictions, and must not gain by what the area is allowed.
	return r.effect != allow && AreaNamed(s.app) == r.area && (r.action == "" || r.action == s.Tool.Action() || r.name == s.name)
}
