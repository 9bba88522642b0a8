package tools

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryToolCanBeWordedForItsApproval(t *testing.T) {
	for _, area := range Areas() {
		for _, tool := range area.Tools {
			said := wordingOf(tool)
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

func TestAToolWithoutAWordingIsHeadedByItsTitleAndItem(t *testing.T) {
	archive := *Named("delete_task")
	archive.Name, archive.Title = "archive_task", "Archive task"
	if got := wordingOf(&archive).headline; got != "Archive task {task_id}" {
		t.Errorf("the headline is %q", got)
	}
}

func TestATimeIsWordedHoweverItWasTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"2027-01-15": "Fri 15 Jan 2027", "January 15, 2027 3pm": "Fri 15 Jan 2027, 15:00",
		"2027-01-15T09:30+01:00": "Fri 15 Jan 2027, 09:30 (UTC+01:00)", "soon": "soon", "": "",
	} {
		if got := timeInWords(typed); got != want {
			t.Errorf("%q: got %q, want %q", typed, got, want)
		}
	}
}
