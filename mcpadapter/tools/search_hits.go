package tools

import (
	"cmp"
	"context"
	"slices"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	untitled = "Untitled"

	// In characters.
	madeTitleLength = 80
	snippetLength   = 300
)

var sourceKinds = map[itemKind]upstream.SourceKind{
	fileItem: upstream.FileSource, taskItem: upstream.TaskSource, messageItem: upstream.MessageSource, mailItem: upstream.MailSource,
}

type searchResult struct {
	ID      string `json:"id" jsonschema:"For fetch. It begins with the type and the workspace."`
	Title   string `json:"title"`
	Snippet string `json:"snippet,omitzero"`
	URL     string `json:"url"`

	ref            itemRef
	score          float64
	linkedByColine bool
}

// mergeHits returns the hits that the caller may see, the best first, each item once.
func (in searchInput) mergeHits(ctx context.Context, call *toolkit.Call, asked []searchPlace, pages []fanout.Outcome[upstream.SearchPage], note *toolkit.Note) []searchResult {
	results := []searchResult{}
	seen := map[itemRef]bool{}
	for i, page := range pages {
		if page.Err != nil {
			continue
		}
		filter := in.filter(ctx, call, asked[i].Workspace, note)
		for _, hit := range page.Result.Hits {
			ref := refToHit(asked[i].Workspace, hit)
			if seen[ref] || !filter.passes(ref.kind, note) {
				continue
			}
			seen[ref] = ref.id != ""
			if filter.withoutText[ref.kind] {
				if hit.Snippet = ""; ref.kind == messageItem {
					hit.Title = "Message" // Coline's could be its start, or the title of its task
				}
			}
			result := searchResult{
				ID: ref.String(), Title: cmp.Or(hit.Title, titleFrom(hit.Snippet), untitled),
				URL: cmp.Or(call.Coline.Absolute(hit.URL), ref.hitLink(call)), ref: ref, score: hit.Score, linkedByColine: ref.id != "" && call.Coline.Absolute(hit.URL) != "",
			}
			if snippet := shortened(hit.Snippet, snippetLength); snippet != result.Title {
				result.Snippet = snippet
			}
			results = append(results, result)
		}
	}
	slices.SortStableFunc(results, func(a, b searchResult) int { return cmp.Compare(b.score, a.score) })
	return results
}

func refToHit(workspace string, hit upstream.SearchHit) itemRef {
	ref := itemRef{workspace: workspace, id: hit.SourceID}
	for kind, source := range sourceKinds {
		if source == hit.Kind {
			ref.kind = kind
		}
	}
	if ref.kind == mailItem {
		ref.within = hit.AccountID
	}
	if !ref.isWhole() {
		ref.kind, ref.within = otherItem, cmp.Or(string(hit.Kind), "unknown")
	}
	return ref
}

// hitLink is for a hit that came without a link. It leads to the workspace if the item's own page needs more
// than a hit says.
func (r itemRef) hitLink(call *toolkit.Call) string {
	switch r.kind {
	case fileItem:
		return call.Coline.Link(upstream.FileLink, r.workspace, r.id)
	case taskItem:
		return call.Coline.Link(upstream.TaskLink, r.workspace, r.within, r.id)
	case messageItem:
		return call.Coline.Link(upstream.MessageLink, r.workspace, "", r.id)
	case mailItem:
		return call.Coline.Link(upstream.MailThreadLink, r.workspace, r.within, r.id)
	}
	return call.Coline.Link(upstream.WorkspaceLink, r.workspace)
}

// titleFrom makes a title for what has none, such as a message.
func titleFrom(text string) string {
	return shortened(text, madeTitleLength)
}

func shortened(text string, characters int) string {
	return onOneLine(words.Shorten(text, characters))
}
