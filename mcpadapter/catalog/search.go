package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/scope"
	"github.com/colineapp/coline-gateway/internal/text/words"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/internal/toolkit/schema"
	"github.com/colineapp/coline-gateway/mcpadapter/catalog/rank"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

const maxListedDescription = 400

type searchInput struct {
	Query     string `json:"query,omitzero" jsonschema:"What you want to do, in a few plain words. Without it, every tool."`
	Workspace string `json:"workspace,omitzero" jsonschema:"Slug from list_workspaces. Adds the tools of its installed apps."`
	Area      string `json:"area,omitzero" jsonschema:"Only this area's tools."`
	Limit     int    `json:"limit,omitzero" min:"1" max:"100" jsonschema:"Default 10."`
	Cursor    string `json:"cursor,omitzero" jsonschema:"next_cursor of the previous page."`
}

type searchResult struct {
	Tools      []summary    `json:"tools"`
	Total      int          `json:"total"`
	NextCursor string       `json:"next_cursor,omitzero"`
	Note       toolkit.Note `json:"note,omitzero"`
}

type summary struct {
	Name             string `json:"name"`
	Description      string `json:"description"`
	Area             string `json:"area"`
	Effect           string `json:"effect" enum:"read,write,destructive,external"`
	RunWith          string `json:"run_with"`
	RequiresApproval bool   `json:"requires_approval,omitzero"`
}

func (e *entry) effect() string {
	switch hints := e.tool.Hints; {
	case hints.ReadOnly:
		return "read"
	case hints.OpenWorld:
		return "external"
	case hints.Destructive:
		return "destructive"
	}
	return "write"
}

func (e *entry) summary(rules *policy.Rules) summary {
	return summary{
		Name: e.tool.Name, Description: e.tool.Description, Area: e.area, Effect: e.effect(),
		RunWith: executorOf(e.tool), RequiresApproval: e.needsApproval(rules),
	}
}

func (c *Catalog) searchTool() *toolkit.Tool {
	tool := toolkit.Define(toolkit.Spec{
		Name:  searchToolsName,
		Title: "Search tools",
		Description: "Find a tool for anything in Coline: mail, messages, docs, notes, sheets, files, tasks, calendar, code and installed apps. " +
			"Best matches come first. Then read its input with get_tool_schema, and run it with the tool in run_with.",
		Scope:     scope.ToolsRead,
		Hints:     toolkit.Reads,
		MoreCalls: "With workspace: one a minute, for its apps.",
	}, c.search)
	areas := tool.Input.Properties["area"]
	for _, area := range tools.Areas() {
		areas.Enum = append(areas.Enum, area.Name)
	}
	areas.Enum = append(areas.Enum, appsArea, otherArea)
	return tool
}

func (c *Catalog) search(ctx context.Context, call *toolkit.Call, in searchInput) (searchResult, error) {
	page, err := toolkit.PageAt(in.Cursor, cmp.Or(in.Limit, 10))
	if err != nil {
		return searchResult{}, err
	}
	rules, err := c.rulesIn(ctx, call, in.Workspace)
	if err != nil {
		return searchResult{}, err
	}
	var result searchResult
	apps := emptyIndex
	if in.Area == "" || in.Area == appsArea {
		if apps, result.Note, err = c.appsToSearch(ctx, call, in.Workspace); err != nil {
			return searchResult{}, err
		}
	}
	mayWrite := call.Scopes.Has(scope.ToolsWrite)
	if !mayWrite {
		result.Note.Add("Tools that write are left out, because this connection lacks tools.write.")
	}
	usable := func(e *entry) bool {
		return (mayWrite || e.tool.Hints.ReadOnly) && !call.Served.Omits(e.tool) && e.refusal(rules) == nil
	}
	indexes, query := []*toolIndex{c.awaitIndex(ctx), apps}, words.Query(in.Query)
	found, fits := matching(indexes, query, func(e *entry) bool { return (in.Area == "" || e.area == in.Area) && usable(e) })
	if advice := unsupportedAdvice(query, found[:min(len(found), rank.ShortList)]); advice != nil {
		result.Note.Add("%s", strings.Join(advice, " "))
	} else if !fits {
		result.Note.Add("No tool fits this query well. Try other words, or leave query out and pass one area: %s.", strings.Join(areasOf(indexes, usable), ", "))
	}
	result.Total = len(found)
	found, result.NextCursor = toolkit.Cut(found, page)
	for _, e := range found {
		listed := e.summary(rules)
		listed.Description = words.Shorten(listed.Description, maxListedDescription)
		result.Tools = append(result.Tools, listed)
	}
	return result, nil
}

// appsToSearch gives a note in place of the apps when they cannot be listed, so that the rest still works.
func (c *Catalog) appsToSearch(ctx context.Context, call *toolkit.Call, workspace string) (apps *toolIndex, note toolkit.Note, err error) {
	apps, err = c.appIndex(ctx, call, workspace)
	switch {
	case workspace == "":
		return apps, "Pass workspace to search its installed apps too.", nil
	case err == nil:
		return apps, "", nil
	}
	failure := toolkit.Explain(err)
	if _, fromColine := errors.AsType[*upstream.Error](err); !fromColine || failure.SignedOut || failure.NotFound {
		return nil, "", err
	}
	return apps, "Installed apps are left out: " + toolkit.Note(failure.Message), nil
}

// areasOf lists the areas that hold a tool which keep accepts.
func areasOf(indexes []*toolIndex, keep func(*entry) bool) (areas []string) {
	all, _ := matching(indexes, "", keep)
	for _, e := range all {
		if !slices.Contains(areas, e.area) {
			areas = append(areas, e.area)
		}
	}
	return areas
}

type toolName struct {
	Name      string `json:"name" max:"128" jsonschema:"From search_tools."`
	Workspace string `json:"workspace,omitzero" jsonschema:"Slug from list_workspaces."`
}

type toolSchema struct {
	summary
	InputSchema  schema.AnyObject `json:"input_schema"`
	OutputSchema schema.AnyObject `json:"output_schema,omitzero"`
}

func (c *Catalog) schemaTool() *toolkit.Tool {
	return toolkit.Define(toolkit.Spec{
		Name:        getSchemaName,
		Title:       "Get tool schema",
		Description: "What a catalog tool does, and the JSON Schema of its input. An installed app's tool needs workspace.",
		Scope:       scope.ToolsRead,
		Hints:       toolkit.Reads,
		MoreCalls:   "For an app's tool: one a minute.",
	}, func(ctx context.Context, call *toolkit.Call, in toolName) (toolSchema, error) {
		rules, err := c.rulesIn(ctx, call, in.Workspace)
		if err != nil {
			return toolSchema{}, err
		}
		found, err := c.find(ctx, call, rules, in.Workspace, in.Name, false)
		if err != nil {
			return toolSchema{}, err
		}
		if err := found.refusal(rules); err != nil {
			return toolSchema{}, notFound("name: %s", err)
		}
		described := toolSchema{summary: found.summary(rules), InputSchema: found.tool.InputSchema()}
		if found.tool.Output != nil {
			described.OutputSchema = found.tool.Output
		}
		return described, nil
	})
}

// rulesIn returns the caller's rules, with those of the workspace if one is named.
func (c *Catalog) rulesIn(ctx context.Context, call *toolkit.Call, workspace string) (*policy.Rules, error) {
	rules, err := c.options.Policy.For(ctx, call.Caller)
	if err != nil {
		return nil, err
	}
	return rules.In(ctx, call.Coline, workspace)
}
