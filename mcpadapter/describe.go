package mcpadapter

import (
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/release"
	"github.com/colineapp/coline-gateway/internal/toolkit"
)

type implementation struct {
	Name    string `json:"name"`
	Title   string `json:"title"`
	Version string `json:"version"`
}

var serverInfo = implementation{Name: "coline", Title: "Coline", Version: release.Version}

type capabilities struct {
	Tools      struct{}            `json:"tools"`
	Resources  *struct{}           `json:"resources,omitzero"`
	Prompts    *struct{}           `json:"prompts,omitzero"`
	Events     *struct{}           `json:"events,omitzero"`
	Extensions map[string]struct{} `json:"extensions,omitzero"`
}

type toolDescription struct {
	Name         string             `json:"name"`
	Title        string             `json:"title"`
	Description  string             `json:"description"`
	InputSchema  *jsonschema.Schema `json:"inputSchema"`
	OutputSchema *jsonschema.Schema `json:"outputSchema"`
	Annotations  toolAnnotations    `json:"annotations"`
}

type toolAnnotations struct {
	// Title is repeated here for 2025-03-26, which has no other place for it.
	Title string `json:"title"`
	toolkit.Hints
}

func describeTools(tools []*toolkit.Tool) []toolDescription {
	described := make([]toolDescription, len(tools))
	for i, tool := range tools {
		described[i] = toolDescription{
			Name: tool.Name, Title: tool.Title, Description: tool.Description,
			InputSchema: tool.Input, OutputSchema: tool.Output,
			Annotations: toolAnnotations{Title: tool.Title, Hints: tool.Hints},
		}
	}
	return described
}
