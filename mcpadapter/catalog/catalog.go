// Package catalog is what /agent offers: the gateway's own tools, the operations in Coline's OpenAPI
// description and installed apps' tools, behind four tools that find and run them.
package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"go.uber.org/zap"

	"github.com/colineapp/coline-gateway/config"
	"github.com/colineapp/coline-gateway/internal/cache"
	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/suggest"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

const (
	searchToolsName  = "search_tools"
	getSchemaName    = "get_tool_schema"
	executeReadName  = policy.ExecuteRead
	executeWriteName = policy.ExecuteWrite

	notInAllowWrites = "allow_writes does not name it"

	appsArea = "apps"
	// otherArea holds the imported operations that fit no other.
	otherArea = "other"
)

// BuiltIn lists every tool that the gateway defines, for policy to know them by. They are not to be run.
func BuiltIn() []*toolkit.Tool {
	var none *Catalog
	all := none.ownTools()
	for _, area := range tools.Areas() {
		all = append(all, area.Tools...)
	}
	return all
}

// Options are what a [Catalog] works with. All are required.
type Options struct {
	// Config has been resolved.
	Config config.Config
	Policy *policy.Policy
	Coline *upstream.Client
	Log    *zap.Logger
}

// Catalog is safe for concurrent use.
type Catalog struct {
	options Options
	builtIn []*entry
	// index holds the built-in and imported tools. An import replaces it.
	index atomic.Pointer[toolIndex]
	// firstImportDone is closed once the first import has succeeded or failed, or if there is none to make.
	firstImportDone chan struct{}
	apps            appIndexCache
}

// entry is a tool as the catalog holds it.
type entry struct {
	// tool runs under the operator's policy, which knows it as subject.
	tool    *toolkit.Tool
	subject *policy.Subject
	area    string
	// needsAllowWrites marks an imported write that allow_writes does not name.
	needsAllowWrites bool
	takesWorkspace   bool
	// text and detail are what a search reads, beside the name.
	text, detail string
}

// New touches no network. Imported operations appear once [Catalog.KeepImporting] runs.
func New(options Options) *Catalog {
	c := &Catalog{options: options, firstImportDone: make(chan struct{}), apps: cache.New[appListKey, *toolIndex](maxIndexedAppTools)}
	for _, area := range tools.Areas() {
		for _, tool := range area.Tools {
			e := c.newEntry(area.Name, policy.Subject{Tool: tool})
			e.takesWorkspace = tool.TakesWorkspace()
			for name, property := range tool.Input.Properties {
				e.detail += fmt.Sprintln(name, property.Enum)
			}
			c.builtIn = append(c.builtIn, e)
		}
	}
	c.index.Store(newToolIndex(c.builtIn))
	if !c.hasDescription() {
		close(c.firstImportDone)
	}
	return c
}

// Close ends the catalog's caches.
func (c *Catalog) Close() {
	c.apps.Close()
}

func (c *Catalog) newEntry(area string, subject policy.Subject) *entry {
	tool := subject.Tool
	// The rules for execute_* are applied here, to the tool inside, so that a call never asks twice.
	subject.Via = executorOf(tool)
	e := &entry{subject: subject.Prepare(), area: area, text: tool.Title + " " + tool.Description + " " + area}
	e.tool = c.options.Policy.Guard(e.subject)
	return e
}

// refusal says why the tool cannot be run under some rules, or is nil.
func (e *entry) refusal(rules *policy.Rules) error {
	if decision := rules.Decide(e.subject); decision.Access == policy.Hidden {
		return rules.Refusal(e.subject, decision, "")
	}
	if e.needsAllowWrites {
		return toolkit.Forbid(toolkit.Failure{Message: e.tool.Name + " is not available. An imported write is off until the gateway's operator names it in allow_writes. " +
			"Do not retry or look for another way; tell the person."}, notInAllowWrites, "")
	}
	return nil
}

func (e *entry) needsApproval(rules *policy.Rules) bool {
	return e.subject.ColineAsks || rules.MayAsk(e.subject)
}

func executorOf(tool *toolkit.Tool) string {
	if tool.Hints.ReadOnly {
		return executeReadName
	}
	return executeWriteName
}

// awaitIndex waits, briefly, for the first import, so that a reload does not make tools vanish.
func (c *Catalog) awaitIndex(ctx context.Context) *toolIndex {
	select {
	case <-c.firstImportDone:
	default:
		ctx, cancel := context.WithTimeout(ctx, firstImportTimeout)
		defer cancel()
		select {
		case <-c.firstImportDone:
		case <-ctx.Done():
		}
	}
	return c.index.Load()
}

// find returns a tool, which the rules may yet refuse, or says why there is none. With fresh, it trusts no cached list.
func (c *Catalog) find(ctx context.Context, call *toolkit.Call, rules *policy.Rules, workspace, name string, fresh bool) (*entry, error) {
	found := c.index.Load().lookUp(name)
	var err error
	switch {
	case isAppName(name):
		found, err = c.findAppTool(ctx, call, workspace, name, fresh)
	case found == nil:
		found = c.awaitIndex(ctx).lookUp(name)
	}
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, c.unknownTool(ctx, call, rules, workspace, name)
	}
	return found, nil
}

func notFound(format string, args ...any) error {
	return &toolkit.Failure{Message: fmt.Sprintf(format, args...), NotFound: true}
}

func (c *Catalog) unknownTool(ctx context.Context, call *toolkit.Call, rules *policy.Rules, workspace, name string) error {
	const suggestions = 3
	apps, _ := c.appIndex(ctx, call, workspace) // the other names are worth giving without them
	indexes := []*toolIndex{c.index.Load(), apps}
	allowed := func(e *entry) bool { return e.refusal(rules) == nil }
	all, _ := matching(indexes, "", allowed)
	similar, _ := matching(indexes, name, allowed)
	var nearest []string
	if spelt := suggest.Nearest(name, namesOf(all)); spelt != "" {
		nearest = append(nearest, spelt)
	}
	for _, related := range namesOf(similar) {
		if len(nearest) < suggestions && !slices.Contains(nearest, related) {
			nearest = append(nearest, related)
		}
	}
	advice := "Find one with search_tools."
	if nearest != nil {
		advice = "The nearest are: " + strings.Join(nearest, ", ") + ". search_tools finds others."
	}
	return notFound("name: the catalog has no tool %s. %s", suggest.Quote(name), advice)
}

func namesOf(entries []*entry) []string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.tool.Name
	}
	return names
}

// Tools returns what /agent offers: the catalog's own four, and the tools that coding work needs most.
func (c *Catalog) Tools() []*toolkit.Tool {
	offered := c.ownTools()
	for _, tool := range tools.ListedAt(toolkit.AtCatalog) {
		offered = append(offered, underToolScopes(tool))
	}
	return offered
}

func (c *Catalog) ownTools() []*toolkit.Tool {
	return append([]*toolkit.Tool{c.searchTool(), c.schemaTool()}, c.executors()...)
}

// underToolScopes returns a copy of a tool that asks for the scope which a client of /agent can get.
func underToolScopes(tool *toolkit.Tool) *toolkit.Tool {
	scoped := *tool
	scoped.Scope = scopeFor(tool.Hints.ReadOnly)
	return &scoped
}

func scopeFor(readOnly bool) scope.Set {
	if readOnly {
		return scope.ToolsRead
	}
	return scope.ToolsWrite
}
