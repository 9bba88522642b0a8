package doctor

import (
	"slices"
	"strings"
	"testing"

	"github.com/colineapp/coline-gateway/mcpadapter/tools"
	"github.com/colineapp/coline-gateway/upstream"
)

func TestEveryToolHasRoutesAndSaysIfTheyAreAssumed(t *testing.T) {
	for _, area := range tools.Areas() {
		for _, tool := range area.Tools {
			names := routesOfTool(tool)
			assumed := routesWhere(func(r *upstream.Route) bool { return r.Evidence == upstream.Assumed && slices.Contains(names, r.Name) })
			if names == nil {
				t.Errorf("no route does what %s says it does", tool.Name)
			}
			if want := len(assumed) > 0 && !tool.Spans; tool.Assumed != want {
				t.Errorf("%s needs Assumed: %t in its Spec, since it uses %s", tool.Name, want, names)
			}
		}
	}
}

func TestRoutesOfTool(t *testing.T) {
	for name, want := range map[string]string{
		"search":      "search",
		"read_doc":    "get_doc",
		"edit_note":   "get_note update_note",
		"update_task": "get_task list_members update_task",
		"find_task":   "list_members list_tasks",
		"read_sheet":  "get_sheet list_sheet_rows",
		"upload_file": "begin_upload complete_upload upload_part",
	} {
		if got := strings.Join(routesOfTool(tools.Named(name)), " "); got != want {
			t.Errorf("%s uses %s, want %s", name, got, want)
		}
	}
}
