package tools

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryToolCanBeWordedForItsApproval(t *testing.T) {
	for _, area := range Areas() {
		for _, tool := range area.Tools {
			said, worded := wordings[tool.Name]
			if !worded && !tool.Hints.ReadOnly {
				t.Errorf("%s has no entry in wordings", tool.Name)
			}
			for _, names := range placeholder.FindAllString(said.headline, -1) {
				for name := range strings.SplitSeq(strings.Trim(names, "{}"), "|") {
					if tool.Input.Properties[name] == nil {
						t.Errorf("the headline of %s names %s, which it does not take", tool.Name, name)
					}
				}
			}
			for name := range tool.Input.Properties {
				found := name == manyTasksArgument || slices.ContainsFunc(finders, func(f finder) bool { return f.argument == name })
				if isID := strings.HasSuffix(strings.TrimSuffix(name, "s"), "_id"); isID && !found && name != "status_id" && !slices.Contains(unshownFields, name) {
					t.Errorf("%s's %s would be shown as an id; add it to finders", tool.Name, name)
				}
			}
		}
	}
}
