package webmcp

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
	"github.com/colineapp/coline-gateway/upstream"
)

// workspaceShown returns the slug of the person's workspace that a page lies under, or "".
func (x *exchange) workspaceShown(p *person, page string) string {
	address, links := x.options.Config.SiteURL+page, x.options.Coline.Anonymous()
	for _, workspace := range p.workspaces {
		for _, name := range [...]string{workspace.Slug, workspace.ID} {
			home := strings.TrimSuffix(links.Link(upstream.WorkspaceLink, name), "/")
			if len(address) >= len(home) && strings.EqualFold(address[:len(home)], home) &&
				(len(address) == len(home) || strings.IndexByte("/?&", address[len(home)]) >= 0) {
				return workspace.Slug
			}
		}
	}
	return ""
}

// place fills in the workspace that the page shows, and keeps a write from going to any other.
func (t pageTool) place(ctx context.Context, coline *upstream.Session, arguments jsontext.Value, shown string) (jsontext.Value, error) {
	if shown == "" || !t.TakesWorkspace() {
		return arguments, nil
	}
	// The runner must read the same workspace as is read here, so both read the clean form.
	clean, err := schema.Conform(t.pageInput, arguments)
	if err != nil {
		return nil, toolkit.Refuse("%s", err)
	}
	named, err := toolkit.ReadArguments(clean)
	if err != nil {
		return nil, err
	}
	if named.Workspace == "" {
		return named.In(shown), nil
	}
	if t.Hints.ReadOnly {
		return clean, nil
	}
	slug, err := toolkit.WorkspaceSlug(ctx, coline, named.Workspace)
	if err == nil && slug != shown {
		err = toolkit.Refuse("workspace: this page shows %s, so nothing was changed in %s. Go to a page of that workspace first, or leave workspace out.",
			suggest.Quote(shown), suggest.Quote(slug))
	}
	return clean, err
}
