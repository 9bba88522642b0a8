package webmcp

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

// toolSet is what one kind of visitor is offered.
type toolSet struct {
	byName map[string]pageTool
	// descriptions is the list that the script registers, and version its digest.
	descriptions jsontext.Value
	version      string
}

// pageTool is a tool with the schema that pages see, in which workspace is optional.
type pageTool struct {
	*toolkit.Tool
	pageInput *jsonschema.Schema
}

type description struct {
	Name        string             `json:"name"`
	Title       string             `json:"title"`
	Description string             `json:"description"`
	InputSchema *jsonschema.Schema `json:"inputSchema"`
	Annotations annotations        `json:"annotations"`
}

type annotations struct {
	ReadOnly         bool `json:"readOnlyHint"`
	Consequential    bool `json:"consequentialHint"`
	UntrustedContent bool `json:"untrustedContentHint"`
}

func newToolSet(tools []*toolkit.Tool, holdsPeoplesText bool) (*toolSet, error) {
	set := &toolSet{byName: make(map[string]pageTool, len(tools))}
	described := make([]description, len(tools))
	for i, tool := range tools {
		input := withOptionalWorkspace(tool)
		set.byName[tool.Name] = pageTool{tool, input}
		described[i] = description{tool.Name, tool.Title, tool.Description, input, annotations{
			ReadOnly:         tool.Hints.ReadOnly,
			Consequential:    !tool.Hints.ReadOnly && (tool.Hints.Destructive || tool.Hints.OpenWorld || tool.Action() == upstream.ActionSend),
			UntrustedContent: holdsPeoplesText,
		}}
	}
	var err error
	set.descriptions, err = json.Marshal(described)
	set.version = secret.Digest(string(set.descriptions))
	return set, err
}

func withOptionalWorkspace(tool *toolkit.Tool) *jsonschema.Schema {
	input := tool.Input
	if !tool.TakesWorkspace() {
		return input
	}
	optional, property := *input, *input.Properties[toolkit.WorkspaceArgument]
	property.Description = "A slug from list_workspaces. Default: the workspace of this page."
	optional.Properties = maps.Clone(input.Properties)
	optional.Properties[toolkit.WorkspaceArgument] = &property
	optional.Required = slices.DeleteFunc(slices.Clone(input.Required), func(name string) bool { return name == toolkit.WorkspaceArgument })
	return &optional
}
