package pages

import (
	"strings"

	"github.com/colineapp/coline-gateway/upstream"
)

// Access is what an app can do, in plain words.
type Access struct {
	// Reading is what is left of Full if the person chooses read only.
	Full, Reading []Permission
	CanChange     bool
}

// Permission is what an app can do in one area of Coline.
type Permission struct {
	Area, Words string
}

// Rules say whether an app can do something, and whether the person is then asked each time.
type Rules func(upstream.Operation) (allowed, asks bool)

// ability is a verb and its object, true of an app that can do any of the operations.
type ability struct {
	verb, object string
	operations   []upstream.Operation
}

func can(verb, object string, do upstream.Verb, kinds ...upstream.Kind) ability {
	a := ability{verb: verb, object: object}
	for _, kind := range kinds {
		a.operations = append(a.operations, do.On(kind))
		if do == upstream.Get {
			a.operations = append(a.operations, upstream.List.On(kind))
		}
	}
	return a
}

var areas = []struct {
	name      string
	abilities []ability
}{
	{"Workspaces", []ability{
		can("see", "workspaces and teammates", upstream.Get, upstream.KindWorkspace, upstream.KindMember),
	}},
	{"Mail", []ability{
		can("read", "your mail", upstream.Get, upstream.KindMail),
		can("organize", "your mail", upstream.Update, upstream.KindMail),
		can("send", "mail as you", upstream.Send, upstream.KindMail),
	}},
	{"Messages", []ability{
		can("read", "your channels and direct messages", upstream.Get, upstream.KindMessage),
		can("post", "as you", upstream.Send, upstream.KindMessage),
		can("edit", "messages", upstream.Update, upstream.KindMessage),
		can("react to", "messages", upstream.Create, upstream.KindReaction),
		can("pin", "messages", upstream.Create, upstream.KindPin),
		can("delete", "messages", upstream.Delete, upstream.KindMessage),
	}},
	{"Tasks", []ability{
		can("read", "tasks", upstream.Get, upstream.KindTask),
		can("create", "tasks", upstream.Create, upstream.KindTask),
		can("change", "tasks", upstream.Update, upstream.KindTask),
		can("delete", "tasks", upstream.Delete, upstream.KindTask),
	}},
	{"Calendar", []ability{
		can("see", "events", upstream.Get, upstream.KindEvent),
		can("schedule", "events", upstream.Create, upstream.KindEvent),
		can("change", "events", upstream.Update, upstream.KindEvent),
		can("answer", "events", upstream.Update, upstream.KindResponse),
		can("delete", "events", upstream.Delete, upstream.KindEvent),
	}},
	{"Docs", []ability{
		can("read", "docs", upstream.Get, upstream.KindDoc),
		can("create", "docs", upstream.Create, upstream.KindDoc),
		can("edit", "docs", upstream.Update, upstream.KindDoc),
		can("delete", "docs", upstream.Delete, upstream.KindDoc),
	}},
	{"Notes", []ability{
		can("read", "notes", upstream.Get, upstream.KindNote),
		can("create", "notes", upstream.Create, upstream.KindNote),
		can("edit", "notes", upstream.Update, upstream.KindNote),
		can("delete", "notes", upstream.Delete, upstream.KindNote),
	}},
	{"Sheets", []ability{
		can("read", "sheets", upstream.Get, upstream.KindSheet, upstream.KindSheetRow),
		can("add rows to", "sheets", upstream.Create, upstream.KindSheetRow),
	}},
	{"Drive", []ability{
		can("see", "files", upstream.Get, upstream.KindFile),
		can("upload", "files", upstream.Create, upstream.KindFile),
		can("move", "files", upstream.Update, upstream.KindFile),
		can("trash", "files", upstream.Delete, upstream.KindFile),
	}},
	{"Code", []ability{
		can("search", "repositories", upstream.Get, upstream.KindRepository, upstream.KindSourceCode),
		can("see", "coding sessions", upstream.Get, upstream.KindCodeSession),
		can("start", "coding sessions", upstream.Create, upstream.KindCodeSession),
	}},
	{"All tools", []ability{
		can("read", "through installed apps and the rest of Coline's API", upstream.Get, upstream.KindAppTool),
		can("make changes", "through installed apps and the rest of Coline's API", upstream.Update, upstream.KindAppTool),
	}},
}

// AccessOf words what the rules allow.
func AccessOf(rules Rules) Access {
	profile := []Permission{{"Profile", "See your name and email address"}}
	access := Access{Full: profile, Reading: profile}
	for _, area := range areas {
		var full, reading []ability
		for _, a := range area.abilities {
			held, reads := a.under(rules)
			switch {
			case held.verb == "":
			case reads:
				full, reading = append(full, held), append(reading, held)
			default:
				full, access.CanChange = append(full, held), true
			}
		}
		access.Full, access.Reading = appendArea(access.Full, area.name, full), appendArea(access.Reading, area.name, reading)
	}
	return access
}

// under returns the ability as an app has it, or the zero value.
func (a ability) under(rules Rules) (held ability, reads bool) {
	reads = a.operations[0].Action() == upstream.ActionRead
	for _, operation := range a.operations {
		switch allowed, asks := rules(operation); {
		case allowed && !asks:
			return a, reads
		case allowed:
			held = ability{verb: a.verb, object: a.object + " if you approve each time"}
		}
	}
	return held, reads
}

// appendArea names an object once for the verbs that share it: "Read, create and change tasks".
func appendArea(permissions []Permission, area string, abilities []ability) []Permission {
	var clauses, verbs []string
	for i, a := range abilities {
		if i+1 < len(abilities) && abilities[i+1].object == a.object {
			verbs = append(verbs, a.verb)
			continue
		}
		clause := a.verb + " " + a.object
		if verbs != nil {
			clause = strings.Join(verbs, ", ") + " and " + clause
		}
		clauses, verbs = append(clauses, clause), nil
	}
	if clauses == nil {
		return permissions
	}
	words := strings.Join(clauses, "; ")
	return append(permissions, Permission{area, strings.ToUpper(words[:1]) + words[1:]})
}
