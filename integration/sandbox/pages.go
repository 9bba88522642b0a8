package sandbox

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/http"
)

//go:embed pages.html
var pageSource string

//go:embed site.css
var styles []byte

var pages = template.Must(template.New("").Parse(pageSource))

func page(status int, name string, data any) reply {
	var html bytes.Buffer
	if err := pages.ExecuteTemplate(&html, name, data); err != nil {
		return errInternal.reply()
	}
	return newReply(status, "text/html; charset=utf-8", html.Bytes())
}

func noticePage(status int, title, text string) reply {
	return page(status, "notice", struct{ Title, Text string }{title, text})
}

// pageNotFound answers any route that is not served. Coline is a Next.js site, so even under /api
// that is a page and not JSON.
func pageNotFound() reply {
	return noticePage(http.StatusNotFound, "404", "This page could not be found.")
}

func showStyles(*request) reply { return newReply(http.StatusOK, "text/css; charset=utf-8", styles) }
