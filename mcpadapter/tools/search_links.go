package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/toolkit"
)

const maxLinksRemembered = 2000

// linkMemory holds the links that Coline's search gave one person, since their form is not published.
type linkMemory struct {
	*memory
	call *toolkit.Call
}

func searchLinks(call *toolkit.Call) linkMemory {
	return linkMemory{newMemory(call, call.Coline.PersonID(), "links", maxLinksRemembered), call}
}

// keepLinksOf remembers the results whose links are Coline's own.
func (m linkMemory) keepLinksOf(ctx context.Context, results []searchResult) {
	items := map[string]int{}
	for _, result := range results {
		items[result.URL]++
	}
	for _, result := range results {
		if !result.linkedByColine {
			continue
		}
		m.learn(result.ID, string(m.call.Keys.Seal([]byte(result.URL), m.purpose(result.ID))))
		if items[result.URL] > 1 {
			result.ID = "" // a page that several hits share names none of them
		}
		m.learn(fingerprint(result.URL), result.ID)
	}
	m.save(ctx)
}

func (m linkMemory) itemAt(ctx context.Context, link string) (itemRef, bool) {
	return parseItemRef(m.recall(ctx, fingerprint(m.call.Coline.Absolute(link)))[0])
}

// linkTo is empty if no search gave one.
func (m linkMemory) linkTo(ctx context.Context, ref itemRef) string {
	if ref.kind == taskItem {
		ref.within = "" // a hit names no board
	}
	link, _ := m.call.Keys.Open([]byte(m.recall(ctx, ref.String())[0]), m.purpose(ref.String())) // nothing was kept, or under a key now retired
	return string(link)
}

// purpose ties a link to this person and item. It is sealed because it may spell out a title.
func (m linkMemory) purpose(item string) string {
	return "link " + m.call.Coline.PersonID() + " " + item
}
