package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	maxWorkspacesPerPage = 2 * fanout.Width
	// Without a limit, a page has defaultHits, or more if each workspace would get fewer than leastDefaultShare.
	defaultHits       = 20
	leastDefaultShare = 5
)

type searchInput struct {
	Query     string     `json:"query" jsonschema:"Keywords, or a task's key."`
	Workspace string     `json:"workspace,omitzero" jsonschema:"Default: all."`
	Types     []itemKind `json:"types,omitzero" enum:"file,doc,note,task,message,mail" jsonschema:"doc and note mean file."`
	Limit     int        `json:"limit,omitzero" min:"1" max:"50" jsonschema:"Default about 20."`
	Cursor    string     `json:"cursor,omitzero" max:"100000"`
}

type searchResults struct {
	Results []searchResult `json:"results"`
	listEnd
}

var searchItems = define(toolkit.Spec{
	Name: "search",
	Description: "Find docs, notes, files, tasks, messages and mail by keyword; not calendar events. " +
		"Open a result with fetch. If complete is false, more may match: see note and next_cursor.",
	Scope:       scope.WorkspaceRead,
	Listed:      toolkit.AtMCP,
	Calls:       1,
	MoreCalls:   fmt.Sprintf("Without workspace: one to list them, and one for each workspace, up to %d a page.", maxWorkspacesPerPage),
	ReadsByPost: true,
	Does:        slices.Concat(openingAny, listingFiles),
	Spans:       true,
	Examples: []string{
		"search everything for a keyword", "find anything that mentions the launch", "where did we discuss pricing",
		"look across the whole workspace for a topic", "find the doc about onboarding", "search chat messages for a phrase",
		"locate a file by name", "what do we have on this customer", "where is the policy written down",
		"did somebody say something about the outage", "find my notes on a subject", "global full-text search",
		"look for information about a project", "where is that thing about the budget", "is there anything on this subject",
	},
}, func(ctx context.Context, call *toolkit.Call, in searchInput) (searchResults, error) {
	for i, kind := range in.Types {
		if kind == docItem || kind == noteItem { // a hit does not say which kind of file it is
			in.Types[i] = fileItem
		}
	}
	if words.Query(in.Query) == "" {
		return searchResults{}, toolkit.Refuse("query: has nothing but invisible characters.")
	}
	if err := in.refuseBarredTypes(ctx, call); err != nil {
		return searchResults{}, err
	}
	query := in.query()
	progress, err := in.progress(ctx, call, query)
	if err != nil {
		return searchResults{}, err
	}
	// Each workspace is asked for its share of the page and all that it gives is returned, so Coline's
	// own cursors say exactly where to go on.
	asked := progress.take(min(maxWorkspacesPerPage, cmp.Or(in.Limit, maxWorkspacesPerPage)))
	var note toolkit.Note
	keyed := in.keyedResults(ctx, call, asked, &note)
	query.Limit = max(1, (cmp.Or(in.Limit, max(defaultHits, leastDefaultShare*len(asked)))-len(keyed))/max(len(asked), 1))
	pages := fanout.Each(asked, func(at searchPlace) (upstream.SearchPage, error) {
		query := query
		query.Cursor = at.Cursor
		return call.Coline.Search(ctx, at.Workspace, query)
	})
	if err := fanout.ErrIfAllFailed(pages); err != nil && !progress.hasHope() && len(keyed) == 0 {
		return searchResults{}, in.explain(err)
	}
	results := in.mergeHits(ctx, call, asked, pages, &note)
	searchLinks(call).keepLinksOf(ctx, results)
	results = slices.Insert(slices.DeleteFunc(results, func(r searchResult) bool {
		return slices.ContainsFunc(keyed, func(k searchResult) bool { return k.ref == r.ref })
	}), 0, keyed...)
	progress.advance(asked, pages, &note)
	if (len(in.Types) == 0 || slices.Contains(in.Types, mailItem)) && !call.Served.Has(upstream.Get.On(upstream.KindMail)) {
		note.Add("Mail may not have been searched, and cannot be opened: this Coline does not serve it to the gateway.")
	}
	end := listEnd{Complete: len(progress.Waiting) == 0 && note == "", Note: note}
	if len(progress.Waiting) > 0 {
		end.NextCursor, err = encodeCursor(progress)
	}
	return searchResults{results, end}, err
})

func (in searchInput) query() upstream.SearchQuery {
	query := upstream.SearchQuery{Words: words.Query(in.Query)}
	for _, kind := range slices.Compact(slices.Sorted(slices.Values(in.Types))) {
		query.Kinds = append(query.Kinds, sourceKinds[kind])
	}
	return query
}

// progress returns where the search stands: at the cursor, or at the start of each workspace.
func (in searchInput) progress(ctx context.Context, call *toolkit.Call, query upstream.SearchQuery) (*searchProgress, error) {
	workspace, err := toolkit.WorkspaceSlug(ctx, call.Coline, in.Workspace)
	if err != nil {
		return nil, err
	}
	progress := &searchProgress{Search: fingerprint(words.Searchable(query.Words), fmt.Sprint(query.Kinds), workspace)}
	if in.Cursor != "" {
		return progress, progress.resume(in.Cursor)
	}
	slugs, err := slugsOrAll(ctx, call, workspace)
	progress.Waiting = convert(slugs, func(slug string) searchPlace { return searchPlace{Workspace: slug} })
	return progress, err
}

func (in searchInput) explain(err error) error {
	if slices.Contains(in.Types, mailItem) && upstream.RefusesKinds(err) {
		return toolkit.Refuse("types: this Coline cannot search by the type mail. Leave types out; any mail that it finds is then among the results.")
	}
	return err
}
