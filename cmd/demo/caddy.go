package main

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"net"
	"strings"
	"text/template"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/colineapp/coline-gateway/caddymodule"
	"github.com/colineapp/coline-gateway/integration/sandbox"
)

//go:embed Caddyfile.tmpl *.txt
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"quote":        quote,
	"sandboxLinks": func() string { return sandbox.LinkSettings },
	"host":         func(address string) (string, error) { host, _, err := net.SplitHostPort(address); return host, err },
	"port":         func(address string) (string, error) { _, port, err := net.SplitHostPort(address); return port, err },
}).ParseFS(files, "*"))

// quote keeps a value one token. Coline chooses some values, and Caddy would fill a placeholder in
// one from this machine's files or environment.
func quote(value string) (string, error) {
	if strings.ContainsAny(value, "`{\n") {
		return "", errors.New("a setting holds a backtick, a brace or a line break; in a URL, percent-encode it")
	}
	return "`" + value + "`", nil
}

func (d *demo) startCaddy() error {
	var caddyfile bytes.Buffer
	if err := templates.ExecuteTemplate(&caddyfile, "Caddyfile.tmpl", d); err != nil {
		return err
	}
	adapted, _, err := caddyconfig.GetAdapter("caddyfile").Adapt(caddyfile.Bytes(), nil)
	if err != nil {
		return fmt.Errorf("reading the Caddyfile: %w", err)
	}
	return caddy.Load(adapted, true)
}
