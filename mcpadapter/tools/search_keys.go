package tools

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

// tasksWithKey looks a key up in each of the workspaces. Its error says why one may have been missed.
func tasksWithKey(ctx context.Context, call *toolkit.Call, workspaces []string, key string) (found []foundTask, doubt error) {
	for _, outcome := range fanout.Each(workspaces, func(workspace string) ([]*taskLookup, error) {
		keys, err := keysNamed(ctx, call, workspace, key)
		return placesIn(call, workspace).lookUpKeys(ctx, keys), err
	}) {
		doubt = cmp.Or(doubt, outcome.Err)
		for _, l := range outcome.Result {
			switch {
			case l.isFound():
				found = append(found, l.task)
			case errors.Is(l.err, errPastTheCap):
				doubt = cmp.Or(doubt, toolkit.Refuse("%s %s", suggest.Quote(key), pastTheCap))
			case !errors.Is(l.err, errNoSuchTask):
				doubt = cmp.Or(doubt, l.err)
			}
		}
	}
	return found, doubt
}

func (t *foundTask) ref() itemRef {
	return itemRef{kind: taskItem, workspace: t.workspace, id: t.ID, within: t.board.ID}
}

// refToKey is for fetch, which takes a key only if it names one task.
func refToKey(ctx context.Context, call *toolkit.Call, key, workspace string) (itemRef, error) {
	if err := taskItem.allow(call, "id"); err != nil {
		return itemRef{}, err
	}
	slugs, err := slugsOrAll(ctx, call, workspace)
	if err != nil {
		return itemRef{}, err
	}
	switch found, doubt := tasksWithKey(ctx, call, slugs, key); len(found) {
	case 1:
		return found[0].ref(), nil
	case 0:
		return itemRef{}, cmp.Or(doubt, toolkit.Refuse("id: %s is not an id from search, nor the key of a task that this person can see.", suggest.Quote(key)))
	default:
		return itemRef{}, toolkit.Refuse("id: several tasks have the key %s. Pass one of: %s.", suggest.Quote(key),
			convert(found[:min(len(found), maxNamesShown)], func(t foundTask) string { return t.ref().String() }))
	}
}

// keyedResults are the tasks whose key the query is, which Coline's search is not known to find.
func (in searchInput) keyedResults(ctx context.Context, call *toolkit.Call, asked []searchPlace, note *toolkit.Note) []searchResult {
	if !mayBeKey(in.Query) || len(in.Types) > 0 && !slices.Contains(in.Types, taskItem) || taskItem.allow(call, "types") != nil {
		return nil
	}
	fresh := where(asked, func(at searchPlace) bool {
		return at.Cursor == "" && !at.Failed && taskItem.barred(ctx, call, at.Workspace) == nil
	})
	found, doubt := tasksWithKey(ctx, call, convert(fresh, func(at searchPlace) string { return at.Workspace }), in.Query)
	if doubt != nil {
		note.Add("A task with this key may be missing. %s", toolkit.Explain(doubt).Message)
	}
	return convert(found, func(t foundTask) searchResult {
		ref := itemRef{kind: taskItem, workspace: t.workspace, id: t.ID}
		return searchResult{ID: ref.String(), Title: excerpt(keyAndTitle(&t.Task)), Snippet: shortened(t.Description, snippetLength), URL: t.link(call), ref: ref}
	})
}
