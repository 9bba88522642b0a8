package tools

import (
	"context"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

const maxLinksRemembered = 2000

// linkMemory holds the links that Coline's search gave one person, since their form is not published.
type linkMemory struct {
	memory
	call *toolkit.Call
}

func searchLinks(call *toolkit.Call) linkMemory {
	return linkMemory{newMemory(call.Store, secret.ID(call.Coline.PersonID()), "links", maxLinksRemembered), call}
}

func (m linkMemory) itemAt(ctx context.Context, link string) (itemRef, bool) {
	return parseItemRef(m.recall(ctx, fingerprint(m.call.Coline.Absolute(link)))[0])
}
