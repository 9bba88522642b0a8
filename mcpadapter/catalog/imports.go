package catalog

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog/openapi"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	firstImportPatience = 3 * time.Second
	importTimeout       = 30 * time.Second
	importRetry         = 30 * time.Second
)

func (c *Catalog) imports() bool {
	settings := c.options.Config.Catalog
	return settings.OpenAPIFile != "" || settings.OpenAPIURL != ""
}

// KeepImporting reads Coline's description now and then until ctx ends. When it cannot, the catalog
// stays as it was.
func (c *Catalog) KeepImporting(ctx context.Context) {
	if !c.imports() {
		return
	}
	settle := sync.OnceFunc(func() { close(c.settled) })
	var imported []byte
	for {
		wait := time.Duration(c.options.Config.Catalog.Refresh)
		description, err := c.readDescription(ctx)
		if err == nil && (imported == nil || !bytes.Equal(description, imported)) {
			if err = c.Import(description); err == nil {
				imported = description
			}
		}
		if err != nil && ctx.Err() == nil {
			c.options.Log.Error("Coline's OpenAPI description could not be imported; the catalog stays as it was", zap.Error(err))
			wait = min(wait, importRetry)
		}
		settle()
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// ImportOnce imports the configured description. It returns how many operations became tools, and the
// names of the writes among them that nothing but allow_writes keeps off.
func (c *Catalog) ImportOnce(ctx context.Context) (count int, waiting []string, err error) {
	description, err := c.readDescription(ctx)
	if err == nil {
		err = c.Import(description)
	}
	entries := c.shelf.Load().byName
	for _, e := range entries {
		if e.awaitsLeave {
			waiting = append(waiting, e.tool.Name)
		}
	}
	return len(entries) - len(c.builtIn), waiting, err
}

func (c *Catalog) readDescription(ctx context.Context) ([]byte, error) {
	settings := c.options.Config.Catalog
	if settings.OpenAPIURL != "" {
		ctx, cancel := context.WithTimeout(ctx, importTimeout)
		defer cancel()
		return c.options.Coline.Document(ctx, settings.OpenAPIURL)
	}
	file, err := os.Open(settings.OpenAPIFile)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, openapi.MaxSize+1))
}

// Import replaces the imported operations with those of a description, and logs what became of each.
func (c *Catalog) Import(description []byte) error {
	cfg, log := c.options.Config, c.options.Log
	operations, leftOut, err := openapi.Read(description, cfg.APIPrefix)
	if err != nil {
		return err
	}
	entries, taken := slices.Clone(c.builtIn), map[string]bool{}
	ownRoute, relatives := c.options.Coline.OwnRoutes(cfg.APIPrefix), relativesAmong(c.builtIn)
	for _, op := range operations {
		var e *entry
		switch own := ownRoute(op.Method, op.Path); {
		case own != nil:
			err = fmt.Errorf("the gateway defines it itself, as the route %s", own.Name)
		case taken[words.Fold(importedName(op.ID))]:
			err = errors.New("another operation has its name")
		default:
			e, err = c.importedEntry(op, relatives)
		}
		if err != nil {
			leftOut = append(leftOut, openapi.LeftOut{ID: op.ID, Method: op.Method, Path: op.Path, Reason: err.Error()})
			continue
		}
		entries, taken[words.Fold(e.tool.Name)] = append(entries, e), true
	}
	c.shelf.Store(newShelf(entries))

	imported := entries[len(c.builtIn):]
	log.Info("imported Coline's OpenAPI description", zap.Strings("on", statesOf(imported, false)),
		zap.Strings("off", statesOf(imported, true)), zap.Strings("left_out", reasonsOf(leftOut)))
	for _, name := range slices.Concat(c.options.Policy.ImportedNames(), cfg.Catalog.AllowWrites) {
		if name != "*" && !taken[words.Fold(name)] && !taken[words.Fold(importedName(name))] {
			log.Warn("policy or allow_writes names an operation that was not imported",
				zap.String("name", name), zap.String("nearest", suggest.Nearest(name, namesOf(imported))))
		}
	}
	return nil
}

// statesOf and reasonsOf fill one log entry, because Caddy samples entries that share a message.
func statesOf(entries []*entry, off bool) []string {
	var states []string
	for _, e := range entries {
		if (e.off != "") == off {
			states = append(states, strings.TrimSuffix(e.tool.Name+": "+e.off, ": "))
		}
	}
	return states
}

func reasonsOf(leftOut []openapi.LeftOut) []string {
	reasons := make([]string, len(leftOut))
	for i, op := range leftOut {
		reasons[i] = fmt.Sprintf("%.100s (%s %.200s): %s", op.ID, op.Method, op.Path, op.Reason)
	}
	return reasons
}

func importedName(operationID string) string {
	return policy.ImportedPrefix + strings.Join(words.Split(operationID), "_")
}

func (c *Catalog) importedEntry(op openapi.Operation, relatives []relative) (*entry, error) {
	name, kin := importedName(op.ID), kinOf(op, relatives)
	route, err := upstream.Import(name, op.Method, op.Path, op.Writes)
	if err != nil {
		return nil, err
	}
	hints := toolkit.Reads
	if op.Writes {
		hints = toolkit.Hints{Destructive: kin.does != creates}
	}
	takesWorkspace := schema.Requires(op.Input, openapi.WorkspaceArgument)
	description := strings.TrimSuffix(cmp.Or(op.Summary, op.ID), ".") + ". " + op.Description
	tool := toolkit.DefineForeign(toolkit.Spec{
		Name: name, Title: op.Method + " " + op.Path, Description: strings.TrimSpace(description), Scope: scopeFor(!op.Writes), Hints: hints,
	}, schema.NewForeign(op.Input), func(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (any, error) {
		request, err := op.Request(arguments)
		if err != nil {
			return nil, toolkit.Refuse("%s", err)
		}
		if request.Workspace != nil {
			if *request.Workspace, err = toolkit.WorkspaceSlug(ctx, call.Coline, *request.Workspace); err != nil {
				return nil, err
			}
		}
		data, err := call.Coline.CallImported(ctx, route, upstream.ImportedCall{IDs: request.PathValues, Query: request.Query, Body: request.Body})
		return complete(data), err
	})

	e := c.newEntry(kin.area, policy.Subject{Tool: tool, Also: kin.twins, Batch: kin.batch})
	e.takesWorkspace, e.text = takesWorkspace, description
	e.detail = fmt.Sprint(op.Tags, slices.Collect(maps.Keys(schema.Properties(op.Input))))
	if e.awaitsLeave = op.Writes && e.off == "" && !c.allowsWrite(name); e.awaitsLeave {
		e.off = "An imported write is off until the gateway's operator names it in allow_writes."
	}
	return e, nil
}

func (c *Catalog) allowsWrite(name string) bool {
	return slices.ContainsFunc(c.options.Config.Catalog.AllowWrites, func(allowed string) bool {
		return allowed == "*" || words.Fold(allowed) == words.Fold(name) || words.Fold(importedName(allowed)) == words.Fold(name)
	})
}
