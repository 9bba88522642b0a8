package catalog

import (
	"cmp"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog/openapi"
)

// An imported operation must not be a way round a rule for a built-in tool. It takes on the rules of
// its twins: the tools that do the same to the same things. Where names leave doubt, it gets more
// twins and not fewer.

// deed is a set of things that can be done.
type deed uint8

const (
	reads deed = 1 << iota
	creates
	updates
	deletes
	writes = creates | updates | deletes
)

var verbs = map[deed]words.Set{
	creates: words.NewSet("create add send reply start import duplicate copy upsert"),
	updates: words.NewSet("update edit move rename set replace cancel upsert"),
	deletes: words.NewSet("delete remove trash purge destroy clear"),
}

var deedOfMethod = map[string]deed{http.MethodPut: updates, http.MethodPatch: updates, http.MethodDelete: deletes}

// reach holds, by a word in Coline's paths, the words in tool names for what lies there or within.
var reach = func() map[string][]string {
	const messages, files = "conversation message", "file doc note sheet row"
	stems := map[string][]string{}
	for word, things := range map[string]string{
		"taskboard": "board task", "board": "task", "calendar": "event", "schedule": "event", "member": "people", "me": "profile",
		"channel": messages, "dm": messages, "message": messages, "mail": "mailbox thread send status", "email": "mail",
		"drive": files, "file": files, "folder": files, "trash": files, "upload": "file",
		"doc": "file", "document": "doc file", "note": "file", "sheet": "row file", "spreadsheet": "sheet row file",
		"upstream": "repository code", "repository": "code",
	} {
		stems[words.Stem(word)] = words.Stems(things)
	}
	return stems
}()

var (
	pathParameter = regexp.MustCompile(`\{[^}]*\}`)
	batchWords    = words.NewSet("batch bulk")
	workspaceStem = words.Stem("workspace")
)

// relative is a built-in tool, as its name describes it: delete_task deletes a task.
type relative struct {
	*entry
	does   deed
	things []string
}

func relativesAmong(builtIn []*entry) []relative {
	relatives := make([]relative, len(builtIn))
	for i, e := range builtIn {
		name := slices.DeleteFunc(words.Stems(e.tool.Name), func(stem string) bool { return stem == "to" })
		r := relative{entry: e, does: reads, things: name[min(1, len(name)-1):]}
		if !e.tool.Hints.ReadOnly {
			r.does = cmp.Or(deedsIn(name[:1]), updates)
		}
		relatives[i] = r
	}
	return relatives
}

func deedsIn(stems []string) (named deed) {
	for d, spellings := range verbs {
		if spellings.HasAny(stems) {
			named |= d
		}
	}
	return named
}

// kin is how an imported operation stands to the built-in tools.
type kin struct {
	does  deed
	twins []string
	area  string
	batch bool
}

func kinOf(op openapi.Operation, relatives []relative) kin {
	literals := pathParameter.ReplaceAllString(op.Path, "")
	action := words.Stems(op.ID + " " + path.Base(literals))
	k := kin{does: reads, batch: batchWords.HasAny(action)}
	if op.Writes {
		k.does = cmp.Or(deedOfMethod[op.Method]|deedsIn(action), writes)
	}
	things := words.NewSet(literals + " " + op.ID)
	for _, stem := range words.Stems(literals + " " + op.ID) {
		for _, within := range reach[stem] {
			things[within] = true
		}
	}
	things[workspaceStem] = path.Base(literals) == "workspaces" // nearly every path begins with one

	related := slices.DeleteFunc(slices.Clone(relatives), func(r relative) bool {
		return slices.ContainsFunc(r.things, func(stem string) bool { return !things[stem] })
	})
	k.area = areaOf(op, related, relatives)
	if k.twins = doing(related, k.does); k.twins == nil && op.Writes {
		k.twins = doing(related, writes)
	}
	return k
}

func doing(relatives []relative, d deed) (names []string) {
	for _, r := range relatives {
		if r.does&d != 0 {
			names = append(names, r.tool.Name)
		}
	}
	return names
}

func areaOf(op openapi.Operation, related, all []relative) string {
	for _, r := range all {
		if slices.ContainsFunc(op.Tags, func(tag string) bool { return words.Stem(strings.ToLower(tag)) == words.Stem(r.area) }) {
			return r.area
		}
	}
	if len(related) > 0 {
		return related[0].area
	}
	return otherArea
}
