package sandbox

import (
	"bytes"
	_ "embed"
	"errors"
	"html/template"
	"net/http"
)

//go:embed pages.html
var pageSource string

//go:embed site.css
var styles []byte

var pages = template.Must(template.New("").Parse(pageSource))

// frame is what surrounds every page.
type frame struct {
	Title     string
	Visitor   *person
	Workspace string // a slug
}

func page(status int, name string, around frame, data any) reply {
	var html bytes.Buffer
	if errors.Join(
		pages.ExecuteTemplate(&html, "top", around), pages.ExecuteTemplate(&html, name, data), pages.ExecuteTemplate(&html, "bottom", nil),
	) != nil {
		return errInternal.reply()
	}
	return newReply(status, "text/html; charset=utf-8", html.Bytes())
}

func (c *call) frame(title string) frame {
	around := frame{Title: title, Visitor: c.person}
	if c.workspace != nil && c.workspace.has(c.person) {
		around.Workspace = c.workspace.slug
	}
	return around
}

func (c *call) page(name, title string, data any) reply {
	return page(http.StatusOK, name, c.frame(title), data)
}

func noticePage(status int, title, text string) reply {
	return page(status, "notice", frame{Title: title}, text)
}

// memberPage serves a page, or takes its form, for a signed-in member of any workspace in the path.
func (s *Server) memberPage(serve func(*call) (reply, error)) handler {
	return func(r *request) reply {
		slug := r.PathValue("workspace")
		c := &call{request: r, server: s, person: s.visitor(r), workspace: s.workspaceNamed(slug)}
		refuse := func(refusal *apiError) reply {
			return page(refusal.status, "notice", c.frame("That did not work"), refusal.Message)
		}
		switch {
		case c.person == nil:
			return signInFirst(r)
		case slug != "" && (c.workspace == nil || !c.workspace.has(c.person)):
			return refuse(missing("Workspace"))
		case new(http.CrossOriginProtection).Check(r.Request) != nil:
			return errForeignOrigin.reply()
		}
		answer, err := serve(c)
		if refusal, ok := errors.AsType[*apiError](err); ok {
			return refuse(refusal)
		}
		return answer
	}
}

// pageNotFound answers any route that is not served. Coline is a Next.js site, so even under /api
// that is a page and not JSON.
func pageNotFound() reply {
	return noticePage(http.StatusNotFound, "404", "This page could not be found.")
}

func showStyles(*request) reply { return newReply(http.StatusOK, "text/css; charset=utf-8", styles) }
