package catalog

import (
	_ "embed"

	"github.com/colineapp/coline-gateway/internal/policy"
	"github.com/colineapp/coline-gateway/internal/toolkit"
	"github.com/colineapp/coline-gateway/mcpadapter/tools"
)

// Instructions tell a model how to use /agent.
const Instructions = tools.Instructions + " For anything but tasks, the calendar and code search, find a tool with search_tools, " +
	"read its input with get_tool_schema, and run it with execute_read_tool or execute_write_tool. The resource coline://guide says more."

//go:embed guide.md
var guide string

// Resources returns the guide, and tools' results under those tools' rules.
func (c *Catalog) Resources() []toolkit.Resource {
	const workspace = "coline://workspaces/{workspaceSlug}"
	resources := []toolkit.Resource{{
		URI: "coline://guide", Name: "guide", Title: "Working in Coline", Text: guide,
		Description: "How to find and run tools, handle approvals and recover from failures. Read this first.",
	}}
	for _, r := range []toolkit.Resource{{
		URI: "coline://workspaces", Name: "workspaces", Title: "Workspaces",
		Description: "The workspaces that the person belongs to, with their slugs.", Tool: tools.Named("list_workspaces"),
	}, {
		URI: workspace + "/taskboards", Name: "taskboards", Title: "Taskboards",
		Description: "A workspace's boards and their statuses.", Tool: tools.Named("list_boards"), Arguments: []string{"workspace"},
	}, {
		URI: workspace + "/taskboards/{taskboardId}/tasks/{taskId}", Name: "task", Title: "Task",
		Description: "One task in full.", Tool: tools.Named("get_task"), Arguments: []string{"workspace", "board_id", "task_id"},
	}, {
		URI: workspace + "/tools/{name}", Name: "tool", Title: "Tool schema",
		Description: "What a catalog tool does, and its input.", Tool: c.schemaTool(), Arguments: []string{"workspace", "name"},
	}} {
		r.Tool = c.options.Policy.Guard(policy.Subject{Tool: r.Tool, CannotAsk: true}.Prepare())
		resources = append(resources, r)
	}
	return resources
}
