package webmcp

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/colineapp/coline-gateway/internal/secret"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/upstream"
)

const workspaceArgument = "workspace"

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
		input := withOptionalWorkspace(tool.Input)
		set.byName[tool.Name] = pageTool{forCookies(tool), input}
		described[i] = description{tool.Name, tool.Title, tool.Description, input, annotations{
			ReadOnly:         tool.Hints.ReadOnly,
			Consequential:    !tool.Hints.ReadOnly && (tool.Hints.Destructive || tool.Hints.OpenWorld),
			UntrustedContent: holdsPeoplesText,
		}}
	}
	var err error
	set.descriptions, err = json.Marshal(described)
	set.version = secret.Digest(string(set.descriptions))
	return set, err
}

func withOptionalWorkspace(input *jsonschema.Schema) *jsonschema.Schema {
	if input.Properties[workspaceArgument] == nil {
		return input
	}
	optional, property := *input, *input.Properties[workspaceArgument]
	property.Description = "A slug from list_workspaces. Default: the workspace of this page."
	optional.Properties = maps.Clone(input.Properties)
	optional.Properties[workspaceArgument] = &property
	optional.Required = slices.DeleteFunc(slices.Clone(input.Required), func(name string) bool { return name == workspaceArgument })
	return &optional
}

type profile struct {
	Name  string `json:"name"`
	Email string `json:"email"`
}

// forCookies gives get_profile a second source, since user info is not known to take cookies. The
// tool itself runs first, so the operator's rules on it hold.
func forCookies(tool *toolkit.Tool) *toolkit.Tool {
	if tool.Name != "get_profile" {
		return tool
	}
	return tool.Wrap(func(next toolkit.Func) toolkit.Func {
		return func(ctx context.Context, call *toolkit.Call, arguments jsontext.Value) (any, error) {
			result, err := next(ctx, call, arguments)
			if !errors.Is(err, upstream.ErrSignedOut) && !upstream.HasStatus(err, http.StatusForbidden) {
				return result, err
			}
			workspaces, err := call.Coline.Workspaces().Read(ctx)
			if err != nil {
				return nil, err
			}
			me, err := call.Coline.FindSelf(ctx, workspaces)
			if err == nil && me.ID == "" {
				err = toolkit.Refuse("Coline lists this person among the members of no workspace, so their name and email are unknown.")
			}
			return profile{me.Name(), me.Email}, err
		}
	})
}
