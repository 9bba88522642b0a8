package tools

import (
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/fanout"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// searchProgress is what a search's cursor holds.
type searchProgress struct {
	// Search is a fingerprint of the arguments.
	Search string `json:"s"`
	// Waiting are the workspaces that may have more hits, in the order of their turns.
	Waiting []searchPlace `json:"w"`
	// Closed are the workspaces that refused this person, which every later page names too.
	Closed []string `json:"x,omitempty"`
}

// searchPlace is where the search stands in one workspace.
type searchPlace struct {
	Workspace string `json:"w"`
	Cursor    string `json:"c,omitzero"`
	Failed    bool   `json:"f,omitzero"`
}

func (p *searchProgress) resume(cursor string) error {
	search := p.Search
	if !decodeCursor(cursor, p) || len(p.Waiting) == 0 {
		return toolkit.BadCursor(cursor)
	}
	if p.Search != search {
		return toolkit.Refuse("cursor: it belongs to another search. Pass the same query, workspace and types, or leave cursor out.")
	}
	return nil
}

// take removes the workspaces whose turn it is.
func (p *searchProgress) take(most int) []searchPlace {
	count := min(most, len(p.Waiting))
	taken := p.Waiting[:count]
	p.Waiting = p.Waiting[count:]
	return taken
}

// hasHope reports whether a waiting workspace has not failed.
func (p *searchProgress) hasHope() bool {
	return slices.ContainsFunc(p.Waiting, func(at searchPlace) bool { return !at.Failed })
}

// advance records what the workspaces answered, and says which of them this page leaves out.
func (p *searchProgress) advance(asked []searchPlace, pages []fanout.Outcome[upstream.SearchPage], note *toolkit.Note) {
	if len(p.Waiting) > 0 {
		slugs := convert(p.Waiting, func(at searchPlace) string { return at.Workspace })
		note.Add("Not on this page: the workspaces %s. next_cursor goes on with them.", strings.Join(slugs, ", "))
	}
	for i, at := range asked {
		switch page, err := pages[i].Result, pages[i].Err; {
		case toolkit.Forbidden(err):
			note.LeftOut("Results from "+at.Workspace, err)
		case isLasting(err):
			p.Closed = append(p.Closed, at.Workspace)
		case err != nil:
			p.Waiting = append(p.Waiting, searchPlace{at.Workspace, at.Cursor, true})
			note.Add("The workspace %s could not be searched; next_cursor tries it again. %s", at.Workspace, toolkit.Explain(err).Message)
		case page.NextCursor != "":
			p.Waiting = append(p.Waiting, searchPlace{at.Workspace, page.NextCursor, false})
		}
	}
	if len(p.Closed) > 0 {
		note.Add("Left out, because Coline refused this person's search there: the workspaces %s.", strings.Join(p.Closed, ", "))
	}
}
