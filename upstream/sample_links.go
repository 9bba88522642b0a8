package upstream

import (
	"context"
	"slices"
	"strings"
)

// maxSearchWords keeps a search for a message to its beginning.
const maxSearchWords = 6

// LinkSample is the address that Coline's search gave for an item that a list has shown too.
type LinkSample struct {
	Kind *LinkKind
	// Address has no origin if it is on the site.
	Address string
	// Values has one for each of the kind's parameters.
	Values []string
	// Names are what the item, and the places that could hold it, are called. A link has no parameter for them.
	Names []string
}

// linkEvidence is what a sampler has seen of the items that search can find.
type linkEvidence struct {
	items []linkedItem
	hits  []object
	// places are the slugs and prefixes of channels, drives and boards.
	places []string
}

type linkedItem struct {
	kind *LinkKind
	// ids follow the workspace among the kind's parameters. The last is the item's own.
	ids   []string
	words string
}

func (e *linkEvidence) learn(route *Route, from Sample, item object) {
	text := func(field string) string { value, _ := item[field].(string); return value }
	add := func(kind *LinkKind, named string, within ...string) {
		words := strings.Fields(named)
		e.items = append(e.items, linkedItem{kind, append(within, text("id")), strings.Join(words[:min(len(words), maxSearchWords)], " ")})
	}
	switch route {
	case routeBoards.Route, routeChannels.Route, routeDrives.Route:
		e.places = append(e.places, text("slug"), text("identifierPrefix"))
	case routeTasks.Route:
		add(TaskLink, text("title"), from["taskboardId"])
	case routeDocs.Route:
		add(DocLink, text("title"))
	case routeNotes.Route:
		add(NoteLink, text("title"))
	case routeSheets.Route:
		add(SheetLink, text("title")+" "+text("name"))
	case routeDriveFiles.Route:
		if !slices.Contains([]string{"doc", "note", "sheet", "taskboard", "folder"}, strings.TrimPrefix(text("fileType"), ".")) {
			add(FileLink, text("name"))
		}
	case routeChannelMessages.Route, routeDMMessages.Route:
		add(MessageLink, text("plaintext"), from["channelId"]+from["dmId"])
	case routeMailThreads.Route:
		add(MailThreadLink, text("subject"), text("accountId"))
	}
}

// hitOn returns the search hit on an item, or nil.
func (e *linkEvidence) hitOn(item linkedItem) object {
	if i := slices.IndexFunc(e.hits, func(hit object) bool { return hit["sourceId"] == item.ids[len(item.ids)-1] }); i >= 0 {
		return e.hits[i]
	}
	return nil
}

// Links searches once for each kind of item that the lists have shown and no search has found yet. It returns
// the addresses in all hits so far, also beside an error.
func (s *Sampler) Links(ctx context.Context) (samples []LinkSample, err error) {
	seen := &s.links
	for _, kind := range linkKinds {
		first := slices.IndexFunc(seen.items, func(item linkedItem) bool { return item.kind == kind && item.words != "" })
		found := slices.ContainsFunc(seen.items, func(item linkedItem) bool { return item.kind == kind && seen.hitOn(item) != nil })
		if first >= 0 && !found && err == nil {
			_, err = s.Read(ctx, routeSearch.Route, Sample{"workspaceSlug": s.Workspace(), wordsValue: seen.items[first].words}, SamplePageSize)
		}
	}
	for _, item := range seen.items {
		given, _ := seen.hitOn(item)["url"].(string)
		if address := s.session.Absolute(given); address != "" {
			if path, onSite := strings.CutPrefix(address, s.session.client.site.String()+"/"); onSite {
				address = "/" + path
			}
			samples = append(samples, LinkSample{item.kind, address, append([]string{s.Workspace()}, item.ids...), append(slices.Clone(seen.places), item.words)})
		}
	}
	return samples, err
}
