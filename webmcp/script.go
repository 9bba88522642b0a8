package webmcp

import (
	_ "embed"
	"net/http"
	"strings"
	"time"

	"github.com/colineapp/coline-gateway/internal/secret"
)

//go:embed script.js
var script string

var scriptETag = `"` + secret.Digest(script) + `"`

func serveScript(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Type", "text/javascript; charset=utf-8")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "public, max-age=3600")
	header.Set("ETag", scriptETag)
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(script))
}
