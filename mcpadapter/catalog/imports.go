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
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog/openapi"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	firstImportTimeout = 3 * time.Second
	importTimeout      = 30 * time.Second
	importRetryDelay   = 30 * time.Second
)

func (c *Catalog) hasDescription() bool {
	settings := c.options.Config.Catalog
	return settings.OpenAPIFile != "" || settings.OpenAPIURL != ""
}

// KeepImporting reads Coline's description now and then until ctx ends. When it cannot, the catalog
// stays as it was.
func (c *Catalog) KeepImporting(ctx context.Context) {
	if !c.hasDescription() {
		return
	}
	markDone := sync.OnceFunc(func() { close(c.firstImportDone) })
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
			wait = min(wait, importRetryDelay)
		}
		markDone()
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
	entries := c.index.Load().all
	for _, e := range entries {
		if e.needsAllowWrites && c.options.Policy.General().Decide(e.subject).Access != policy.Hidden {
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
	ownRoute := c.options.Coline.OwnRoutes(cfg.APIPrefix)
	for _, op := range operations {
		var e *entry
		switch own := ownRoute(op.Method, op.Path); {
		case own != nil:
			err = fmt.Errorf("the gateway defines it itself, as the route %s", own.Name)
		case taken[words.Fold(importedName(op.ID))]:
			err = errors.New("another operation has its name")
		default:
			e, err = c.importedEntry(op)
		}
		if err != nil {
			leftOut = append(leftOut, openapi.LeftOut{ID: op.ID, Method: op.Method, Path: op.Path, Reason: err.Error()})
			continue
		}
		entries, taken[words.Fold(e.tool.Name)] = append(entries, e), true
	}
	c.index.Store(newToolIndex(entries))

	imported := entries[len(c.builtIn):]
	on, off := c.statesOf(imported)
	log.Info("imported Coline's OpenAPI description", zap.Strings("on", on),
		zap.Strings("off", off), zap.Strings("left_out", reasonsOf(leftOut)))
	for _, name := range slices.Concat(c.options.Policy.ImportedNames(), cfg.Catalog.AllowWrites, slices.Sorted(maps.Keys(cfg.Catalog.Areas))) {
		if name != "*" && !taken[words.Fold(name)] && !taken[words.Fold(importedName(name))] {
			log.Warn("policy or catalog names an operation that was not imported",
				zap.String("name", name), zap.String("nearest", suggest.Nearest(name, namesOf(imported))))
		}
	}
	return nil
}

// statesOf and reasonsOf fill one log entry, because Caddy samples entries that share a message.
func (c *Catalog) statesOf(entries []*entry) (on, off []string) {
	for _, e := range entries {
		switch decision := c.options.Policy.General().Decide(e.subject); {
		case decision.Access == policy.Hidden:
			off = append(off, e.tool.Name+": "+decision.Reason())
		case e.needsAllowWrites:
			off = append(off, e.tool.Name+": "+notInAllowWrites)
		default:
			on = append(on, e.tool.Name)
		}
	}
	return on, off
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

func (c *Catalog) importedEntry(op openapi.Operation) (*entry, error) {
	name := importedName(op.ID)
	route, err := upstream.Import(name, op.Method, op.Path, op.Writes)
	if err != nil {
		return nil, err
	}
	does, certain := c.operationsOf(name, route)
	hints := toolkit.Reads
	if op.Writes {
		hints = toolkit.Hints{Destructive: route.Verb != upstream.Create}
	}
	takesWorkspace := schema.Requires(op.Input, openapi.WorkspaceArgument)
	description := strings.TrimSuffix(cmp.Or(op.Summary, op.ID), ".") + ". " + op.Description
	tool := toolkit.DefineForeign(toolkit.Spec{
		Name: name, Title: op.Method + " " + op.Path, Description: strings.TrimSpace(description), Scope: scopeFor(!op.Writes), Hints: hints, Does: does,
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

	allowed := c.options.Config.Catalog.AllowWrites
	named := slices.ContainsFunc(allowed, func(written string) bool { return isImportedName(written, name) })
	batch := batchWords.HasAny(words.Stems(op.ID + " " + path.Base(op.Path)))
	e := c.newEntry(shownArea(tool, op.Tags), policy.Subject{Tool: tool, Batch: batch, UncertainArea: !certain, Named: named})
	e.takesWorkspace, e.text = takesWorkspace, description
	e.detail = fmt.Sprint(op.Tags, slices.Collect(maps.Keys(schema.Properties(op.Input))))
	e.needsAllowWrites = op.Writes && !named && !slices.Contains(allowed, "*")
	return e, nil
}

var batchWords = words.NewSet("batch bulk")

// isImportedName reports whether the operator wrote this tool's name, or its operationId.
func isImportedName(written, name string) bool {
	return words.Fold(written) == words.Fold(name) || words.Fold(importedName(written)) == words.Fold(name)
}

// operationsOf lists what an imported route could do. Its area is certain if the operator or its path gives it.
func (c *Catalog) operationsOf(name string, route *upstream.Route) (does []upstream.Operation, certain bool) {
	op := route.Operation
	for written, area := range c.options.Config.Catalog.Areas {
		if isImportedName(written, name) && policy.AreaNamed(area) != op.Area {
			op = upstream.Operation{Area: policy.AreaNamed(area)}
		}
		certain = certain || isImportedName(written, name)
	}
	return op.Possible(route.Mutates), certain || op.Area != ""
}

// CheckAreas refuses an area setting that names no area.
func CheckAreas(settings config.Catalog) error {
	var faults []error
	for _, operation := range slices.Sorted(maps.Keys(settings.Areas)) {
		if area := settings.Areas[operation]; policy.AreaNamed(area) == "" && !strings.EqualFold(area, otherArea) {
			faults = append(faults, fmt.Errorf("catalog area %s: there is no area %s; use one of %v, or %s", operation, suggest.Quote(area), upstream.Areas, otherArea))
		}
	}
	return errors.Join(faults...)
}

// shownArea is where search_tools files an imported operation. Its tags may decide that, but never a rule.
func shownArea(tool *toolkit.Tool, tags []string) string {
	for _, name := range append([]string{string(tool.Area())}, tags...) {
		for _, area := range tools.Areas() {
			if name != "" && (policy.AreaNamed(name) == policy.AreaNamed(area.Name) || words.Stem(strings.ToLower(name)) == words.Stem(area.Name)) {
				return area.Name
			}
		}
	}
	return otherArea
}
