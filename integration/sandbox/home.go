package sandbox

import (
	"crypto/rand"
	"net/url"
)

// tasksOnHome is how many of each board's tasks the home page shows.
const tasksOnHome = 10

type homePage struct {
	Slug, Nonce string
	Visitor     *person
	Workspaces  []workspaceLink
	Boards      []boardListing
}

type workspaceLink struct {
	Slug, Name string
	Current    bool
}

type boardListing struct {
	ID, Name string
	Tasks    []nestedTask
	Total    int
}

// home stands for Coline's web app. Its policy is as strict as a script added at the edge may meet.
func (s *Server) home(r *request) reply {
	title, view := "Coline sandbox", homePage{Nonce: rand.Text(), Visitor: s.visitor(r)}
	var current *workspace
	if slug := r.PathValue("workspace"); slug != "" {
		current = s.workspaceNamed(slug)
		if current == nil || view.Visitor != nil && !current.has(view.Visitor) {
			return pageNotFound()
		}
		if file := r.URL.Query().Get("file"); file != "" { // the link of a search hit
			return redirect("/" + current.slug + "/items/" + url.PathEscape(file))
		}
		title, view.Slug = current.name, current.slug
	}
	for _, w := range s.workspacesOf(view.Visitor) {
		view.Workspaces = append(view.Workspaces, workspaceLink{w.slug, w.name, w == current})
	}
	if current != nil && view.Visitor != nil {
		view.Boards = transform(current.boardsFor(view.Visitor), func(b *board) boardListing {
			return boardListing{b.ID, b.Name, transform(b.tasks[max(0, len(b.tasks)-tasksOnHome):], (*task).nested), len(b.tasks)}
		})
	}
	c := call{request: r, person: view.Visitor, workspace: current}
	return c.page("home", title, view).with("Content-Security-Policy",
		"default-src 'none'; script-src 'nonce-"+view.Nonce+"' 'strict-dynamic'; connect-src 'self'; "+
			"style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'")
}
