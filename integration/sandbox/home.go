package sandbox

import (
	"crypto/rand"
	"net/http"
)

type homePage struct {
	Title, Nonce string
	Visitor      *person
	Workspaces   []workspaceLink
	Boards       []boardListing
}

type workspaceLink struct {
	Slug, Name string
	Current    bool
}

type boardListing struct {
	Name  string
	Tasks []nestedTask
}

// home stands for Coline's web app. Its policy is as strict as a script added at the edge may meet.
func (s *Server) home(r *request) reply {
	view := homePage{Title: "Coline sandbox", Nonce: rand.Text(), Visitor: s.visitor(r)}
	var current *workspace
	if slug := r.PathValue("workspace"); slug != "" {
		current = s.workspaceNamed(slug)
		if current == nil || view.Visitor != nil && !current.has(view.Visitor) {
			return pageNotFound()
		}
		view.Title = current.name
	}
	for _, w := range s.workspacesOf(view.Visitor) {
		view.Workspaces = append(view.Workspaces, workspaceLink{w.slug, w.name, w == current})
	}
	if current != nil && view.Visitor != nil {
		view.Boards = transform(current.boardsFor(view.Visitor), func(b *board) boardListing {
			return boardListing{b.Name, transform(b.tasks, (*task).nested)}
		})
	}
	return page(http.StatusOK, "home", view).with("Content-Security-Policy",
		"default-src 'none'; script-src 'nonce-"+view.Nonce+"' 'strict-dynamic'; connect-src 'self'; "+
			"style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'")
}
