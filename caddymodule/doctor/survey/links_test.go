package survey

import (
	"testing"

	"github.com/colineapp/coline-gateway/upstream"
)

func TestPatternOf(t *testing.T) {
	for address, want := range map[string]string{
		"/acme/boards/b1?task=t%201":            "/{workspace}/boards/{board_id}?task={task_id}",
		"/acme#/tasks/t%201":                    "/{workspace}#/tasks/{task_id}",
		"https://tasks.example.com/open/t%201":  "https://tasks.example.com/open/{task_id}",
		"http://tasks.example.com/open/t%201":   "",
		"/acme/boards/b1":                       "",
		"/acme/tasks/COL-42":                    "",
		"/acme/drives/d7/tasks/t%201":           "",
		"/acme/tasks/t%201/renew-the-lease":     "",
		"/acme/boards/col/t%201":                "",
		"/acme/tasks/t%201?signature=a1b2c3d4e": "",
	} {
		sample := upstream.LinkSample{Kind: upstream.TaskLink, Address: address, Values: []string{"acme", "b1", "t 1"}, Names: []string{"", "COL", "Renew the lease"}}
		if got := patternOf(sample); got != want {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}
