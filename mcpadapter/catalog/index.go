package catalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog/rank"
	"github.com/colineapp/coline-gateway/upstream"
)

// toolIndex is an immutable set of entries, to look up by name or to search.
type toolIndex struct {
	all []*entry
	// listed holds those that some caller may get, in the order of ranking's documents.
	listed  []*entry
	ranking func() *rank.Index // made at the first search
	byName  map[string]*entry  // folded
}

func newToolIndex(entries []*entry) *toolIndex {
	index := &toolIndex{all: entries, byName: make(map[string]*entry, len(entries))}
	for _, e := range entries {
		index.byName[words.Fold(e.tool.Name)] = e
		if !e.needsAllowWrites {
			index.listed = append(index.listed, e)
		}
	}
	index.ranking = sync.OnceValue(index.newRanking)
	return index
}

func (index *toolIndex) newRanking() *rank.Index {
	documents := make([]rank.Document, len(index.listed))
	for i, e := range index.listed {
		documents[i] = rank.Document{
			Name: strings.TrimPrefix(e.tool.Name, policy.ImportedPrefix), Text: e.text, Detail: e.detail, Examples: e.tool.Examples, Effect: e.rankEffect(),
		}
	}
	return rank.NewIndex(documents)
}

// rankEffect tells apart the tools that MCP's one hint calls destructive. Of an app's tool, only its
// name says whether it removes.
func (e *entry) rankEffect() rank.Effect {
	hints, verb := e.tool.Hints, upstream.Verb("")
	if len(e.tool.Does) > 0 {
		verb = e.tool.Does[0].Verb
	}
	switch {
	case hints.ReadOnly:
		return rank.Reads
	case !hints.Destructive:
		return rank.Adds
	case verb == upstream.Delete || rank.NamesRemoval(e.tool.Name):
		return rank.Removes
	case hints.OpenWorld && verb != upstream.Update, rank.NamesAddition(e.tool.Name):
		return rank.Sends
	}
	return rank.Overwrites
}

// lookUp takes a name in any letter case or style, and an imported operation's without its prefix.
func (index *toolIndex) lookUp(name string) *entry {
	return cmp.Or(index.byName[words.Fold(name)], index.byName[words.Fold(policy.ImportedPrefix+name)])
}

// matching returns the tools that keep accepts and that answer a query, best first; or all of them, if
// there is no query. If fits is false, none answers it well.
func matching(indexes []*toolIndex, query string, keep func(*entry) bool) (found []*entry, fits bool) {
	var all []*entry
	for _, index := range indexes {
		all = append(all, index.listed...)
	}
	if query == "" {
		return slices.DeleteFunc(all, func(e *entry) bool { return !keep(e) }), true
	}
	var named *entry
	rankings := make([]*rank.Index, len(indexes))
	for i, index := range indexes {
		rankings[i], named = index.ranking(), cmp.Or(named, index.lookUp(query))
	}
	numbers, fits := rank.Search(query, func(number int) bool { return keep(all[number]) }, rankings...)
	if named != nil && keep(named) {
		found, fits = append(found, named), true
	}
	for _, number := range numbers {
		if all[number] != named {
			found = append(found, all[number])
		}
	}
	return found, fits
}
