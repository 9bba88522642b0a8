// Package pages renders what people see in a browser: plain HTML forms, without script.
package pages

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"net/http"
)

var (
	//go:embed *.html
	files embed.FS
	//go:embed style.css
	style string

	templates = template.Must(template.New("").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(style) },
		"visible": visible, "date": date, "relative": relative, "span": span, "change": changeInWords,
	}).ParseFS(files, "*.html"))

	styleHash = sha256.Sum256([]byte(style))
	// There is no form-action: Chromium applies it to every redirect after a POST, and those lead on to
	// Coline and to the client's own scheme.
	contentSecurityPolicy = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
		"'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
)

// Page is the content of one of the templates.
type Page interface {
	template() string
}

// Write sends a page that cannot be framed or cached. After an error it has sent nothing.
func Write(w http.ResponseWriter, status int, page Page) error {
	var body bytes.Buffer
	if err := templates.ExecuteTemplate(&body, page.template(), page); err != nil {
		return err
	}
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Frame-Options", "DENY")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin") // no-referrer would blank the Origin of our own forms
	header.Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // the browser has left
	return nil
}
