package sandbox

import (
	"cmp"
)

// appTool is a tool of an installed app. All of its inputs are strings.
type appTool struct {
	Name             string      `json:"name"`
	AppKey           string      `json:"appKey"`
	AppName          string      `json:"appName"`
	Description      string      `json:"description"`
	Effect           string      `json:"effect"`
	RequiresApproval bool        `json:"requiresApproval"`
	Schema           inputSchema `json:"inputSchema"`

	run func(input named[string]) any
}

type inputSchema struct {
	Type       string               `json:"type"`
	Properties named[named[string]] `json:"properties"`
	Required   []string             `json:"required,omitzero"`
	Additional bool                 `json:"additionalProperties"`
}

// stringInputs makes a schema from each input's description.
func stringInputs(descriptions named[string], required ...string) inputSchema {
	schema := inputSchema{Type: "object", Properties: named[named[string]]{}, Required: required}
	for name, description := range descriptions {
		schema.Properties[name] = named[string]{"type": "string", "description": description}
	}
	return schema
}

func (s inputSchema) check(input named[string]) error {
	for name := range input {
		if s.Properties[name] == nil {
			return unknownField("input." + name)
		}
	}
	return cmp.Or(transform(s.Required, func(name string) error { return required("input."+name, input[name]) })...)
}

// AppRuns counts the calls of a tool, such as [AppDestructiveTool], that reached its app, whether or
// not they changed anything. Calls that were refused or held for approval are not counted.
func (s *Server) AppRuns(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.appRuns[name]
}

func (c *call) listAppTools() (any, error) {
	return named[[]*appTool]{"tools": c.workspace.appTools}, nil
}

func (c *call) runAppTool() (any, error) {
	tool := find(c.workspace.appTools, func(t *appTool) bool { return t.Name == c.PathValue("tool") })
	if tool == nil {
		return nil, missing("Tool")
	}
	if tool.Effect != "read" && !hasWord(c.scope, "tools.write") {
		return nil, lacksScope("tools.write")
	}
	var in struct {
		Input      optional[named[string]] `json:"input"`
		ApprovalID optional[string]        `json:"approvalId"`
	}
	if err := cmp.Or(c.decode(&in), tool.Schema.check(in.Input.value)); err != nil {
		return nil, err
	}
	switch {
	case tool.RequiresApproval && !in.ApprovalID.given:
		return c.askApproval(tool, in.Input.value), nil
	case tool.RequiresApproval:
		if waiting, err := c.spendApproval(in.ApprovalID.value, tool, in.Input.value); waiting != nil || err != nil {
			return waiting, err
		}
	case in.ApprovalID.given:
		return nil, invalid("approvalId", "this tool takes no approval")
	}
	c.server.appRuns[tool.Name]++
	return named[any]{"status": "completed", "result": tool.run(in.Input.value)}, nil
}
