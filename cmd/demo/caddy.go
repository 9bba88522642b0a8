package main

import (
	"bytes"
	"embed"
	"fmt"
	"net"
	"text/template"

	"github.com/caddyserver/caddy/v2"
	"github.com/caddyserver/caddy/v2/caddyconfig"
	_ "github.com/caddyserver/caddy/v2/modules/standard"

	_ "github.com/colineapp/coline-gateway/caddymodule"
)

//go:embed Caddyfile.tmpl welcome.txt
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"host": func(address string) (string, error) { host, _, err := net.SplitHostPort(address); return host, err },
	"port": func(address string) (string, error) { _, port, err := net.SplitHostPort(address); return port, err },
}).ParseFS(files, "*"))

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
