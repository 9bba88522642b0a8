package webmcp

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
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

// onPageOf returns the tool for a page that shows a workspace, or none: that workspace is the default, and a write
// can go to no other.
func onPageOf(shown string, t *toolkit.Tool) *toolkit.Tool {
	if shown == "" || !t.TakesWorkspace() {
		return t
	}
	placed := t.Wrap(func(next toolkit.Func) toolkit.Func {
		return func(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (any, error) {
			named, err := toolkit.ReadArguments(arguments)
			switch {
			case err != nil:
				return nil, err
			case named.Workspace == "":
				arguments = named.In(shown)
			case !t.Hints.ReadOnly:
				if err := checkShown(ctx, call, named.Workspace, shown); err != nil {
					return nil, err
				}
			}
			return next(ctx, call, arguments)
		}
	})
	placed.Input = withOptionalWorkspace(t)
	return placed
}

func checkShown(ctx context.Context, call *toolkit.Call, named, shown string) error {
	slug, err := toolkit.WorkspaceSlug(ctx, call.Coline, named)
	if err != nil || slug == shown {
		return err
	}
	return toolkit.Refuse("workspace: this page shows %s, so nothing was changed in %s. Go to a page of that workspace first, or leave workspace out.",
		suggest.Quote(shown), suggest.Quote(slug))
}
