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

// toolList is what the script registers for one kind of visitor.
type toolList struct {
	descriptions jsontext.Value
	// version is their digest.
	version string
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

func newToolList(tools []*toolkit.Tool, holdsPeoplesText bool) (toolList, error) {
	described := make([]description, len(tools))
	for i, tool := range tools {
		described[i] = description{tool.Name, tool.Title, tool.Description, withOptionalWorkspace(tool), annotations{
			ReadOnly:         tool.Hints.ReadOnly,
			Consequential:    !tool.Hints.ReadOnly && (tool.Hints.Destructive || tool.Hints.OpenWorld || tool.Action() == upstream.ActionSend),
			UntrustedContent: holdsPeoplesText,
		}}
	}
	descriptions, err := json.Marshal(described)
	return toolList{descriptions, secret.Digest(string(descriptions))}, err
}

// withOptionalWorkspace is the schema that pages see.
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
